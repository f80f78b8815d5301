//! `git`: its global options, and which form of each subcommand only reads.

use super::{Call, reads_if, shipping};
use crate::parse::shell::command::{Effect, Target};
use crate::parse::shell::options::Options;
use crate::parse::shell::place::Place;
use crate::parse::shell::table::{covers, leads, lists};
use crate::parse::shell::value::{Kind, Value};

const GLOBAL_VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env";
const GLOBAL_PLAIN: &str = "-C -c -P -p --git-dir --work-tree --namespace --no-pager --paginate \
    --bare --no-optional-locks --literal-pathspecs --no-replace-objects --no-advice --version \
    --help";
/// Settings that `-c` may give without naming a program to run.
const PLAIN_SETTINGS: &str = "color.* core.quotepath core.abbrev core.autocrlf core.whitespace \
    core.filemode user.name user.email advice.* log.date log.decorate log.follow diff.renames \
    diff.renamelimit diff.algorithm diff.noprefix diff.context diff.mnemonicprefix diff.colormoved \
    status.* grep.* column.* safe.directory commit.gpgsign tag.gpgsign init.defaultbranch pull.* \
    push.default i18n.*";

const READS: &str = "status log diff show blame annotate grep shortlog describe whatchanged \
    rev-parse rev-list ls-files ls-tree ls-remote cat-file merge-base name-rev show-ref \
    show-branch for-each-ref diff-tree diff-files diff-index range-diff cherry count-objects \
    check-ignore check-attr check-mailmap check-ref-format verify-commit verify-tag verify-pack \
    var version help patch-id stripspace fsck hash-object archive stash/list stash/show \
    worktree/list remote/. remote/show remote/get-url submodule/. submodule/status \
    submodule/summary notes/. notes/list notes/show bisect/log sparse-checkout/list bundle/verify \
    bundle/list-heads lfs/ls-files lfs/status lfs/env lfs/version rerere/status rerere/diff";
const MOVES_WORK_TREE: &str = "pull rebase merge stash switch clean cherry-pick revert am bisect \
    submodule sparse-checkout checkout-index read-tree lfs subtree";
const CHANGES_REPOSITORY: &str = "add stage commit fetch remote notes gc prune repack pack-refs \
    update-ref update-index write-tree commit-tree mktree mktag replace maintenance rerere \
    stash/drop stash/clear stash/create stash/store";

const PLAIN_FETCH: &str =
    "-q -v -p -t -n --quiet --verbose --all --prune --tags --no-tags --unshallow --deepen";

const LIST_VALUED: &str = "--sort --format --points-at";
const LIST_FILTERS: &str = "-l --list --contains --no-contains --merged --no-merged --points-at";
const LIST_STYLES: &str =
    "-i --sort --format --color --no-color --column --no-column --ignore-case --omit-empty";

pub fn effect(call: &mut Call) -> Effect {
    let (globals, rest) = Options::leading(call.arguments, GLOBAL_VALUED);
    call.verdict.is_altered =
        !globals.has_only(GLOBAL_PLAIN) || !globals.values("-c").iter().all(is_plain_setting);
    for folder in globals.values("-C") {
        call.place = call.place.enter(&folder);
    }
    if globals.has("--work-tree") {
        call.place = Place::Unknown;
    }
    let Some((verb, arguments)) = rest.split_first() else {
        return reads_if(!call.verdict.is_altered);
    };
    call.verdict.skipped = call.arguments.len() - rest.len();
    let effect = subcommand(call, &verb.text, arguments);
    if effect != Effect::Reads {
        call.verdict.git = shipping::step(&verb.text, arguments, &call.place);
    }
    match effect {
        Effect::Reads if call.verdict.is_altered => Effect::Opaque,
        effect => effect,
    }
}

fn is_plain_setting(setting: &Value) -> bool {
    let setting = setting.shape().to_ascii_lowercase();
    let (key, value) = setting.split_once('=').unwrap_or((&setting, ""));
    let is_switched_off = covers("core.pager core.editor pager.*", key)
        && matches!(value, "" | "cat" | "true" | "false");
    covers(PLAIN_SETTINGS, key) || is_switched_off
}

fn subcommand(call: &mut Call, verb: &str, arguments: &[Value]) -> Effect {
    let options = Options::parse(arguments, valued(verb));
    let mut path = vec![verb];
    path.extend(options.operand_texts());
    let repository_unless = |reads: bool| {
        if reads { Effect::Reads } else { Effect::WritesRepository }
    };
    let is_dry_run = (options.has("--dry-run")
        || (verb != "commit" && verb != "fetch" && options.has("-n")))
        && !options.may_have("--no-dry-run --upload-pack --receive-pack --exec");
    match verb {
        "add" | "clean" | "rm" | "mv" | "push" | "commit" | "fetch" | "prune" if is_dry_run => {
            Effect::Reads
        }
        // It only learns what the remote has, unless a refspec names a branch of one's own to move.
        "fetch"
            if !path.iter().skip(2).any(|refspec| refspec.contains([':', '$']))
                && options.has_only(PLAIN_FETCH) =>
        {
            Effect::Reads
        }
        "push" | "send-email" | "send-pack" => Effect::WritesRemote,
        "branch" => repository_unless(only_lists(
            &options,
            "-a -r -v -q --all --remotes --verbose --show-current --abbrev --no-abbrev",
        )),
        "tag" => repository_unless(
            only_lists(&options, "-n")
                || (options.has("-v --verify") && options.has_only("-v --verify")),
        ),
        "config" => config(call, &options),
        "symbolic-ref" => {
            repository_unless(path.len() <= 2 && options.has_only("-q --quiet --short"))
        }
        "reflog" if leads("*/expire */delete */drop */write", &path) => Effect::WritesRepository,
        "reflog" => reader(call, verb, arguments, &options),
        // Only its old form, with three trees, stores nothing.
        "merge-tree" => repository_unless(path.len() == 4),
        "hash-object" if options.may_have("-w") => Effect::WritesRepository,
        "fsck" if options.may_have("--lost-found") => Effect::WritesRepository,
        // `git stash -m list` stashes, and `git stash -- list` too.
        "stash" if arguments.first().is_none_or(|first| first.text.starts_with('-')) => {
            Effect::WritesProject
        }
        _ if leads(READS, &path) => reader(call, verb, arguments, &options),
        "apply"
            if options.has("--check --stat --numstat --summary")
                && !options.may_have("--apply --build-fake-ancestor") =>
        {
            Effect::Reads
        }
        "apply" => {
            call.unknown("the files named in the patch");
            Effect::WritesFiles
        }
        "format-patch" if options.has("--stdout") => reader(call, verb, arguments, &options),
        "format-patch" => {
            call.fills(options.value("-o --output-directory").as_ref());
            Effect::WritesFiles
        }
        "rm" if options.has("--cached") => Effect::WritesRepository,
        "restore" if options.has("-S --staged") && !options.may_have("-W --worktree") => {
            Effect::WritesRepository
        }
        "rm" | "restore" => pathspecs(call, &options.operands),
        "mv" => {
            call.changes(options.operands.iter().copied(), Target::Tree);
            Effect::WritesRepository
        }
        "checkout" | "switch" => checkout(call, verb, &options),
        "reset" if options.may_have("--hard --merge --keep") => Effect::WritesProject,
        "reset" => Effect::WritesRepository,
        "worktree" | "clone" | "init" | "bundle" => elsewhere(call, &path, &options),
        "rebase" if options.may_have("-x --exec") => Effect::Opaque,
        _ if leads("bisect/run submodule/foreach", &path) => Effect::Opaque,
        _ if leads("lfs/push subtree/push", &path) => Effect::WritesRemote,
        _ if leads(CHANGES_REPOSITORY, &path) => Effect::WritesRepository,
        _ if lists(MOVES_WORK_TREE, verb) => Effect::WritesProject,
        _ => Effect::Opaque,
    }
}

fn valued(verb: &str) -> &'static str {
    match verb {
        "branch" => LIST_VALUED,
        "tag" => "-n= -m -F --sort --format --points-at",
        "commit" => "-m -F -C -c --message --file --author --date",
        "config" => "-f --file --type --default --blob",
        "grep" => "-e -f -A -B -C -m",
        "clean" => "-e --exclude",
        "push" => "-o --push-option",
        "archive" | "format-patch" => "-o --output --output-directory",
        "restore" => "-s --source",
        "checkout" | "switch" | "worktree" => "-b -B -c -C --orphan --create --reason",
        "clone" | "init" => {
            "-b -o -c -j --branch --depth --origin --config --filter --reference --initial-branch"
        }
        _ => "",
    }
}

fn reader(call: &mut Call, verb: &str, arguments: &[Value], options: &Options) -> Effect {
    // Looked for past `--` as well, since that may itself be some option's value.
    for (index, word) in arguments.iter().enumerate() {
        let name = word.text.split('=').next().unwrap_or("");
        if name.len() > 3 && "--output".starts_with(name) {
            let attached = (name.len() < word.text.len()).then(|| word.after(name.len() + 1));
            call.outputs(attached.as_ref().or(arguments.get(index + 1)));
        }
    }
    let dangers = match verb {
        "grep" => "-O --open-files-in-pager",
        "ls-remote" => "-u --upload-pack --exec",
        "help" => "-w -i --web --info",
        "archive" => {
            call.outputs(&options.values("-o"));
            "--exec"
        }
        _ => "",
    };
    reads_if(!options.may_have(dangers))
}

/// Whether `git branch` or `git tag` lists, where an operand would otherwise be a name to create.
fn only_lists(options: &Options, own: &str) -> bool {
    options.has_only(&format!("{LIST_FILTERS} {LIST_STYLES} {own}"))
        && (options.operands.is_empty() || options.has(LIST_FILTERS) || options.has("-n"))
}

fn config(call: &mut Call, options: &Options) -> Effect {
    let operands = options.operand_texts();
    let changes = options.may_have(
        "-e --edit --add --unset --unset-all --replace-all --rename-section --remove-section",
    );
    let asks = options
        .has("-l --list --get --get-all --get-regexp --get-urlmatch --get-color --get-colorbool")
        || leads("get list", &operands)
        || matches!(options.operands.as_slice(), [key] if key.text.contains(['.', '$']) && !key.may_be_many());
    if asks && !changes {
        return Effect::Reads;
    }
    call.outputs(&options.values("-f --file"));
    Effect::WritesRepository
}

fn checkout(call: &mut Call, verb: &str, options: &Options) -> Effect {
    let operands = options.operands.as_slice();
    match options.separator {
        Some(at) if verb == "checkout" && at < operands.len() => pathspecs(call, &operands[at..]),
        // A new branch at the present commit leaves the files as they are.
        _ if operands.is_empty()
            && options.has("-b -B -c -C --create")
            && !options.may_have("-f --force --discard-changes") =>
        {
            Effect::WritesRepository
        }
        None if verb == "checkout" && operands.len() > 1 && options.has_only("-q -f") => {
            // The first may be a revision or a path, so the tree is left to tell.
            pathspecs(call, &operands[1..]);
            if lists("HEAD main master", &operands[0].text) && !call.verdict.writes.is_empty() {
                Effect::WritesRepository
            } else {
                Effect::WritesProject
            }
        }
        _ => Effect::WritesProject,
    }
}

fn pathspecs(call: &mut Call, paths: &[&Value]) -> Effect {
    let is_everything =
        |path: &&Value| path.text == ":/" || call.place.enter(path) == Place::start();
    if paths.is_empty() || paths.iter().any(is_everything) {
        return Effect::WritesProject;
    }
    for path in paths {
        // Git matches these itself, and across folders.
        if path.kind == Kind::Literal
            && (path.text.contains(['*', '?']) || path.text.starts_with(':'))
        {
            call.unknown(&crate::parse::shell::command::excerpt([path.text.as_str()]));
        } else {
            call.changes([*path], Target::Tree);
        }
    }
    Effect::WritesRepository
}

/// Subcommands that make or remove a folder or file of their own.
fn elsewhere(call: &mut Call, path: &[&str], options: &Options) -> Effect {
    let operands = options.operands.iter().copied();
    match path {
        ["worktree", "add", ..] | ["clone", _, _] => {
            call.changes(operands.skip(1).take(1), Target::Tree)
        }
        ["worktree", "remove" | "move", ..] => call.changes(operands.skip(1), Target::Tree),
        ["bundle", "create", ..] => call.outputs(operands.skip(1).take(1)),
        ["init", _] => call.changes(operands, Target::Folder),
        ["clone", address] if !options.operands[0].is_unknown() => {
            let name = address.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or("");
            call.changes(
                [&Value::literal(name.strip_suffix(".git").unwrap_or(name))],
                Target::Tree,
            );
        }
        ["clone", ..] => call.unknown("the folder of the clone"),
        _ => {}
    }
    Effect::WritesRepository
}
