//! Programs that talk to other machines: whether they fetch, save or send.

use super::{Call, reads_if};
use crate::parse::shell::command::{Effect, Target};
use crate::parse::shell::options::Options;
use crate::parse::shell::place::is_absolute;
use crate::parse::shell::table::lists;
use crate::parse::shell::value::{Kind, Value};

const CURL_VALUED: &str = "-A -b -c -C -d -D -e -E -F -H -K -m -o -Q -r -T -u -U -w -x -X -y -Y -z \
    --header --request --output --output-dir --data --data-raw --data-binary --data-urlencode \
    --json --form --upload-file --user --user-agent --write-out --dump-header --cookie-jar --trace \
    --trace-ascii --stderr --libcurl --etag-save --hsts --alt-svc";
const CURL_BODIES: &str = "-d --data --data-raw --data-binary --data-urlencode --data-ascii";
const CURL_OUTPUTS: &str =
    "-D --dump-header -c --trace --trace-ascii --stderr --libcurl --etag-save --hsts --alt-svc";
const WGET_VALUED: &str = "-O -o -a -P -T -t -U -e -i -w --output-document --output-file \
    --append-output --directory-prefix --method --header --save-cookies --rejected-log";

pub fn effect(call: &mut Call) -> Option<Effect> {
    Some(match call.name {
        "curl" => curl(call),
        "wget" => wget(call),
        "gh" | "glab" if call.first_argument() == "api" => api(call),
        "http" | "https" | "xh" => httpie(call),
        "scp" | "rsync" => copy(call),
        "mail" | "mailx" | "sendmail" | "mutt" | "msmtp" | "sftp" => Effect::WritesRemote,
        _ => return None,
    })
}

fn changes_remote(method: &Value) -> bool {
    !lists("GET HEAD OPTIONS", &method.text.to_ascii_uppercase())
}

fn curl(call: &mut Call) -> Effect {
    let options = call.options(CURL_VALUED);
    call.outputs(&options.values(CURL_OUTPUTS));
    // `--cookie` is an option of its own and no abbreviation.
    if call.arguments.iter().any(|word| word.text.starts_with("--cookie-")) {
        call.outputs(&options.values("--cookie-jar"));
    }
    if options.has("--output-dir") {
        call.place = options
            .value("--output-dir")
            .map_or(call.place.clone(), |folder| call.place.enter(&folder));
        call.fills(None);
    } else {
        call.outputs(&options.values("-o --output"));
        if options.may_have("-O --remote-name --remote-name-all") {
            saves(call, &options, options.may_have("-J --remote-header-name"));
        }
    }
    let has_body = options.may_have(CURL_BODIES) && !options.has("-G --get");
    let sends =
        options.may_have("-F -T -Q --form --form-string --json --upload-file --quote --mail-rcpt");
    if has_body || sends || options.values("-X --request").iter().any(changes_remote) {
        return Effect::WritesRemote;
    }
    let formats_to_file = options
        .values("-w --write-out")
        .iter()
        .any(|format| format.text.contains("%output{") || format.text.starts_with('@'));
    reads_if(!options.may_have("-K --config") && !formats_to_file)
}

fn wget(call: &mut Call) -> Effect {
    let options = call.options(WGET_VALUED);
    call.outputs(
        &options.values("-o -a --output-file --append-output --save-cookies --rejected-log"),
    );
    if let Some(document) = options.value("-O --output-document") {
        call.outputs([&document]);
    } else if let Some(folder) = options.value("-P --directory-prefix") {
        call.fills(Some(&folder));
    } else if !options.has("--spider") {
        saves(call, &options, !options.has_only("-q -c --quiet --continue"));
    }
    if options.may_have("--post-data --post-file --body-data --body-file")
        || options.values("--method").iter().any(changes_remote)
    {
        return Effect::WritesRemote;
    }
    reads_if(!options.may_have("-e -b --execute --background --config --use-askpass --warc-file"))
}

/// Notes a download that is named after its address.
fn saves(call: &mut Call, options: &Options, is_named_otherwise: bool) {
    let name = match options.operands.as_slice() {
        [address] if address.kind == Kind::Literal && !is_named_otherwise => {
            address.text.splitn(4, '/').nth(3).and_then(|path| path.rsplit('/').next())
        }
        _ => None,
    };
    match name.filter(|name| !name.is_empty() && !name.contains(['?', '#', '%', '{', '['])) {
        Some(name) => call.changes([&Value::literal(name)], Target::File),
        None => call.fills(None),
    }
}

fn api(call: &mut Call) -> Effect {
    let options = call.options(
        "-X -f -F -H -q -t -p --method --field --raw-field --header --jq --template --input",
    );
    let fields = options.values("-f -F --field --raw-field");
    let methods = options.values("-X --method");
    let has_input = options.may_have("--input");
    let writes = if options.operands.get(1).is_some_and(|endpoint| endpoint.text == "graphql") {
        let may_mutate = |field: &Value| {
            let query = field.text.strip_prefix("query=").map(str::trim_start);
            query.is_some_and(|query| query.contains("mutation") || !query.starts_with(['{', 'q']))
        };
        has_input || fields.iter().any(may_mutate)
    } else if methods.is_empty() {
        // Any field turns the request into a POST.
        has_input || !fields.is_empty()
    } else {
        methods.iter().any(changes_remote)
    };
    if writes { Effect::WritesRemote } else { Effect::Reads }
}

fn httpie(call: &Call) -> Effect {
    let operands = call.options("-a -o --auth --output").operand_texts();
    let has_method = operands.first().is_some_and(|method| lists("POST PUT PATCH DELETE", method));
    let has_body = operands
        .iter()
        .skip(1)
        .any(|item| item.contains('=') && !item.contains("==") && !item.contains('/'));
    if has_method || has_body { Effect::WritesRemote } else { Effect::Opaque }
}

fn copy(call: &mut Call) -> Effect {
    let valued = if call.name == "scp" {
        "-P -i -o -F -J -l -c -S"
    } else {
        "-e -f --rsh --exclude --include --filter --exclude-from --files-from"
    };
    let options = call.options(valued);
    let is_remote = |path: &Value| {
        !is_absolute(&path.text)
            && path.text.split('/').next().is_some_and(|host| host.contains(':'))
    };
    let runs =
        options.may_have("-e --rsh --rsync-path --log-file --write-batch --only-write-batch");
    if call.name == "rsync" && options.has("-n --dry-run --list-only") {
        return reads_if(!runs);
    }
    let Some((destination, sources)) = options.operands.split_last() else {
        return Effect::Opaque;
    };
    if options.may_have("--remove-source-files") {
        call.changes(sources.iter().copied(), Target::Tree);
    }
    if is_remote(destination) {
        return Effect::WritesRemote;
    }
    call.fills(Some(destination));
    if runs { Effect::Opaque } else { Effect::WritesFiles }
}
