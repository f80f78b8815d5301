//! Launchers that fetch or set up a tool and then run it: `npx`, `uv run`, `python -m`.
//!
//! Unlike wrappers they stay in a command's words, since what they run is not the system's own
//! program of that name.

use super::options::Options;
use super::table::{leads, rows};
use super::value::{Value, base_name};

/// launcher | its verbs, if it has any | options with a value
const RUNNERS: &str = "
npx bunx pnpx | | -p --package -w --workspace
uvx | | --from --with -p --python
npm | exec x | -p --package -w --workspace --prefix
pnpm yarn | exec dlx | -F --filter -C --dir --cwd -p --package
bun | x |
uv | run | --with --extra --group --package --project -p --python --env-file
poetry pipenv pdm hatch pipx rye pixi | run | --spec -e
bundle | exec |
conda mamba micromamba | run | -n --name -p --prefix
";
/// Real lines stack two or three.
const MAX_LAYERS: usize = 6;

/// The command that the launcher `name` runs, given the launcher's arguments.
pub fn launched<'a>(name: &str, arguments: &'a [Value]) -> Option<&'a [Value]> {
    let command = if is_python(name) {
        let at =
            arguments.iter().position(|word| word.text == "-m" || !word.text.starts_with('-'))?;
        let is_plain = Options::parse(&arguments[..at], "").has_only("-u -B -I -E -s -S -O -q -3");
        arguments.get(at + 1..).filter(|_| is_plain && arguments[at].text == "-m")?
    } else {
        let [verbs, valued] = rows(RUNNERS, name).next()?;
        let (_, rest) = Options::leading(arguments, valued);
        match rest.split_first() {
            _ if verbs.is_empty() => rest,
            Some((verb, rest)) if leads(verbs, &[&verb.text]) => Options::leading(rest, valued).1,
            _ => return None,
        }
    };
    Some(command).filter(|command| !command.is_empty())
}

/// The command itself, and then what each launcher in it runs.
pub fn layers(command: &[Value]) -> impl Iterator<Item = &[Value]> {
    let first = Some(command).filter(|command| !command.is_empty());
    std::iter::successors(first, |command| launched(tool_name(&command[0].text), &command[1..]))
        .take(MAX_LAYERS)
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

/// A test command without the options and the tests that it names.
pub fn runner_of(command: &str) -> String {
    let words: Vec<&str> = command.split_whitespace().collect();
    let is_runner = |word: &&str| {
        ["test", "pytest", "unittest", "--test", "jest", "vitest", "mocha"].contains(word)
            || word.ends_with("/pytest")
    };
    let end = words.iter().position(is_runner);
    words[..end.map_or(words.len(), |last| last + 1)].join(" ")
}
