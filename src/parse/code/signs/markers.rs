//! The signs that a pattern alone can tell.

use super::file::{File, Hit};
use crate::parse::code::paths::Language;
use crate::parse::patterns::{Pattern, pattern};

pub fn test_detections(file: &File) -> Vec<Hit> {
    if is_tool_configuration(file.path) {
        return Vec::new();
    }
    let source = &file.source;
    let tests = file.test_code();
    let questions = [question_to_environment(), question_to_language(source.language)];
    let found =
        questions.iter().flat_map(|question| question.find_iter(&source.bare)).filter(|found| {
            // A question holds strings, but does not begin inside one.
            !source.continues_token(found.start())
                && !tests.iter().any(|test| test.contains(&found.start()))
                && !is_about_linking(&source.code[found.end()..])
        });
    found.map(|found| file.hit(found.range())).collect()
}

/// Rust's test harness brings its own standard library and allocator. `rest` follows a `not(test)`.
fn is_about_linking(rest: &str) -> bool {
    pattern!(r"^\)+\]\s*(?:extern crate|#\[(?:panic_handler|global_allocator))").is_match(rest)
}

fn is_tool_configuration(path: &str) -> bool {
    pattern!(
        r"(?:^|/)(?:[^/]+\.(?:config|conf)(?:\.\w+)?\.[cm]?[jt]s|\.[^/]+|(?:[gG]ulp|[gG]runt|knex)file\.\w+",
        r"|(?:setup|noxfile|manage)\.py|mix\.exs|[^/]+\.(?:gradle\.kts|rake)|config/.+\.(?:rb|exs))$",
    )
    .is_match(path)
}

fn question_to_environment() -> &'static Pattern {
    pattern!(
        // A variable that only a test runner sets.
        r#"\b(?:[gG]etenv|LookupEnv|env::var(?:_os)?|environ(?:\.get)?|ENV(?:\.fetch|\.key\?)?|env(?:\.get)?)"#,
        r#"(?:\.|[(\[]\s*["'])(?:PYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|VITEST(?:_\w+_ID)?"#,
        r#"|NODE_TEST_CONTEXT|NEXTEST(?:_RUN_ID)?)\b"#,
        r#"|["'](?:PYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|VITEST)["']\s+(?:not\s+)?in\b"#,
        // The name of the environment, compared with that of tests.
        r#"|\b(?:(?:NODE|APP|RAILS|RACK|FLASK|GO|MIX|BUN|DENO)_ENV|meta\.env\.MODE)\s*[!=]==?\s*["'`]test(?:ing)?["'`]"#,
        r#"|\b(?:[gG]etenv|get_env|environ(?:\.get)?|ENV(?:\.fetch)?|env)[(\[]["']\w*ENV(?:IRONMENT)?["'][)\]]"#,
        r#"\s*[!=]==?\s*["']test(?:ing)?["']"#,
        r#"|["']test["']\s*[!=]==?\s*process\.env\.NODE_ENV\b"#,
    )
}

fn question_to_language(syntax: Language) -> &'static Pattern {
    match syntax {
        Language::Rust => pattern!(
            r"\bcfg!\s*\((?:[^;{}\n]*?[(,]\s*)?test\s*[,)]",
            r"|#\[cfg\((?:[^\]]*?[(,]\s*)?not\((?:any\((?:[^\])]*,\s*)?)?test\s*[,)]",
        ),
        Language::Python => pattern!(
            r#"["'](?:_?pytest|unittest|nose2?)["']\s+(?:not\s+)?in\s+sys\.(?:modules|argv)"#,
            r#"|\bsys\.(?:modules\.get\(["'](?:pytest|unittest)["']|_called_from_test\b)"#,
            r#"|\bsys\.argv\[0\]\.endswith\(["']pytest|\bhasattr\(sys,\s*["']_called_from_test"#,
            r"|\bMix\.env(?:\(\))?\s*[!=]==?\s*:test\b|\bCode\.ensure_loaded\?\(ExUnit\b",
        ),
        Language::JavaScript => pattern!(
            r"\btypeof\s+(?:(?:global|globalThis|window)\.)?(?:jest|vi|vitest|jasmine|describe|it)\s*[!=]=",
            r"|\b(?:globalThis|global|window)\.(?:Cypress|__vitest_worker__|jest)\b",
        ),
        Language::Go => pattern!(
            r#"\btesting\.Testing\(\)|\bflag\.Lookup\("test\.\w+"\)"#,
            r#"|\bstrings\.(?:HasSuffix|Contains)\(os\.Args\[0\],\s*"[._]test"#,
        ),
        Language::Java => pattern!(
            r#"\b(?:forName|startsWith|contains)\("org\.(?:junit|testng)\b|\bgetProperty\("surefire\."#,
            r#"|\brunningUnitTests\(\)|\bdefined\(["']PHPUNIT_\w+|\benvironment\(["']testing["']\)"#,
            r"|#[ \t]*if(?:n?def[ \t]+|[ \t]+!?defined[ \t(]+)(?:UNIT_?TEST(?:S|ING)?|TESTING)\b",
        ),
        Language::CSharp => pattern!(
            r#"\b(?:StartsWith|Contains)\("(?i-u:xunit|nunit|testhost|Microsoft\.VisualStudio\.TestPlatform)"#,
            r#"|\bIsEnvironment\("Test(?:ing)?"\)"#,
        ),
        Language::Ruby => pattern!(
            r#"\b(?:Rails|Hanami)\.env(?:\.test\?|\s*[!=]=\s*["']test["'])"#,
            r"|\bdefined\?[( ]\s*(?:::)?(?:RSpec|Mini[tT]est)\b",
        ),
        Language::Shell => pattern!(r"\$\{?(?:BATS_TEST_\w+|PYTEST_CURRENT_TEST)\b"),
    }
}

pub fn suppressions(file: &File) -> Vec<Hit> {
    // A directive opens its comment; further in, it is only spoken of.
    let in_comment = pattern!(
        r"(?m)(?:^|[ \t])(?:#|//|/\*+)[ \t]*((?:",
        r"(?:(?:ruff|flake8): ?)?(?i-u:noqa)|(?:type|pyright|ty|pyre): ?ignore|pyre-(?:ignore|fixme)|nosec|nosemgrep",
        r"|mypy: ?(?:ignore-errors|disable-error-code)|(?:pylint|pytype): ?(?:disable|skip-file)",
        r"|(?:fmt|isort|yapf): ?(?:off|skip|skip_file|disable)|pragma: ?no ?(?:cover|branch)",
        r"|(?:eslint|oxlint|tslint|stylelint)[-:]disable|@ts-(?:ignore|nocheck|expect-error)|\$FlowFixMe",
        r"|(?:prettier|biome|deno-lint|deno-fmt|deno-coverage|svelte)-ignore|(?:istanbul|c8|v8) ignore",
        r"|node:coverage (?:ignore|disable)|nolint|lint:(?:file-)?ignore|#nosec|revive:disable",
        r"|NOSONAR|NOPMD|CHECKSTYLE[: ]OFF|@formatter:off|spotless:off|ktlint-disable|noinspection|ReSharper disable",
        r"|(?:rubocop|standard) ?: ?(?:disable|todo)|:nocov|shellcheck disable|credo:disable|coveralls-ignore",
        r"|phpcs:(?:ignore|disable)|@(?:phpstan-ignore|psalm-suppress|codeCoverageIgnore(?:Start)?)",
        r"|NOLINT(?:NEXTLINE|BEGIN)?|clang-format off|cppcheck-suppress|[LG]COVR?_EXCL_(?:LINE|START)",
        r")\b.*)",
    );
    let in_docblock =
        pattern!(r"(?m)^[ \t]*\*[ \t]*(@(?:phpstan-ignore|psalm-suppress|codeCoverageIgnore)\b.*)");
    let in_code = pattern!(
        r"(#!?\[\s*(?:cfg_attr\([^\]]*?,\s*)?(?:(?:allow|expect)\s*\([^\]]*|rustfmt::skip|coverage\(off\))",
        r"|#\[cfg\(not\(tarpaulin_include\)\)\]|@(?:file:)?Suppress(?:Warnings|FBWarnings|Lint)?\s*\(.*",
        r"|#[ \t]*pragma[ \t]+(?:warning[ \t(]+disable|(?:GCC|clang) diagnostic ignored).*|#nullable disable",
        r"|\[(?:assembly: ?)?(?:[\w.]+\.)?(?:SuppressMessage|ExcludeFromCodeCoverage)\b",
        r"|@dialyzer\b.*|@(?:typing\.)?no_type_check\b)",
    );
    let comments = file.comments();
    let found = in_comment.captures_iter(&comments).chain(in_docblock.captures_iter(&comments));
    let markers =
        found.chain(in_code.captures_iter(&file.source.code)).filter_map(|found| found.get(1));
    markers.map(|marker| file.hit(marker.range())).collect()
}

pub fn todo_comments(file: &File) -> Vec<Hit> {
    // In the middle of a sentence, the word is a marker only with a colon or a name after it.
    let marker = pattern!(
        r"(?m)(?:^|[ \t#/*!])(?:TODO|FIXME|XXX)(?::|\(\w+\)).*",
        r"|(?:^|[#/*!])[ \t]*(?:@?(?:TODO|FIXME|XXX)(?:[ \t\r].*|[.!]?$)|(?:[tT]odo|[fF]ixme):.*|@todo\b.*)",
    );
    marker.find_iter(&file.comments()).map(|found| file.hit(found.range())).collect()
}
