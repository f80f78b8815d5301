//! Programs that print, and the options that make some of them write or run something.

use super::{Call, reads_if};
use crate::parse::shell::command::Effect;

use crate::parse::shell::runners;
use crate::parse::shell::table::{covers, lists, rows};
use crate::parse::shell::value::Value;

/// No argument makes these write a file or run a program.
const PRINTERS: &str = "cat ls echo grep head tail wc pwd true false : test [ [[ (( which type cut \
    tr jq diff stat du df basename dirname realpath readlink sleep seq nl tac rev paste join comm \
    cmp column fold fmt expand unexpand od hexdump hd strings egrep fgrep zgrep zegrep zfgrep \
    bzgrep xzgrep zcat gzcat bzcat xzcat zstdcat lz4cat zdiff zcmp zipinfo zipgrep md5sum md5 \
    sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum b3sum cksum sum base32 basenc id \
    whoami groups users who w uname arch nproc uptime free ps pgrep pidof pstree lsof printenv \
    locale tty logname whereis whatis apropos getconf getent expr bc factor numfmt tsort pr look \
    cal ncal yes dir vdir lscpu lsblk lsusb lspci lsmod lsattr getfacl findmnt mountpoint vmstat \
    iostat netstat sw_vers lsb_release nm readelf objdump size otool c++filt addr2line dig \
    nslookup host whois ping traceroute exit return break continue shift wait dirs times umask \
    ulimit help clear tput col colrm pathchk namei gojq eza exa lsd dust duf tokei shellcheck \
    hexyl colordiff csvlook csvcut csvstat csvgrep pdfinfo pbpaste cygpath wslpath ggrep gstat \
    greadlink envsubst pkg-config dpkg-query apt-cache top last";

/// program | options with a value | options that name an output | options that run or change
/// something
const GUARDED: &str = "
rg | -e -f -g -t -T -m -A -B -C -r -M -j -E -d --regexp --glob --iglob --replace | | --pre --hostname-bin
ag ack | -G -g -A -B -C -m | | --pager --ackrc --output
sort gsort | -k -t -o -S -T --key --field-separator --output | -o --output | --compress-program
tree | -L -P -I -o | -o | -R
shuf | -n -i -o --output | -o --output
base64 | -w -b -o --output | -o --output
iconv | -f -t -o --output | -o --output
sdiff | -w -I -o --output | -o --output | --diff-program
diff3 | -L | | --diff-program
file | -m -e -F -f | | -C --compile
less more | -p -x -P | | -o -O -k --log-file --LOG-FILE --lesskey-file --lesskey-src --lesskey-content
bat batcat | -l -r -H | | --pager --generate-config-file
man | | | -P -H -C -c --pager --html --config-file --catman
date gdate | -d -r -f -v -I= --date --reference | | -s --set
hostname | | | -F -b --file --boot
ss | | | -K -D --kill --diag
dmesg | -l -f | | -c -C -D -E -n --clear --read-clear --console-off --console-on --console-level
journalctl | -u -n -p -o -S -U -t -g | | --vacuum-size --vacuum-time --vacuum-files --rotate --flush --sync --setup-keys --update-catalog --cursor-file --relinquish-var
sysctl | | | -w -p -f --write --load --system
xmllint | -o --output --xpath | -o --output | --shell
scc | -o -f --output --format | -o --output | --format-multi
cloc | | --out --report-file | --strip-comments --sql --extract-with --ignored --found --counted --categorized --write-lang-def --vcs --original-dir
ldd | | |
ast-grep | -p -l -r --pattern --lang --rewrite | | -U -i --update-all --interactive
yq | -o -p -I | | -s --split-exp --split-exp-file
tomlq xq | | | -i --in-place
";

/// program | options with a value. The second operand, if there is one, is the output.
const FILTERS: &str = "
uniq | -f -s -w --skip-fields --skip-chars --check-chars
xxd | -c -g -l -o -s -n
json.tool | --indent
";

/// Known to do nothing else when asked for their help.
const SELF_DESCRIBING: &str = "agnt git gh glab node npm npx pnpm yarn bun deno tsc eslint \
    prettier biome pip pip3 uv uvx poetry pipx pdm conda pytest tox mypy ruff black flake8 isort \
    pylint pyright rustc cargo rustup rustfmt go java javac mvn gradle kotlinc scala ruby gem \
    bundle php composer perl lua dotnet swift gcc g++ cc c++ clang clang++ clang-format ld make \
    gmake cmake ninja just bash zsh fish docker docker-compose podman kubectl helm terraform aws \
    gcloud az curl wget tar zip unzip gzip xz sed awk gawk find fd xargs env timeout cp mv rm \
    patch rsync sqlite3 psql mysql redis-cli protoc brew apt apt-get dpkg zig elixir ghc julia R \
    claude codex pre-commit vercel corepack nvm pyenv ffmpeg pandoc";
/// These show help for a verb too, whatever the verb would do.
const HELPS_WITH_VERBS: &str =
    "agnt git gh cargo rustup docker kubectl helm terraform npm pip pip3 uv poetry ruff";

pub fn only_prints(name: &str) -> bool {
    lists(PRINTERS, name)
}

pub fn asks_about_itself(name: &str, arguments: &[Value]) -> bool {
    let Some((last, verbs)) = arguments.split_last() else {
        return false;
    };
    match (verbs, last.text.as_str()) {
        // A home-made script may ignore its arguments.
        ([], "--version") => {
            !["deploy", "publish", "release", "restart"].iter().any(|verb| name.contains(verb))
                || lists(SELF_DESCRIBING, name)
        }
        ([], "--help") => {
            lists(SELF_DESCRIBING, name)
                || runners::is_python(name)
                || rows::<0>(GUARDED, name).next().is_some()
        }
        ([], "-V") => {
            runners::is_python(name)
                || lists("cargo rustc rustup pip pip3 uv ssh curl psql agnt tmux", name)
        }
        ([], "-v") => lists(
            "node npm npx pnpm yarn bun tsc ruby php perl lua gcc clang docker git mvn nginx make",
            name,
        ),
        ([], "-vV" | "-Vv") => matches!(name, "rustc" | "cargo"),
        ([], "-version") => lists("java javac kotlinc ffmpeg", name),
        ([], "-h") => lists(HELPS_WITH_VERBS, name),
        ([verb], "--version") => name == "cargo" && lists("clippy fmt nextest", &verb.text),
        ([_, ..], "--help" | "-h") => {
            let is_verb = |word: &Value| word.text.starts_with(|c: char| c.is_ascii_lowercase());
            // The help of `cargo xtask` is the project's own code.
            let is_builtin = name != "cargo"
                || lists(
                    "build check test run add fmt clippy tree install publish",
                    &verbs[0].text,
                );
            lists(HELPS_WITH_VERBS, name)
                && is_builtin
                && verbs.iter().all(is_verb)
                && (verbs.len() == 1 || (name == "gh" && verbs.len() == 2))
        }
        _ => false,
    }
}

pub fn effect(call: &mut Call) -> Option<Effect> {
    let arguments = call.arguments;
    if let Some([valued]) = rows(FILTERS, call.name).next() {
        let options = call.options(valued);
        call.outputs(options.operands.iter().skip(1).copied());
        // A glob may match a second file.
        call.outputs(options.operands.first().copied().filter(|input| input.may_be_many()));
        return Some(Effect::Reads);
    }
    if call.name == "kill" {
        // Signal 0 only asks whether the process is there.
        return Some(reads_if(
            arguments.first().is_some_and(|first| lists("-0 -l", &first.text))
                && arguments[1..].iter().all(|word| !word.text.starts_with('-')),
        ));
    }
    let [valued, outputs, dangers] = rows(GUARDED, call.name).next()?;
    let options = call.options(&format!("{valued} {outputs}"));
    call.outputs(&options.values(outputs));
    let operands = options.operand_texts();
    let has_harmful_operand = match call.name {
        "date" | "gdate" => {
            !options.has("-j") && operands.iter().any(|word| !word.starts_with('+'))
        }
        "hostname" => !operands.is_empty(),
        "sysctl" => operands.iter().any(|word| word.contains('=')),
        "less" | "more" => {
            operands.iter().any(|word| word.starts_with('+') && word.contains(['!', '|', 's']))
        }
        "bat" | "batcat" | "ast-grep" => {
            operands.first().is_some_and(|word| covers("cache new test", word))
        }
        "xmllint" => arguments.iter().any(|word| lists("-output -shell", &word.text)),
        "yq" if options.may_have("-i --inplace --in-place") => {
            let files = options
                .operands
                .iter()
                .skip_while(|word| lists("e eval ea eval-all", &word.text))
                .skip(1);
            call.edits(&files.copied().collect::<Vec<_>>(), None);
            return Some(Effect::WritesFiles);
        }
        _ => false,
    };
    Some(reads_if(!has_harmful_operand && !options.may_have(dangers)))
}
