//! Launchers that fetch or set up a tool and then run it: `npx`, `uv run`, `python -m`.
//! Interpreters and containers, which hand their arguments on too.
//!
//! Unlike wrappers they stay in a command's words, since what they run is not the system's own
//! program of that name.

use super::options::Options;
use super::place::{Place, is_absolute};
use super::programs;
use super::table::{lists, rows};
use super::value::{Value, base_name};

/// launcher | its verbs, if it has any | options with a value
const RUNNERS: &str = "
npx bunx pnpx | | -p --package -w --workspace
uvx | | --from --with -p --python
npm | exec x | -p --package -w --workspace --prefix
pnpm yarn | exec dlx | -F --filter -C --dir --cwd -p --package
bun | x |
uv | run | --with --extra --group --only-group --package --project -p --python --env-file
poetry pipenv pdm hatch pipx rye pixi | run | --spec -e
bundle | exec |
conda mamba micromamba | run | -n --name -p --prefix
";
/// program | its verbs, if it has any | options with a value
///
/// These only help to tell what a command is for. What they run stays opaque.
const PASSERS: &str = "
cross-env corepack c8 nyc xvfb-run | | -r -s --reporter
dotenv | | -e -v
dotenvx | run | -f -e
coverage | run | --source --rcfile --omit
go | tool
";
/// interpreter | options with a value | options with which it runs no script of the line's choosing
const INTERPRETERS: &str = "
sh bash dash zsh ksh ash fish | -o -O | -c -n -s
source . |
python | -W -X | -c -m
node nodejs tsx ts-node | -r --require --import --loader | -e -p -c --eval --print --check --test --run
ruby | -I -r | -e -c -S
perl | -I= -M= | -e -E -c
php lua Rscript pwsh elixir | -d | -r -e -l
deno bun | |
";

/// Options with a value of `docker run`, `kubectl exec` and the like.
const CONTAINER_OPTIONS: &str = "-c -e -l -m -n -p -u -v -w --add-host --container --entrypoint \
    --env --env-file --index --label --memory --mount --name --namespace --net --network \
    --platform --publish --pull --shm-size --user --volume --workdir";

/// Real lines stack two or three.
const MAX_LAYERS: usize = 6;

/// The command that the launcher `name` runs, given the launcher's arguments.
pub fn launched<'a>(name: &str, arguments: &'a [Value]) -> Option<&'a [Value]> {
    let command = if is_python(name) {
        let at =
            arguments.iter().position(|word| word.text == "-m" || !word.text.starts_with('-'))?;
        let is_plain = Options::parse(&arguments[..at], "").has_only("-u -B -I -E -s -S -O -q -3");
        (is_plain && arguments[at].text == "-m").then(|| &arguments[at + 1..])?
    } else {
        after_launcher(RUNNERS, name, arguments)?
    };
    Some(command).filter(|command| !command.is_empty())
}

fn after_launcher<'a>(
    table: &'static str,
    name: &str,
    arguments: &'a [Value],
) -> Option<&'a [Value]> {
    let [verbs, valued] = rows(table, name).next()?;
    let (_, rest) = Options::leading(arguments, valued);
    if verbs.is_empty() {
        return Some(rest);
    }
    let (verb, rest) = rest.split_first()?;
    lists(verbs, &verb.text).then(|| Options::leading(rest, valued).1)
}

/// The command itself, and then what each launcher in it runs.
pub fn layers(command: &[Value]) -> impl Iterator<Item = &[Value]> {
    let first = Some(command).filter(|command| !command.is_empty());
    std::iter::successors(first, |command| launched(tool_name(&command[0].text), &command[1..]))
        .take(MAX_LAYERS)
}

/// As [`layers`], and on through interpreters, [`PASSERS`] and the binaries of packages.
pub fn handed_on(command: &[Value]) -> impl Iterator<Item = &[Value]> {
    let first = Some(command).filter(|command| !command.is_empty());
    std::iter::successors(first, |command| next_command(command)).take(MAX_LAYERS)
}

fn next_command(command: &[Value]) -> Option<&[Value]> {
    let name = tool_name(&command[0].text);
    let arguments = &command[1..];
    let rest = match arguments.iter().position(|word| word.text == "--") {
        Some(end) if name.starts_with("dotenv") => &arguments[end + 1..],
        _ => launched(name, arguments)
            .or_else(|| after_launcher(PASSERS, name, arguments))
            .or_else(|| script_and_arguments(command))
            .or_else(|| package_binary(command))?,
    };
    Some(&rest[rest.iter().position(|word| !word.text.contains('='))?..])
}

/// `yarn vercel` runs the package's binary of that name.
pub fn package_binary(command: &[Value]) -> Option<&[Value]> {
    let (manager, rest) = command.split_first()?;
    if !lists("yarn pnpm bun", &manager.text) {
        return None;
    }
    Some(Options::leading(rest, programs::valued_options(&manager.text)).1)
}

/// Without the `+nightly` of `cargo +nightly fmt`.
pub fn without_toolchain(arguments: &[Value]) -> &[Value] {
    &arguments[arguments.iter().take_while(|word| word.text.starts_with('+')).count()..]
}

pub fn innermost(command: &[Value]) -> &[Value] {
    layers(command).last().unwrap_or(command)
}

/// A tool's name without its folder or the `@version` that launchers accept.
pub fn tool_name(word: &str) -> &str {
    let name = base_name(word);
    name.split_once('@').map_or(name, |(name, _)| name)
}

pub fn is_python(name: &str) -> bool {
    let version = name.strip_prefix("python");
    name == "py"
        || version.is_some_and(|version| version.chars().all(|c| c.is_ascii_digit() || c == '.'))
}

/// The script file that `command` runs, if it lies under the line's own directory or beside it.
pub fn script_path(command: &[Value], place: &Place) -> Option<String> {
    let program = command.first().filter(|program| program.text.contains('/'));
    let script = script_and_arguments(command).and_then(<[Value]>::first).or(program)?;
    match place.enter(script) {
        Place::Known(path) if !is_absolute(&path) && !path.starts_with('~') => Some(path),
        _ => None,
    }
}

/// What follows the interpreter and its options, if `command` has one run a file.
pub fn script_and_arguments(command: &[Value]) -> Option<&[Value]> {
    let (program, arguments) = command.split_first()?;
    let name = base_name(&program.text);
    let [valued, inline] =
        rows(INTERPRETERS, if is_python(name) { "python" } else { name }).next()?;
    let (options, mut rest) = Options::leading(arguments, valued);
    if lists("deno bun", name) {
        if rest.first()?.text == "run" {
            rest = Options::leading(&rest[1..], "").1;
        }
        // Their other verbs, and the scripts of `package.json`, have no extension.
        rest.first().filter(|file| file.text.contains('.'))?;
    }
    (!options.has(inline) && rest.first()?.text != "-").then_some(rest)
}

fn container_verb(command: &[Value]) -> Option<usize> {
    if !lists("docker docker-compose podman kubectl heroku", tool_name(&command[0].text)) {
        return None;
    }
    command.iter().position(|word| lists("exec run", &word.text))
}

/// What `docker exec` and the like are given after the name of the image or the service.
pub fn container_command(command: &[Value]) -> Option<&[Value]> {
    let arguments = &command[container_verb(command)? + 1..];
    let after_name = Options::leading(arguments, CONTAINER_OPTIONS).1.get(1..).unwrap_or_default();
    Some(Options::leading(after_name, CONTAINER_OPTIONS).1)
}

/// Each place at which the command of `docker exec` and the like may begin.
pub fn in_container(command: &[Value]) -> impl Iterator<Item = &[Value]> {
    container_verb(command)
        .into_iter()
        .flat_map(|verb| verb + 2..command.len().min(verb + 12))
        .map(|start| &command[start..])
}
