//! Jujutsu: which verbs only read, and what the others contribute to a push.

use super::shipping::{GitAction, GitStep};
use super::{Call, verbs};
use crate::parse::shell::command::{Effect, Target};
use crate::parse::shell::options::Options;
use crate::parse::shell::table::leads;
use crate::parse::shell::value::{Kind, Value};

/// Most of these also record the files in jj's working-copy commit, which changes none of them.
const READS: &str = ". status st log diff show interdiff evolog evolution-log obslog root version \
    help file/list file/show file/annotate file/search bookmark/list bookmark/l b/list b/l tag/list \
    tag/l op/log op/show op/diff operation/log operation/show operation/diff config/get config/g \
    config/list config/l config/path config/p workspace/list workspace/root sparse/list git/root \
    git/remote/list git/colocation/status util/completion util/config-schema util/markdown-help";
const CHANGES_REPOSITORY: &str = "describe desc metaedit commit ci absorb duplicate sign unsign \
    simplify-parents bookmark b tag config file/track file/untrack git/export git/fetch git/import \
    git/init git/remote git/colocation op/abandon operation/abandon util/gc util/snapshot \
    workspace/forget workspace/rename";
const MOVES_WORK_TREE: &str = "new edit next prev rebase squash split restore abandon undo redo \
    revert backout parallelize resolve diffedit arrange sparse op operation file/chmod git/clone \
    workspace";

/// By these it runs a program of the line's choosing.
const RUNS_A_PROGRAM: &str = "--config --config-file --config-toml --tool";
const COMMON: &str = "-R --repository --quiet --no-pager --color --ignore-immutable";
const MESSAGE: &str = "-m --message -u --use-destination-message";

/// Revisions are named as jj names them: `@` is the working copy, and `@-` git's `HEAD`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum JjAction {
    /// All of the working copy becomes its parent.
    Commit,
    Bookmark {
        names: Vec<String>,
        revision: String,
    },
    Push {
        remote: Option<String>,
        sources: Vec<JjSource>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum JjSource {
    /// It may have a `*`.
    Bookmark(String),
    BookmarksAt(String),
    /// Under a new name.
    Revision(String),
}

pub fn effect(call: &mut Call) -> Effect {
    let options = Options::parse(call.arguments, verbs::valued_options("jj"));
    let path = options.operand_texts();
    if let Some(folder) = options.value("-R --repository") {
        call.place = call.place.enter(&folder);
    }
    call.verdict.is_altered = options.has(RUNS_A_PROGRAM);
    let effect = match options.has("-h --help") {
        true => Effect::Reads,
        false => effect_of_verb(call, &path, &options),
    };
    if effect != Effect::Reads {
        call.verdict.git = action(&path, &options).map(|action| GitStep::at(&call.place, action));
    }
    if call.verdict.is_altered && effect != Effect::WritesRemote { Effect::Opaque } else { effect }
}

fn effect_of_verb(call: &mut Call, path: &[&str], options: &Options) -> Effect {
    match path {
        ["git", "push", ..] | ["gerrit", "upload", ..] if options.has("--dry-run") => Effect::Reads,
        ["git", "push", ..] | ["gerrit", "upload", ..] => Effect::WritesRemote,
        // As a plain `git fetch`, it only learns what the remote has.
        ["git", "fetch"] => Effect::Reads,
        ["resolve", ..] if options.has("-l --list") => Effect::Reads,
        ["new"] | ["new", "@"] | ["squash"] if is_plain(options) => Effect::WritesRepository,
        // A path is a fileset, which may be an expression.
        ["restore", paths @ ..] if !paths.is_empty() && paths.iter().all(|path| is_path(path)) => {
            call.changes(options.operands[1..].iter().copied(), Target::Tree);
            Effect::WritesRepository
        }
        _ if leads(READS, path) => Effect::Reads,
        _ if leads(CHANGES_REPOSITORY, path) => Effect::WritesRepository,
        _ if leads(MOVES_WORK_TREE, path) => Effect::WritesProject,
        _ => Effect::Opaque,
    }
}

fn is_plain(options: &Options) -> bool {
    options.has_only(&format!("{COMMON} {MESSAGE}"))
}

fn is_path(fileset: &str) -> bool {
    fileset != "." && !fileset.contains(['*', '?', ':', '(', '~', '|', '&', '"', '\''])
}

fn action(path: &[&str], options: &Options) -> Option<GitAction> {
    let action = match path {
        ["commit" | "ci" | "new" | "squash"] | ["new", "@"] if is_plain(options) => {
            Some(JjAction::Commit)
        }
        ["commit" | "ci" | "absorb", ..] | ["file", "untrack", ..] => None,
        ["bookmark" | "b", "create" | "c" | "set" | "s" | "move" | "m", ..] => bookmark(options),
        ["bookmark" | "b", "advance" | "a" | "rename" | "r", ..] => None,
        ["git", "push", ..] => Some(push(options)),
        _ => return None,
    };
    Some(action.map_or(GitAction::Untold, GitAction::Jj))
}

/// None if the line does not tell which bookmarks move, or where to.
fn bookmark(options: &Options) -> Option<JjAction> {
    let names: Vec<String> =
        options.operands[2..].iter().map(|name| literal(name)).collect::<Option<_>>()?;
    let revision = match options.value("-r --revision -t --to") {
        Some(revision) => literal(&revision)?,
        None => "@".to_owned(),
    };
    (!names.is_empty()).then_some(JjAction::Bookmark { names, revision })
}

fn push(options: &Options) -> JjAction {
    let mut sources = Vec::new();
    let mut add = |names: &str, source: fn(&str) -> JjSource| {
        for value in options.values(names) {
            let unknown = || JjSource::Revision("@".into());
            sources.push(literal(&value).map_or_else(unknown, |text| source(&text)));
        }
    };
    add("-b --bookmark", |name| {
        JjSource::Bookmark(name.split_once(':').map_or(name, |(_, name)| name).to_owned())
    });
    add("-r --revision --revisions", |revisions| JjSource::BookmarksAt(revisions.to_owned()));
    add("-c --change", |revision| JjSource::Revision(revision.to_owned()));
    add("--named", |named| {
        JjSource::Revision(named.split_once('=').map_or(named, |(_, revision)| revision).to_owned())
    });
    if options.has("--all --tracked") {
        sources.push(JjSource::Bookmark("*".into()));
    }
    if sources.is_empty() && !options.has("--deleted") {
        sources.push(JjSource::BookmarksAt("::@".into()));
    }
    JjAction::Push { remote: options.value("--remote").as_ref().and_then(literal), sources }
}

fn literal(value: &Value) -> Option<String> {
    matches!(value.kind, Kind::Literal | Kind::Glob).then(|| value.text.clone())
}

#[cfg(test)]
mod tests {
    use crate::parse::shell::{Command, Dialect, Effect, analyse};

    fn command(line: &str) -> Command {
        analyse(line, Dialect::Bash).unwrap().commands.pop().unwrap()
    }

    #[test]
    fn each_verb_has_its_effect() {
        for (effect, lines) in [
            (
                Effect::Reads,
                "jj; jj st; jj --no-pager log -r 'main..@' -n 5 -T description; jj -R .. diff --git; \
                 jj file show -r @- a; jj op log; jj b list -a; jj git fetch --remote up; \
                 jj resolve --list; jj git push --dry-run; jj rebase --help; jj config get user.name",
            ),
            (
                Effect::WritesRepository,
                "jj describe -m log; jj commit -m x; jj new; jj squash -u; jj b set main -r @-; \
                 jj restore src/a; jj config set --repo a b",
            ),
            (
                Effect::WritesProject,
                "jj new main; jj rebase -d main; jj undo; jj op restore abc; jj restore; \
                 jj restore 'glob:*.rs'; jj squash --from a --into b; jj abandon",
            ),
            (Effect::WritesRemote, "jj git push; jj --quiet git push -c @; jj gerrit upload"),
            (
                Effect::Opaque,
                "jj fix; jj util exec sh; jj tug; jj diff --tool x; jj log --config ui.pager=x",
            ),
        ] {
            for line in lines.split("; ") {
                assert_eq!(command(line).effect, effect, "{line}");
            }
        }
    }

    #[test]
    fn a_rule_against_git_push_covers_jjs() {
        for line in ["jj git push", "jj -R . git push -b main", "uv run jj git push"] {
            assert!(command(line).resembles("git push"), "{line}");
        }
        for line in ["jj git push --dry-run", "jj git fetch", "jj describe -m 'git push'"] {
            assert!(!command(line).resembles("git push"), "{line}");
        }
    }
}
