//! What a git command contributes to a push: to the index, to a commit, or to what is sent.

use super::JjAction;
use crate::parse::shell::options::Options;
use crate::parse::shell::place::Place;
use crate::parse::shell::value::{Kind, Value};

const PLAIN_STAGING: &str =
    "-A -u -f -r -v -q -S --all --update --force --verbose --quiet --cached --staged";
const COMMIT_VALUED: &str = "-m -F -C -c -t -S= -u= --message --file --author --date \
    --reuse-message --reedit-message --fixup --squash --cleanup --trailer --template";
const NAMING_VALUED: &str = "-m -F -u --message --file --local-user --cleanup --trailer";
const PLAIN_NAMING: &str = "-a -s -f -q -t -m -F -u --annotate --sign --no-sign --force --quiet \
    --track --no-track --message --file --local-user --cleanup --trailer";
const PUSH_VALUED: &str = "-o --push-option --repo --receive-pack --exec";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GitStep {
    /// Where it runs, in the form of a [`Target`](crate::parse::shell::Target)'s path. None if the
    /// line does not tell.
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
    /// It makes a branch or a tag, whose full name this is.
    Name {
        reference: String,
        revision: String,
    },
    Push(Push),
    Jj(JjAction),
    /// It changes the index or a commit in a way that the line does not tell.
    Untold,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Push {
    /// None if it is left to git's settings, or the line does not tell.
    pub remote: Option<String>,
    pub refspecs: Vec<Refspec>,
}

/// Both sides may have a `*`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refspec {
    pub source: String,
    pub destination: Option<String>,
}

impl GitStep {
    pub(super) fn at(place: &Place, action: GitAction) -> Self {
        let folder = match place {
            Place::Known(path) => Some(path.clone()),
            Place::Scratch | Place::Unknown => None,
        };
        Self { folder, action }
    }
}

impl Push {
    /// A bare `git push`.
    pub fn usual() -> Self {
        Self { remote: None, refspecs: vec![Refspec::parse("HEAD")] }
    }
}

impl Refspec {
    fn parse(text: &str) -> Self {
        let mut sides = text.trim_start_matches('+').split(':').map(str::to_owned);
        Self { source: sides.next().unwrap_or_default(), destination: sides.next() }
    }
}

pub fn step(verb: &str, arguments: &[Value], place: &Place) -> Option<GitStep> {
    let action = match verb {
        "add" | "stage" | "rm" | "restore" => stage(verb, arguments),
        "commit" => commit(&Options::parse(arguments, COMMIT_VALUED)),
        "tag" => name("refs/tags", &Options::parse(arguments, NAMING_VALUED))?,
        // To `git branch`, these mean renaming and setting an upstream.
        "branch" if Options::parse(arguments, "").has("-m -u") => return None,
        "branch" => name("refs/heads", &Options::parse(arguments, ""))?,
        "push" => GitAction::Push(push(&Options::parse(arguments, PUSH_VALUED))),
        // It leaves the index, and so the next commit's files, as they are.
        "reset" if Options::parse(arguments, "").has("--soft") => return None,
        "reset" | "update-index" => GitAction::Untold,
        _ => return None,
    };
    Some(GitStep::at(place, action))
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

fn name(namespace: &str, options: &Options) -> Option<GitAction> {
    if !options.has_only(PLAIN_NAMING) {
        return None;
    }
    let (name, revision) = match options.operands[..] {
        [name] => (name, "HEAD"),
        [name, revision] if revision.kind == Kind::Literal => (name, revision.text.as_str()),
        _ => return Some(GitAction::Untold),
    };
    Some(GitAction::Name {
        reference: format!("{namespace}/{}", name.text),
        revision: revision.to_owned(),
    })
}

fn push(options: &Options) -> Push {
    let remote = known(options.operands.first().copied()).and_then(|mut remote| remote.pop());
    if options.has("-d --delete") {
        return Push { remote, refspecs: Vec::new() };
    }
    let mut texts = Vec::new();
    for operand in options.operands.iter().skip(1) {
        match operand.kind {
            // In `tag v1`, it only says what `v1` is.
            Kind::Literal if operand.text == "tag" => {}
            Kind::Literal | Kind::Glob => texts.push(operand.text.as_str()),
            // As `"$(git branch --show-current)"` is.
            _ => texts.push("HEAD"),
        }
    }
    if options.has("--all --branches --mirror") {
        texts.push("refs/heads/*");
    }
    if options.has("--tags --mirror") {
        texts.push("refs/tags/*");
    }
    if texts.is_empty() {
        return Push { remote, ..Push::usual() };
    }
    let mut refspecs: Vec<Refspec> = texts.into_iter().map(Refspec::parse).collect();
    refspecs.retain(|refspec| !refspec.source.is_empty() && !refspec.source.starts_with('^'));
    Push { remote, refspecs }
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
    use crate::parse::shell::{Dialect, analyse};

    fn words(text: &str) -> Vec<String> {
        text.split_whitespace().map(str::to_owned).collect()
    }

    fn pushes(remote: Option<&str>, refspecs: &str) -> Option<GitAction> {
        let refspecs = refspecs.split_whitespace().map(super::Refspec::parse).collect();
        Some(Push(super::Push { remote: remote.map(str::to_owned), refspecs }))
    }

    fn names(reference: &str, revision: &str) -> Option<GitAction> {
        Some(Name { reference: reference.into(), revision: revision.into() })
    }

    #[test]
    fn a_line_tells_what_it_stages_commits_and_sends() {
        let cases: [(&str, Option<GitAction>); 21] = [
            ("git add -A src/*.py", Some(Stage(words("add -A src/*.py")))),
            ("git rm -r --cached dist", Some(Stage(words("rm -r --cached dist")))),
            ("git rm a", Some(Untold)),
            ("git restore --staged --worktree a", Some(Untold)),
            ("git add -p", Some(Untold)),
            ("git add $FILES", Some(Untold)),
            ("git commit -qam \"$MESSAGE\"", Some(Commit { all: true })),
            ("git commit -m -a", Some(Commit { all: false })),
            ("git commit -m fix a b", Some(CommitOnly(words("a b")))),
            ("git tag -a v1 -m 'The first'", names("refs/tags/v1", "HEAD")),
            ("git branch -f x red", names("refs/heads/x", "red")),
            ("git tag v1 $COMMIT", Some(Untold)),
            ("git tag -d v1", None),
            ("git branch -m old new", None),
            ("git push -u origin", pushes(Some("origin"), "HEAD")),
            ("git push origin +fix:main :old tag v1", pushes(Some("origin"), "fix:main v1")),
            ("git push origin --delete old", pushes(Some("origin"), "")),
            ("git push --all", pushes(None, "refs/heads/*")),
            ("git push --tags", pushes(None, "refs/tags/*")),
            ("git push origin main --tags", pushes(Some("origin"), "main refs/tags/*")),
            ("git push --dry-run", None),
        ];
        for (line, expected) in cases {
            let command = analyse(line, Dialect::Bash).unwrap().commands.pop().unwrap();
            assert_eq!(command.git.map(|step| step.action), expected, "{line}");
        }
    }
}
