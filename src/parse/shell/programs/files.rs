//! Programs that change the files they are given.

use indexmap::IndexSet;

use super::Call;
use crate::parse::shell::command::{Effect, Target};

use crate::parse::shell::place::Place;
use crate::parse::shell::table::{lists, rows};
use crate::parse::shell::value::{HOLE, Kind, Value, base_name};

/// program | what its operands are | options with a value | options that make it recurse
const CHANGERS: &str = "
rm | files | | -r -R --recursive
unlink mkfifo dos2unix unix2dos sponge | files | -m
shred | files | -n -s --iterations --size
touch | files | -d -r -t --date --reference
truncate | files | -s -r --size --reference
fallocate | files | -l -o --length --offset
trash trash-put rimraf | trees
mkdir rmdir | folders | -m --mode
chown chgrp chattr | a setting, then files | | -R --recursive
";

pub fn effect(call: &mut Call) -> Option<Effect> {
    let arguments = call.arguments;
    match call.name {
        "cp" | "mv" | "ln" | "install" => return Some(transfer(call)),
        "tee" => {
            call.options("").operands.into_iter().for_each(|path| call.output(path));
            return Some(Effect::Reads);
        }
        "dd" => {
            let outputs = arguments.iter().filter(|word| word.text.starts_with("of="));
            outputs.for_each(|word| call.output(&word.after(3)));
            return Some(super::reads_if(arguments.iter().all(|word| word.shape().contains('='))));
        }
        "patch" => return Some(patch(call)),
        "apply_patch" | "applypatch" => apply_patch(call),
        "chmod" => chmod(call),
        "mktemp" => mktemp(call),
        "sd" => {
            let options = call.options("-f -n --flags --max-replacements");
            if !options.has("-p --preview") {
                call.edits(options.operands.get(2..).unwrap_or(&[]), None);
            }
            return Some(Effect::Reads);
        }
        "split" | "csplit" if call.options("").may_have("--filter") => {
            return Some(Effect::Opaque);
        }
        "split" | "csplit" | "rename" => {}
        name => {
            let [kind, valued, recursive] = rows(CHANGERS, name).next()?;
            let options = call.options(valued);
            let form = match kind {
                "folders" => Target::Folder,
                _ if kind == "trees" || options.may_have(recursive) => Target::Tree,
                _ => Target::File,
            };
            let has_setting = kind.starts_with("a setting") && !options.may_have("--reference");
            call.changes(options.operands.iter().skip(usize::from(has_setting)).copied(), form);
        }
    }
    Some(Effect::WritesFiles)
}

/// The paths that a patch in the format of Codex's `apply_patch` touches.
pub fn patch_paths(patch: &str) -> Vec<String> {
    let headers =
        patch.lines().filter_map(|line| line.trim_start().strip_prefix("*** ")?.split_once(':'));
    let paths: IndexSet<&str> = headers
        .filter(|(action, _)| {
            matches!(*action, "Add File" | "Update File" | "Delete File" | "Move to")
        })
        .map(|(_, path)| path.trim())
        .collect();
    paths.into_iter().filter(|path| !path.is_empty()).map(str::to_owned).collect()
}

fn apply_patch(call: &mut Call) {
    let Some(patch) = call.arguments.first().or(call.input) else {
        return;
    };
    for (index, path) in patch_paths(patch.shape()).iter().enumerate() {
        // Each target carries the directory, which may be long.
        if path.contains(HOLE) || index * call.place.length() > crate::parse::shell::MAX_BYTES {
            return call.unknown("a path in the patch");
        }
        call.changes([&Value::literal(path)], Target::File);
    }
}

fn patch(call: &mut Call) -> Effect {
    let options =
        call.options("-p -i -d -o -r -F -z -B -D -V --input --directory --output --strip");
    if let Some(folder) = options.value("-d --directory") {
        call.place = call.place.enter(&folder);
    }
    call.outputs(&options.values("-o --output -r --reject-file"));
    if options.has("--dry-run") {
        return Effect::Reads;
    }
    match options.operands.first() {
        Some(file) => call.edits(
            &[file],
            options.may_have("-b --backup").then(|| Value::literal(".orig")).as_ref(),
        ),
        None => call.unknown("the files named in the patch"),
    }
    Effect::WritesFiles
}

fn chmod(call: &mut Call) {
    // A mode such as `-x` looks like an option.
    let is_option =
        |word: &&Value| word.text.starts_with("--") || lists("-R -v -c -f -h -Rv -Rf", &word.text);
    let (options, operands): (Vec<&Value>, Vec<&Value>) =
        call.arguments.iter().partition(is_option);
    let has = |start: &str| options.iter().any(|option| option.text.starts_with(start));
    let form = if has("-R") || has("--rec") { Target::Tree } else { Target::File };
    call.changes(operands.into_iter().skip(usize::from(!has("--ref"))), form);
}

fn mktemp(call: &mut Call) {
    let options = call.options("-p --suffix");
    let is_temporary = |path: &Value| {
        path.kind == Kind::Scratch || path.text == "/tmp" || path.text.starts_with("/tmp/")
    };
    let is_scratch = match (options.value("-p --tmpdir"), options.operands.first()) {
        (Some(folder), _) => folder.kind == Kind::Scratch || folder.text == "/tmp",
        (None, Some(template)) => options.has("-t --tmpdir") || is_temporary(template),
        (None, None) => true,
    };
    if is_scratch && !call.arguments.iter().any(|word| word.text.contains("..")) {
        call.verdict.writes.push(Target::Scratch);
    }
}

fn transfer(call: &mut Call) -> Effect {
    let options = call.options("-t -S -m -o -g --target-directory --suffix --mode --owner --group");
    let mut sources = options.operands.clone();
    if call.name == "install" && options.may_have("-d --directory") {
        call.changes(sources, Target::Folder);
        return Effect::WritesFiles;
    }
    let folder = options.value("-t --target-directory");
    let here = Value::literal(".");
    let destination = match &folder {
        Some(folder) => folder,
        None if call.name == "ln" && sources.len() == 1 => &here,
        None => sources.pop().unwrap_or(&here),
    };
    if call.name == "cp" && destination.text.starts_with("/dev/") {
        call.output(destination);
        return Effect::Reads;
    }
    // A hard link is a second name through which the first file can be changed.
    let is_hard_link = (call.name == "ln" && !options.has("-s --symbolic"))
        || (call.name == "cp" && options.may_have("-l --link"));
    if call.name == "mv" || is_hard_link {
        call.changes(sources.iter().copied(), Target::Tree);
    }
    if options.may_have("-b -S --backup --suffix") {
        call.unknown("its backups");
    }
    let is_tree = call.name == "mv"
        || (call.name == "cp" && options.may_have("-r -R -a --recursive --archive"));
    if options.may_have("--parents") {
        call.fills(Some(destination));
    } else if options.may_have("-T --no-target-directory") || sources.is_empty() {
        call.changes([destination], if is_tree { Target::Tree } else { Target::File });
    } else {
        place_in(call, &sources, destination, folder.is_some(), is_tree);
    }
    if options.may_have("--strip-program") { Effect::Opaque } else { Effect::WritesFiles }
}

fn place_in(
    call: &mut Call,
    sources: &[&Value],
    destination: &Value,
    is_folder: bool,
    is_tree: bool,
) {
    // Each source would carry a copy of it.
    if destination.text.len() > 1024 {
        return call.fills(Some(destination));
    }
    let is_folder = is_folder
        || sources.len() > 1
        || destination.text.ends_with('/')
        || matches!(base_name(&destination.text), "." | ".." | "~");
    let form = if is_tree { Target::Tree } else { Target::File };
    for source in sources {
        let name = base_name(&source.text);
        let is_named = matches!(call.place.enter(source), Place::Known(_))
            || source.kind == Kind::Literal
            || (source.kind == Kind::Scratch
                && source.text.contains('/')
                && !name.contains(['$', '*', '?', '[', ')', '}']));
        if !is_named || matches!(name, "" | "." | ".." | "~") || name.contains('$') {
            call.fills(Some(destination));
        } else if is_folder && !destination.may_be_many() {
            call.changes([&destination.renamed(|folder| format!("{folder}/{name}"))], form);
        } else if is_tree {
            call.changes([destination], Target::Tree);
        } else {
            let target =
                call.place.target(destination, |path| Target::Into { path, name: name.to_owned() });
            call.verdict.writes.push(target);
        }
    }
}
