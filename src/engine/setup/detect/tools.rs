//! The linters, formatters and type-checkers that `init` knows by name.

use std::sync::LazyLock;

use regex::Regex;

use super::Role;
use super::ecosystem::Ecosystem;
use crate::parse::patterns::pattern;

pub struct Tool {
    pub role: Role,
    pub ecosystem: Ecosystem,
    /// Alternatives that do one job, so that one of them is enough.
    pub names: &'static str,
}

#[rustfmt::skip]
static TOOLS: [Tool; 27] = {
    use Ecosystem::{Dart, Dotnet, Elixir, Go, JavaScript, Jvm, Php, Python, Ruby, Rust};
    use Role::{Format, Lint, Types};
    const fn tool(role: Role, ecosystem: Ecosystem, names: &'static str) -> Tool {
        Tool { role, ecosystem, names }
    }
    [
        tool(Types, JavaScript, r"tsc|tsgo|vue-tsc|svelte-check|astro check|nux[ti] typecheck|flow check|deno check"),
        tool(Types, Python, r"mypy"),
        tool(Types, Python, r"(?:based)?pyright"),
        tool(Types, Python, r"ty check|pyrefly check"),
        tool(Types, Php, r"phpstan|psalm"),
        tool(Types, Ruby, r"srb tc|steep check"),
        tool(Lint, JavaScript, r"eslint|next lint|ng lint|expo lint|xo|standard|deno lint"),
        tool(Lint, JavaScript, r"oxlint|biome (?:check|lint|ci)|ultracite (?:check|lint)|vp (?:lint|check)"),
        tool(Lint, JavaScript, r"stylelint"),
        tool(Lint, Python, r"ruff check|flake8"),
        tool(Lint, Python, r"pylint"),
        tool(Lint, Rust, r"cargo (?:\+\S+ )?clippy"),
        tool(Lint, Go, r"go vet"),
        tool(Lint, Go, r"golangci-lint|staticcheck"),
        tool(Lint, Jvm, r"spotlessCheck|ktlintCheck|detekt|(?:spotless|checkstyle):check"),
        tool(Lint, Ruby, r"rubocop|standardrb"),
        tool(Lint, Php, r"phpcs"),
        tool(Lint, Elixir, r"mix credo"),
        tool(Lint, Dart, r"(?:dart|flutter) analyze"),
        tool(Format, JavaScript, r"prettier|biome format|oxfmt|deno fmt|dprint"),
        tool(Format, Python, r"ruff format|black"),
        tool(Format, Python, r"isort"),
        tool(Format, Rust, r"cargo (?:\+\S+ )?fmt|rustfmt"),
        tool(Format, Php, r"pint|php-cs-fixer"),
        tool(Format, Elixir, r"mix format"),
        tool(Format, Dart, r"dart format"),
        tool(Format, Dotnet, r"dotnet format"),
    ]
};

impl PartialEq for Tool {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

pub fn in_line(line: &str) -> impl Iterator<Item = &'static Tool> {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let of_tool = |tool: &Tool| {
            Regex::new(&format!(r#"(?:^|[ /"'(;])(?:{})(?:@\S+)?(?:$|[ "');])"#, tool.names))
        };
        TOOLS.iter().map(|tool| of_tool(tool).expect("the table's patterns are valid")).collect()
    });
    TOOLS
        .iter()
        .zip(PATTERNS.iter())
        .filter(move |(_, pattern)| pattern.is_match(line))
        .map(|(tool, _)| tool)
}

/// Whether it changes or makes files. A formatter does unless it is told not to, and so does `tsc`.
pub fn writes(line: &str) -> bool {
    let mends = pattern!(
        r" --(fix|write|apply|auto-?correct\S*)( |$)|\b(rubocop|standardrb) -[aA]\b|\bprettier\b.* -w\b"
    );
    mends.is_match(line) || formats(line)
}

/// Such a line passes on any code, so it is no check at all.
pub fn formats(line: &str) -> bool {
    let only_looks = pattern!(
        r" (--(check\S*|diff|test|dry-run|list-different|verify-no-changes|set-exit-if-changed|exit-non-zero-on-format)|-[cl]|check)( |$)"
    );
    let looks_by_default = line.contains("biome format") && !line.contains("--write");
    in_line(line).any(|tool| tool.role == Role::Format)
        && !only_looks.is_match(line)
        && !looks_by_default
}
