//! Takes what a host has put round a prompt off the words that the person typed.

/// How prompts that no person wrote begin.
const NOTICES: [&str; 6] = [
    "<task-notification>",
    "<agent-message",
    "<teammate-message",
    "<channel source=",
    "<system_notification>",
    "You have not yet marked the task as complete using the task_complete tool.",
];

/// Elements that hosts put before or after a prompt. In the middle of one, they are the person's
/// own.
const CONTEXT_TAGS: [&str; 6] = [
    "system-reminder",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "hook_context",
    "system_note",
];

/// Empty if no person wrote the prompt.
pub fn typed_words(prompt: &str) -> String {
    let words = without_context(prompt);
    if NOTICES.iter().any(|notice| words.trim_start().starts_with(notice)) {
        return String::new();
    }
    without_paste_tags(words)
}

pub fn without_preamble<'a>(prompt: &'a str, opening: &str, closing: &str) -> &'a str {
    let Some(rest) = prompt.trim_start().strip_prefix(opening) else {
        return prompt;
    };
    rest.split_once(closing).map_or(rest, |(_, request)| request).trim_start()
}

fn without_context(mut prompt: &str) -> &str {
    while let Some(rest) = CONTEXT_TAGS.iter().find_map(|tag| without_outer_element(prompt, tag)) {
        prompt = rest;
    }
    prompt
}

/// None unless the text begins or ends with that element.
fn without_outer_element<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let opening = format!("<{tag}>");
    let closing = format!("</{tag}>");
    if let Some((_, after)) =
        text.trim_start().strip_prefix(&opening).and_then(|rest| rest.split_once(&closing))
    {
        return Some(after.trim_start());
    }
    let (before, _) = text.trim_end().strip_suffix(&closing)?.rsplit_once(&opening)?;
    // One that ends a line of prose was typed.
    before.ends_with('\n').then(|| before.trim_end())
}

fn without_paste_tags(mut prompt: &str) -> String {
    let mut words = String::new();
    while let Some((before, pasted, after)) = split_at_paste(prompt) {
        words.push_str(before);
        end_line(&mut words);
        words.push_str(pasted.strip_prefix('\n').unwrap_or(pasted));
        end_line(&mut words);
        prompt = after.strip_prefix('\n').unwrap_or(after);
    }
    words + prompt
}

/// The closing tag repeats the id, so a paste may itself hold such tags.
fn split_at_paste(prompt: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = prompt.split_once("<pasted_content id=\"")?;
    let (id, rest) = rest.split_once("\">")?;
    let (pasted, after) = rest.split_once(&format!("</pasted_content id=\"{id}\">"))?;
    Some((before, pasted, after))
}

fn end_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hosts::{Agent, EventKind, of, parse};

    #[track_caller]
    fn check(agent: Agent, prompt: &str, expected: &str) {
        assert_eq!(typed_words((of(agent).unwrap_prompt)(prompt)), expected);
    }

    fn recorded(name: &str) -> String {
        let path = format!("{}/tests/fixtures/payloads/{name}.json", env!("CARGO_MANIFEST_DIR"));
        let EventKind::Prompt(words) = parse(&std::fs::read(path).unwrap()).unwrap().kind else {
            panic!("not a prompt")
        };
        words
    }

    #[test]
    fn a_paste_loses_its_tags() {
        let list: String = (1..=40)
            .map(|step| format!("{step}. Step number {step} of the pasted list\n"))
            .collect();
        assert_eq!(recorded("claude/UserPromptSubmit.pasted"), format!("Do these: \n\n{list}"));
    }

    #[test]
    fn each_paste_gets_lines_of_its_own() {
        let prompt = r#"Do <pasted_content id="a">1. x</pasted_content id="a">then<pasted_content id="b">y</pasted_content id="b">"#;
        check(Agent::Claude, prompt, "Do \n1. x\nthen\ny\n");
    }

    #[test]
    fn tags_inside_a_paste_are_kept() {
        let pasted = "<task-notification>\n<pasted_content id=\"b\">x</pasted_content id=\"b\">\n";
        check(
            Agent::Claude,
            &format!("<pasted_content id=\"a\">\n{pasted}</pasted_content id=\"a\">\n"),
            pasted,
        );
    }

    #[test]
    fn context_round_a_prompt_is_dropped() {
        let prompt = "<ide_opened_file>a.rs</ide_opened_file>\nFix it\n<system-reminder>\n1. x\n</system-reminder>\n";
        check(Agent::Claude, prompt, "Fix it");
    }

    #[test]
    fn a_tag_that_the_person_talks_about_is_kept() {
        for prompt in
            ["Strip <system-reminder>x</system-reminder>", "<ide_selection> is never closed"]
        {
            check(Agent::Claude, prompt, prompt);
        }
    }

    #[test]
    fn geminis_attached_files_are_dropped() {
        assert_eq!(recorded("gemini/BeforeAgent.file-mention"), "Follow @spec.md");
    }

    #[test]
    fn geminis_hook_context_is_dropped() {
        check(
            Agent::Gemini,
            "<hook_context>[agnt] A run is on.</hook_context>\n\nFix it",
            "Fix it",
        );
    }

    #[test]
    fn copilots_plan_preamble_is_dropped() {
        assert_eq!(recorded("copilot/UserPromptSubmit.plan-mode"), "plan it");
    }

    #[test]
    fn a_request_may_repeat_the_end_of_the_preamble() {
        let prompt = "[[PLAN]] Please:\n1. Analyze\n\nMy request: a\nMy request: b";
        check(Agent::Copilot, prompt, "a\nMy request: b");
    }

    #[test]
    fn codexs_editor_context_is_dropped() {
        let prompt = "# Context from my IDE setup:\n\n## Open tabs:\n- a.rs\n\n## My request for Codex:\nFix it";
        check(Agent::Codex, prompt, "Fix it");
    }

    #[test]
    fn a_prompt_that_no_person_wrote_is_empty() {
        for name in [
            "claude/UserPromptSubmit.task-notification",
            "claude/UserPromptSubmit.agent-message",
            "claude/UserPromptSubmit.async-rewake",
            "copilot/UserPromptSubmit.autopilot",
        ] {
            assert_eq!(recorded(name), "", "{name}");
        }
    }

    #[test]
    fn agnts_own_commands_and_reasons_are_unchanged() {
        for prompt in ["/agnt:start Fix it\n", "[agnt] Not done:\n  1. x\n"] {
            check(Agent::Gemini, prompt, prompt);
        }
    }
}
