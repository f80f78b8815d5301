//! What a command is for, as far as its words tell.

use super::recipes;
use crate::parse::patterns::pattern;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It tests, lints, checks types or builds, and then ends.
    Checks,
    /// It runs until it is stopped.
    Serves,
}

/// Of a whole line. A chain checks only if each of its commands does.
pub fn purpose_by_name(line: &str) -> Option<Purpose> {
    let serves = pattern!(
        r"(?i)\b(?:npm|pnpm|yarn|bun|make|just|task|turbo)(?: run)?(?: -\S+(?: \S+)?)* (?:\S+:)?(?:dev|start|serve|server|preview|up)\b",
        r"|\b(?:next|nuxt|nuxi|astro|remix|wrangler|fastapi|vercel|netlify|ng|hugo|jekyll|mkdocs|artisan) (?:dev|start|serve|server|run)\b",
        r"|\b(?:runserver|uvicorn|gunicorn|nodemon|http\.server|storybook|phx\.server)\b|[ :]watch(?: |$)|\brails s(?:erver)?\b",
        r"|\bvite(?: --|$| dev| preview)|\b(?:flask|streamlit)\b.* run\b|\bcompose\b.* up\b|--watch\w*(?: |$)|--ui\b",
    );
    if serves.is_match(line) {
        return Some(Purpose::Serves);
    }
    let builds = pattern!(
        r"^(?:(?:npm|pnpm|yarn|bun|turbo)(?: run)?|cargo|go|make|just|dotnet|swift|(?:npx )?(?:vite|next|astro)) build(?: |$)"
    );
    let checks = |command: &str| {
        builds.is_match(command) || recipes::only_checks(command) && is_a_call(command)
    };
    let is_plain = !pattern!(r"[|;<>`$\n]|\.\.\.(?:\s|$)").is_match(&line.replace("./...", ""));
    let mut commands =
        line.split("&&").map(str::trim).filter(|command| !command.starts_with("cd ")).peekable();
    (is_plain && commands.peek().is_some() && commands.all(checks)).then_some(Purpose::Checks)
}

/// `test_parse` and `tests/api.py` name a test, and `check` may be anything.
fn is_a_call(command: &str) -> bool {
    let first = command.split(' ').find(|word| !word.contains('=')).unwrap_or_default();
    match command.contains(' ') {
        true => !pattern!(r"^(?:tests?|checks?|verify|validate)\b").is_match(first),
        false => pattern!(
            r"^(?:pytest|tsc|mypy|pyright|flake8|jest|vitest|rspec|phpunit|rubocop|tox|nox)$"
        )
        .is_match(first),
    }
}
