//! Formatters and linters: whether they report or rewrite.

use super::Call;
use crate::parse::shell::command::{Effect, Target};
use crate::parse::shell::options::Options;
use crate::parse::shell::place::Place;
use crate::parse::shell::table::{lists, rows};
use crate::parse::shell::value::{Kind, Value};

/// program | verb | what it does by default | options that switch that | options with a value
///
/// `rewrites` is switched to reporting; `reports` and `runs` (project code, such as a
/// configuration in JavaScript) are switched to rewriting.
const FORMATTERS: &str = "
black | | rewrites | --check --diff | -l -t --line-length --target-version --config --exclude --extend-exclude --include
isort | | rewrites | -c --check --check-only --diff | -l -p -s --profile --line-length --skip --settings-path
ruff | format | rewrites | --check --diff | --config --line-length --exclude --target-version
ruff | check | reports | --fix --fix-only --add-noqa | -o --output-file --config --select --ignore --extend-select --exclude --output-format --line-length --target-version
autopep8 yapf autoflake clang-format | | reports | -i --in-place | --style --max-line-length
flake8 pyflakes pycodestyle yamllint hadolint actionlint | | reports | | --output-file
prettier | | reports | -w --write | --config --ignore-path --parser --log-level --tab-width --print-width --trailing-comma
eslint stylelint markdownlint oxlint | | runs | --fix | -c -f -o --config --ext --format --max-warnings --rule --ignore-path --output-file
biome | check format lint | reports | --write --fix --apply --apply-unsafe | --config-path
rustfmt | | rewrites | --check | --edition --config --config-path --emit --color
cargo | fmt | rewrites | --check | -p --package --manifest-path
gofmt goimports gofumpt shfmt | | reports | -w --write | -r -i
go | fmt | rewrites | |
deno zig | fmt | rewrites | --check |
terraform tofu | fmt | rewrites | --check |
taplo | fmt format | rewrites | --check | -c --config
stylua mdformat | | rewrites | --check |
dart | format | rewrites | |
rubocop standardrb | | runs | -a -A -x --autocorrect --autocorrect-all --auto-correct --fix | -c -f --config --format --only --except
codespell typos | | reports | -w --write-changes | -L -S -I
";

pub fn is_formatter(name: &str) -> bool {
    rows::<0>(FORMATTERS, name).next().is_some()
}

pub fn judge(call: &mut Call) -> Option<Effect> {
    // A toolchain, as in `cargo +nightly fmt`.
    let arguments = &call.arguments
        [call.arguments.iter().take_while(|word| word.text.starts_with('+')).count()..];
    let first = arguments.first().map_or("", |word| word.text.as_str());
    let [verb, default, switches, valued] = rows(FORMATTERS, call.name)
        .find(|[verb, _, _, _]| verb.is_empty() || lists(verb, first))?;
    let arguments: Vec<Value> = arguments[usize::from(!verb.is_empty())..]
        .iter()
        .filter(|word| word.text != "--")
        .map(|word| match word.text.as_str() {
            "-check" | "-style" => Value::literal(format!("-{}", word.text)),
            text if text.starts_with("-style=") => Value::literal(format!("-{text}")),
            _ => word.clone(),
        })
        .collect();
    let options = Options::parse(&arguments, valued);
    if lists(valued, "--output-file") && options.has("-o --output-file") {
        call.outputs(&options.values("-o --output-file"));
    }
    let rewrites = match default {
        "rewrites" => !options.has(switches) && options.operand_texts() != ["-"],
        _ => options.may_have(switches) && !(call.name == "ruff" && options.has("--diff")),
    };
    if !rewrites {
        // These load code, switch fixing on by another way, or write a file of their own.
        let is_configured = options.has("--plugin --print-config --cpuprofile --cache")
            || options
                .values("--config")
                .iter()
                .any(|config| config.text.contains("fix") || config.text.ends_with("js"));
        return Some(super::reads_if(default != "runs" && !is_configured));
    }
    // Their operands are packages, or patterns that the tool matches itself.
    let is_vague = |path: &&Value| {
        call.place.enter(path) == Place::start()
            || (path.kind == Kind::Literal
                && (path.text.contains(['*', '{']) || path.text.contains("...")))
    };
    if options.operands.is_empty()
        || options.operands.iter().any(is_vague)
        || matches!(call.name, "cargo" | "go")
    {
        return Some(Effect::WritesProject);
    }
    call.changes(options.operands.iter().copied(), Target::Tree);
    Some(Effect::WritesFiles)
}
