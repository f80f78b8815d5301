//! What a git command contributes to a push: to the index, to a commit, or to what is sent.

use crate::shell::options::Options;
use crate::shell::place::Place;
use crate::shell::value::{Kind, Value};

const PLAIN_STAGING: &str = "-A -u -f -r -v -q -S --all --update --force --verbose --quiet --cached --staged";
const COMMIT_VALUED: &str = "-m -F -C -c -t -S= -u= --message --file --author --date --reuse-message \
    --reedit-message --fixup --squash --cleanup --trailer --template";
const PUSH_VALUED: &str = "-o --push-option --repo --receive-pack --exec";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GitStep {
    /// Where it runs, in the form of a [`Target`](crate::shell::Target)'s path. None if the line does not tell.
    pub folder: Option<String>,
    pub action: GitAction,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GitAction {
    /// Git's arguments, with which it changes the index and nothing else.
    Stage(Vec<String>),
    /// Of the index, and with `all` every tracked file.
    Commit {
        all: bool,
    },
    /// Of these paths, whatever else is staged.
    CommitOnly(Vec<String>),
    /// The revisions that it sends.
    Push(Vec<String>),
    PushAllBranches,
    /// It changes the index or a commit in a way that the line does not tell.
    Untold,
}

pub fn step(verb: &str, arguments: &[Value], place: &Place) -> Option<GitStep> {
    let action = match verb {
        "add" | "stage" | "rm" | "restore" => stage(verb, arguments),
        "commit" => commit(&Options::parse(arguments, COMMIT_VALUED)),
        "push" => push(&Options::parse(arguments, PUSH_VALUED)),
        // It leaves the index, and so the next commit's files, as they are.
        "reset" if Options::parse(arguments, "").has("--soft") => return None,
        "reset" | "update-index" => GitAction::Untold,
        _ => return None,
    };
    let folder = match place {
        Place::Known(path) => Some(path.clone()),
        Place::Scratch | Place::Unknown => None,
    };
    Some(GitStep { folder, action })
}

fn stage(verb: &str, arguments: &[Value]) -> GitAction {
    let options = Options::parse(arguments, "");
    let leaves_files = matches!(verb, "add" | "stage") || options.has("--cached -S --staged");
    if !leaves_files || !options.has_only(PLAIN_STAGING) {
        return GitAction::Untold;
    }
    match known(arguments) {
        Some(arguments) => GitAction::Stage([vec![verb.to_owned()], arguments].concat()),
        None => GitAction::Untold,
    }
}

fn commit(options: &Options) -> GitAction {
    if options.has("-i -p --include --patch --interactive --pathspec-from-file") {
        return GitAction::Untold;
    }
    if options.operands.is_empty() {
        return GitAction::Commit { all: options.has("-a --all") };
    }
    known(options.operands.iter().copied()).map_or(GitAction::Untold, GitAction::CommitOnly)
}

fn push(options: &Options) -> GitAction {
    if options.has("-d --delete") {
        return GitAction::Push(Vec::new());
    }
    if options.has("--all --branches --mirror") {
        return GitAction::PushAllBranches;
    }
    let refspecs = options.operands.get(1..).unwrap_or_default();
    if refspecs.is_empty() {
        return GitAction::Push(vec!["HEAD".to_owned()]);
    }
    let sources = refspecs.iter().map(|refspec| match refspec.kind {
        Kind::Literal => refspec.text.trim_start_matches('+').split(':').next().unwrap_or_default(),
        // As `"$(git branch --show-current)"` is.
        _ => "HEAD",
    });
    GitAction::Push(sources.filter(|source| !source.is_empty()).map(str::to_owned).collect())
}

/// Git matches a glob itself.
fn known<'a>(values: impl IntoIterator<Item = &'a Value>) -> Option<Vec<String>> {
    let text = |value: &Value| match &value.kind {
        Kind::Literal | Kind::Glob => Some(value.text.clone()),
        _ => None,
    };
    values.into_iter().map(text).collect()
}

#[cfg(test)]
mod tests {
    use super::GitAction::{self, *};
    use crate::shell::{Dialect, analyse};

    fn words(text: &str) -> Vec<String> {
        text.split_whitespace().map(str::to_owned).collect()
    }

    #[test]
    fn a_line_tells_what_it_stages_commits_and_sends() {
        let cases: [(&str, Option<GitAction>); 14] = [
            ("git add -A src/*.py", Some(Stage(words("add -A src/*.py")))),
            ("git rm -r --cached dist", Some(Stage(words("rm -r --cached dist")))),
            ("git rm a", Some(Untold)),
            ("git restore --staged --worktree a", Some(Untold)),
            ("git add -p", Some(Untold)),
            ("git add $FILES", Some(Untold)),
            ("git commit -qam \"$MESSAGE\"", Some(Commit { all: true })),
            ("git commit -m -a", Some(Commit { all: false })),
            ("git commit -m fix a b", Some(CommitOnly(words("a b")))),
            ("git push -u origin", Some(Push(words("HEAD")))),
            ("git push origin +fix:main :old v1", Some(Push(words("fix v1")))),
            ("git push origin --delete old", Some(Push(Vec::new()))),
            ("git push --all", Some(PushAllBranches)),
            ("git push --dry-run", None),
        ];
        for (line, expected) in cases {
            let command = analyse(line, Dialect::Bash).unwrap().commands.pop().unwrap();
            assert_eq!(command.git.map(|step| step.action), expected, "{line}");
        }
    }
}
