//! All of a checkout's ignore rules as one file, so that a run can pin them.

use std::fs;
use std::sync::LazyLock;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::{Checkout, Git};
use crate::project::system::environment;
use crate::rules::policy::CACHES;
use crate::rules::workflow::Globs;

/// Installed and not written, though a project may forget to ignore it. Its own `!` rule brings one
/// back.
const INSTALLED: &str = "node_modules/\n.venv/\n.tox/\n.gradle/\n";

/// What editors and file managers keep beside a file while it is open.
const OF_EDITORS: [&str; 9] = [
    ".*.sw[a-p]",
    "*~",
    ".#*",
    "[#]*#",
    ".*.kate-swp",
    ".~lock.*#",
    "*___jb_*___",
    ".DS_Store",
    "Thumbs.db",
];

/// Left by IDEs and by servers that keep running. A log among the tests is their input.
const LITTER: &str = ".idea/\nnohup.out\n*.log\n\
    !**/*test*/**/*.log\n!**/spec/**/*.log\n!**/*fixture*/**/*.log\n";

/// Begins the rules of one `.gitignore`. The line goes on with the depth of its folder.
const SECTION: &str = "\n# agnt: depth ";

/// Ends that line if the file came from upstream after the start.
const BROUGHT: &str = " brought by upstream\n";

/// What agnt, the hosts and jj write by themselves during a run.
const BOOKKEEPING: &str = "**/.agnt/work\n**/.agnt/runs\n**/.agnt/workflow-state.json*\n**/.agnt/.gitignore\n\
    **/.agnt/workflow.schema.json\n**/.claude/settings.local.json\n**/.claude/worktrees/\n\
    **/.claude/scheduled_tasks.*\n.jj/\n";

/// One of those that `git add` may pick up, which is no work of the agent's.
pub fn is_bookkeeping(path: &str) -> bool {
    let files = [".agnt/.gitignore", ".agnt/workflow.schema.json", ".claude/settings.local.json"];
    files.iter().any(|file| Utf8Path::new(path).ends_with(file))
}

pub fn is_of_an_editor(name: &str) -> bool {
    static GLOBS: LazyLock<Vec<Globs>> =
        LazyLock::new(|| OF_EDITORS.into_iter().flat_map(Globs::one).collect());
    GLOBS.iter().any(|glob| glob.matches(name))
}

pub fn rules(git: &Git, checkout: &Checkout) -> Result<String> {
    let top = &checkout.top;
    let read = |path: &Utf8Path| fs::read(path).unwrap_or_default();
    let mut rules = [&CACHES[..], &OF_EDITORS].concat().join("\n") + "\n" + INSTALLED + LITTER;
    rules.extend(personal_file(git).map(|path| text(&read(&top.join(path)))));
    rules += &text(&read(&checkout.common_dir().join("info/exclude")));

    // `!.gitignore` also finds the files that ignore themselves, as a virtual environment's does.
    let paths = git.paths(&[
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
        "--exclude=!.gitignore",
        "--",
        ":(glob)**/.gitignore",
    ])?;
    let files = paths.iter().map(|path| section(path, "\n", &read(&top.join(path))));
    Ok(in_order(&rules, files.chain([format!("last\n{BOOKKEEPING}")]).collect()))
}

pub fn has_brought(rules: &str) -> bool {
    rules.contains(BROUGHT)
}

/// `rules` with those of `files`, each the path of a `.gitignore` and its content, in place of what
/// upstream had brought before.
pub fn with_brought(rules: &str, files: &[(String, Vec<u8>)]) -> String {
    // An earlier release pinned no depths, so there is no telling where the new rules belong.
    let Some((general, sections)) = rules.split_once(SECTION) else {
        return rules.to_owned();
    };
    let pinned = sections.split(SECTION).filter(|section| !has_brought(section));
    let brought = files.iter().map(|(path, content)| section(path, BROUGHT, content));
    in_order(general, pinned.map(str::to_owned).chain(brought).collect())
}

fn section(path: &str, ending: &str, content: &[u8]) -> String {
    let rules = within(path.trim_end_matches(".gitignore"), &text(content));
    format!("{}{ending}{rules}", path.matches('/').count())
}

/// A later rule wins, and so must a deeper file.
fn in_order(general: &str, mut sections: Vec<String>) -> String {
    let depth = |section: &String| section.split_whitespace().next()?.parse().ok();
    sections.sort_by_key(|section| depth(section).unwrap_or(usize::MAX));
    [general, &sections.join(SECTION)].join(SECTION)
}

/// The `rules` of `folder`, which ends in a slash, for the whole checkout.
pub fn within(folder: &str, rules: &str) -> String {
    rules.lines().filter_map(|line| from_top(folder, line)).collect()
}

fn text(content: &[u8]) -> String {
    String::from_utf8_lossy(content).trim_start_matches('\u{feff}').to_owned() + "\n"
}

fn personal_file(git: &Git) -> Option<Utf8PathBuf> {
    if let Some(path) = git.ask(&["config", "--type=path", "--get", "core.excludesFile"]) {
        return Some(path.into());
    }
    let config = environment::var("XDG_CONFIG_HOME").map(Into::into);
    Some(config.or(environment::home().map(|home| home.join(".config")))?.join("git/ignore"))
}

/// A rule of `folder/.gitignore`, as it would be written at the top of the checkout.
fn from_top(folder: &str, line: &str) -> Option<String> {
    if line.trim().is_empty() || line.starts_with('#') {
        return None;
    }
    let (sign, pattern) = line.strip_prefix('!').map_or(("", line), |rest| ("!", rest));
    let is_anchored = pattern.trim_end().trim_end_matches('/').contains('/');
    let folder = literal_pattern(folder);
    let depth = if is_anchored { "" } else { "**/" };
    Some(format!("{sign}/{folder}{depth}{}\n", pattern.trim_start_matches('/')))
}

/// A path as a pattern that matches nothing else.
pub fn literal_pattern(path: &str) -> String {
    path.chars().flat_map(|c| "*?[\\".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
