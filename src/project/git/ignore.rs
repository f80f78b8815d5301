//! All of a checkout's ignore rules as one file, so that a run can pin them.

use std::fs;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::{Checkout, Git};
use crate::project::system::environment;
use crate::rules::policy::CACHES;

/// Installed and not written, though a project may forget to ignore it. Its own `!` rule brings one
/// back.
const INSTALLED: &str = "node_modules/\n.venv/\n.tox/\n.gradle/\n";

/// Left by editors and by servers that keep running. A log among the tests is their input.
const LITTER: &str = ".*.sw[a-p]\n*~\n.#*\n\\#*#\n.idea/\nnohup.out\n*.log\n\
    !**/*test*/**/*.log\n!**/spec/**/*.log\n!**/*fixture*/**/*.log\n";

/// What agnt and the hosts write by themselves during a run.
const BOOKKEEPING: &str = "**/.agnt/work\n**/.agnt/runs\n**/.agnt/workflow-state.json*\n**/.agnt/.gitignore\n\
    **/.agnt/workflow.schema.json\n**/.claude/settings.local.json\n**/.claude/worktrees/\n\
    **/.claude/scheduled_tasks.*\n";

/// One of those that `git add` may pick up, which is no work of the agent's.
pub fn is_bookkeeping(path: &str) -> bool {
    let files = [".agnt/.gitignore", ".agnt/workflow.schema.json", ".claude/settings.local.json"];
    files.iter().any(|file| Utf8Path::new(path).ends_with(file))
}

pub fn rules(git: &Git, checkout: &Checkout) -> Result<String> {
    let top = &checkout.top;
    let read = |path: &Utf8Path| {
        let text = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        text.trim_start_matches('\u{feff}').to_owned() + "\n"
    };
    let mut rules = CACHES.join("\n") + "\n" + INSTALLED + LITTER;
    rules.extend(personal_file(git).map(|path| read(&top.join(path))));
    rules += &read(&checkout.common_dir().join("info/exclude"));

    // `!.gitignore` also finds the files that ignore themselves, as a virtual environment's does.
    let mut files = git.paths(&[
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
        "--exclude=!.gitignore",
        "--",
        ":(glob)**/.gitignore",
    ])?;

    // A later rule wins, and so must a deeper file.
    files.sort_by_key(|file| file.matches('/').count());
    for file in &files {
        let folder = file.trim_end_matches(".gitignore");
        rules.extend(read(&top.join(file)).lines().filter_map(|line| from_top(folder, line)));
    }
    Ok(rules + BOOKKEEPING)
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
