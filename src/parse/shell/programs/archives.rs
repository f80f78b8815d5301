//! Archivers and compressors.

use super::Call;
use crate::parse::shell::command::{Effect, Target};
use crate::parse::shell::options::Options;
use crate::parse::shell::table::{lists, rows};
use crate::parse::shell::value::Value;

/// program | its suffix | `d` if it decompresses by default
const COMPRESSORS: &str = "
gzip pigz | .gz
gunzip unpigz | .gz | d
bzip2 | .bz2
bunzip2 | .bz2 | d
xz | .xz
unxz | .xz | d
zstd | .zst
unzstd | .zst | d
";
const TAR_VALUED: &str = "-f -C -T -X -b -I -F -g -H -K -L -N -V --file --directory --exclude \
    --files-from --index-file --listed-incremental --volno-file";
const TAR_RUNS: &str = "-I -F --use-compress-program --to-command --checkpoint-action \
    --info-script --new-volume-script --rsh-command --rmt-command";

pub fn effect(call: &mut Call) -> Option<Effect> {
    let verb = call.first_argument();
    Some(match call.name {
        "tar" | "gtar" | "bsdtar" => tar(call),
        "unzip" => {
            let options = call.options("-d -P");
            if options.has("-l -t -p -c -v -z -Z") && !options.may_have("-T") {
                return Some(Effect::Reads);
            }
            call.fills(options.value("-d").as_ref());
            Effect::WritesFiles
        }
        "zip" => zip(call),
        "7z" | "7za" | "7zz" | "unrar" if lists("l t", verb) => Effect::Reads,
        "jar" | "ar" if lists("t tf tv tvf -t -tf -tv -tvf --list", verb) => Effect::Reads,
        "7z" | "7za" | "7zz" | "unrar" | "jar" | "ar" => Effect::WritesFiles,
        name => {
            let [suffix, direction] = rows(COMPRESSORS, name).next()?;
            compress(call, suffix, direction == "d")
        }
    })
}

fn compress(call: &mut Call, suffix: &str, decompresses: bool) -> Effect {
    let options = call.options("-S -o -T --suffix");
    call.outputs(&options.values("-o"));
    if options.has("-c -t -l --stdout --to-stdout --test --list") && !options.may_have("--rm") {
        return Effect::Reads;
    }
    let decompresses = decompresses || options.may_have("-d --decompress --uncompress");
    for path in options.operands.iter().copied().filter(|path| path.text != "-") {
        if options.may_have("-r --recursive") {
            call.changes([path], Target::Tree);
            continue;
        }
        if !options.has("-k --keep") {
            call.changes([path], Target::File);
        }
        if options.may_have("-S --suffix -N --name")
            || (decompresses && !path.text.ends_with(suffix))
        {
            call.unknown("the file that it makes");
        } else if decompresses {
            call.changes(
                [&path.renamed(|path| path.strip_suffix(suffix).unwrap_or(path).to_owned())],
                Target::File,
            );
        } else {
            call.changes([&path.renamed(|path| format!("{path}{suffix}"))], Target::File);
        }
    }
    Effect::Reads
}

fn tar(call: &mut Call) -> Effect {
    let arguments = with_dashes(call.arguments);
    let options = Options::parse(&arguments, TAR_VALUED);
    call.outputs(&options.values("--index-file --volno-file -g"));
    let archive = options.value("-f --file");
    if options.may_have("-c -r -u -A --create --append --update --concatenate --catenate --delete")
    {
        call.outputs(&archive);
    } else if options.may_have("-x --extract --get") && !options.has("-O --to-stdout") {
        match options.values("-C --directory").as_slice() {
            folders @ ([] | [_]) if !options.may_have("-P --absolute-names") => {
                call.fills(folders.first())
            }
            _ => call.unknown("the files that `tar` makes"),
        }
    }
    if options.may_have("--remove-files") {
        call.unknown("the files that `tar` removes");
    }
    // `--list` is an option of its own and no abbreviation.
    if arguments.iter().any(|word| word.text.starts_with("--liste")) {
        call.unknown("its snapshot file");
    }
    let is_remote = archive.is_some_and(|archive| archive.text.contains(':'));
    super::reads_if(!options.may_have(TAR_RUNS) && !is_remote)
}

/// Rewrites the old style, `tar czf FILE`, in which the values follow all the letters.
fn with_dashes(arguments: &[Value]) -> Vec<Value> {
    let Some((letters, rest)) =
        arguments.split_first().filter(|(first, _)| !first.text.starts_with('-'))
    else {
        return arguments.to_vec();
    };
    if letters.is_unknown() || letters.text.len() > 32 {
        return vec![Value::literal("-I")];
    }
    let mut rest = rest.iter().cloned();
    let mut rewritten = Vec::new();
    for letter in letters.text.chars() {
        let option = format!("-{letter}");
        let value = if lists(TAR_VALUED, &option) { rest.next() } else { None };
        rewritten.push(Value::literal(option));
        rewritten.extend(value);
    }
    rewritten.extend(rest);
    rewritten
}

fn zip(call: &mut Call) -> Effect {
    if matches!(call.arguments, [flag, _] if flag.text == "-sf") {
        return Effect::Reads;
    }
    let options = call.options("-b -n -t -P -O --out");
    call.outputs(&options.values("-O --out"));
    if let Some(archive) = options.operands.first() {
        let named = |path: &str| {
            if path.contains('.') { path.to_owned() } else { format!("{path}.zip") }
        };
        call.changes([&archive.renamed(named)], Target::File);
    }
    if options.may_have("-m --move") {
        call.changes(options.operands.iter().skip(1).copied(), Target::Tree);
    }
    if options.may_have("-T --unzip-command") { Effect::Opaque } else { Effect::WritesFiles }
}
