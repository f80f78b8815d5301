//! The commands that a project's instructions for agents require before the work is finished.

use super::Surroundings;
use crate::parse::lists::markdown;
use crate::parse::patterns::pattern;

const FILES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

/// Each with its file. It may be any text in backticks, which the caller has to recognise.
pub fn required(project: &dyn Surroundings) -> Vec<(String, &'static str)> {
    let mut found = Vec::new();
    for file in FILES {
        let lines = required_in(&project.read(file).unwrap_or_default());
        found.extend(lines.into_iter().map(|line| (line, file)));
    }
    found
}

fn demands(text: &str) -> bool {
    let when = pattern!(
        r"(?i)\b(?:before|prior to|(?:when|once) you)\b[^.]{0,40}\b(?:commit|finish|push|submit|complet|done|PR\b|pull request|hand|merg)",
        r"|\bafter (?:(?:making|any|every|each|all|your|code) )*(?:chang|edit|implement|modif)|\b(?:always|must) (?:run|pass)\b",
        r"|definition of done|required checks|quality gates?|pre-(?:commit|push|pr) check",
    );
    when.is_match(text)
        && !pattern!(r"(?i)\b(?:never|do not|don't|avoid|if|unless|only)\b").is_match(text)
}

/// A demand covers its own line, and the list or the code that follows it. One in a heading covers
/// the section.
fn required_in(text: &str) -> Vec<String> {
    let mut by_heading = false;
    let mut by_lead_in = false;
    let mut is_in_code = false;
    let mut commands = Vec::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        if markdown::is_fence(line) {
            is_in_code = !is_in_code;
            by_lead_in &= is_in_code;
            continue;
        }
        if is_in_code {
            let command = line.split(" #").next().unwrap_or(line).trim().trim_start_matches("$ ");
            commands.extend((by_heading || by_lead_in).then(|| command.to_owned()));
            continue;
        }
        if line.starts_with('#') {
            by_heading = demands(line);
            by_lead_in = false;
            continue;
        }
        let is_item = markdown::after_bullet(line).is_some();
        let is_conditional =
            pattern!(r"(?i)\b(?:never|do not|don't|avoid|if|unless|optional\w*)\b").is_match(line);
        let is_covered = (by_heading || (by_lead_in && is_item)) && !is_conditional;
        for sentence in line.split(". ").filter(|sentence| is_covered || demands(sentence)) {
            commands.extend(sentence.split('`').skip(1).step_by(2).map(str::to_owned));
        }
        if !is_item || demands(line) {
            by_lead_in = demands(line) && line.trim_end_matches('*').ends_with(':');
        }
    }
    commands
}
