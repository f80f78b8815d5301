//! A plan's verification items, and the commands in them that agnt may run unasked.

use crate::parse::patterns::pattern;
use crate::parse::{lists, shell};
use crate::rules::run::{Job, Part, PartKind, VerificationItem};

const MOST_ITEMS: usize = 100;

/// Pins the items of a plan or a task file that are neither a step, nor a part of one, nor known
/// already.
pub fn add_items(job: &mut Job, part: &Part) {
    if matches!(part.kind, PartKind::Prompt | PartKind::Gap) {
        return;
    }
    for lists::Item { text, detail } in lists::verification_in(&part.text) {
        let is_of_a_step =
            job.steps.iter().any(|step| step.text == text || step.detail.contains(&text));
        if is_of_a_step
            || job.verification.iter().any(|known| known.text == text && known.detail == detail)
        {
            continue;
        }
        let number = job.verification.len() + 1;
        match job.verification.last_mut() {
            Some(last) if number > MOST_ITEMS => last.detail += &format!("\n{text}"),
            _ => job.verification.push(VerificationItem {
                number,
                text,
                detail,
                ..VerificationItem::default()
            }),
        }
    }
}

pub struct Demand {
    /// Those that are known to test, lint, check types or build.
    pub commands: Vec<String>,
    /// It only says that the project's checks should pass.
    pub is_for_the_checks: bool,
    /// Something in it is for hands, or is a command that agnt does not know.
    pub has_more: bool,
    /// It names a file or a search, so that reading may be all that it takes.
    pub is_about_files: bool,
}

pub fn demand(item: &VerificationItem) -> Demand {
    let whole = format!("{}\n{}", item.text, item.detail);
    let blocks = pattern!(r"(?ms)^\s*(?:```|~~~)[^\n]*\n(.*?)^\s*(?:```|~~~)");
    let prose = blocks.replace_all(&whole, "");
    let in_blocks = blocks
        .captures_iter(&whole)
        .flat_map(|block| block.get(1))
        .flat_map(|code| code.as_str().lines());
    let in_blocks = in_blocks
        .map(|line| line.split(" #").next().unwrap_or(line).trim().trim_start_matches("$ "));
    let in_blocks: Vec<&str> =
        in_blocks.filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let spans: Vec<&str> = prose.split('`').skip(1).step_by(2).collect();
    let words = pattern!(r"`[^`]*`").replace_all(&prose, "");
    let is_forbidden = pattern!(r"(?i)\b(?:do not|don't|never) run").is_match(&words);
    let is_check = |line: &&&str| !is_forbidden && shell::is_a_check(line);
    // After a `cd` or an `export` on a line of its own, a command means something else.
    let may_run_blocks =
        !in_blocks.iter().any(|line| pattern!(r"^(?:cd|export|source) [^&]*$").is_match(line));
    let runnable = if may_run_blocks { &in_blocks[..] } else { &[] };
    let known = spans.iter().chain(runnable).filter(is_check);
    let commands: indexmap::IndexSet<String> = known.map(|line| (*line).to_owned()).collect();
    let is_other_command = |line: &&str| line.contains(' ') && !commands.contains(*line);
    let only_checks = pattern!(
        r"(?i)^(?:\W*\b(?:run|re-?run|make|sure|ensure|confirms?|verif(?:y|ies)|checks?|that|the|an?|all|full|existing|new|unit",
        r"|and|tests?|suite|lint\w*|still|should|must|pass(?:es|ing)?|green|no|regressions?|succeeds?|success\w*|clean\w*|to",
        r"|compiles?|builds?|errors?|warnings?|without|with|is|are|it|they|types?|typescript|then|both|stays?|exits?|0|code)\b)*\W*$",
    );
    let has_more =
        !only_checks.is_match(&words) || spans.iter().chain(&in_blocks).any(is_other_command);
    let is_for_the_checks = !has_more
        && commands.is_empty()
        && spans.is_empty()
        && whole.to_lowercase().contains("test");
    Demand {
        has_more: has_more || (commands.is_empty() && !is_for_the_checks),
        is_for_the_checks,
        is_about_files: pattern!(r"\w\.[a-z]{1,4}\b|\b(?:grep|rg|README|files?|references?)\b")
            .is_match(&whole),
        commands: commands.into_iter().collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items(plan: &str) -> Vec<VerificationItem> {
        let mut job = Job::default();
        add_items(&mut job, &Part::new(PartKind::Plan, plan));
        job.verification
    }

    #[test]
    fn nothing_in_a_verification_section_is_lost() {
        let plan = "# Plan\n\n## Steps\n1. Add it\n\n## Verification\n\nAll tests still pass.\n\n### By hand\nIn a browser:\n\
            1. Open /a\n   - it says hi\n2. [ ] Click Save\n\nThen run:\n```sh\nnpm run build\n```\n\n```\n# Smoke\n./cli -h\n```\n\n\
            | Do | Expect |\n|---|---|\n| Reload | It stays |\n\n## Risks\n- None\n";
        let texts: Vec<String> = items(plan).into_iter().map(|item| item.text).collect();
        assert_eq!(
            texts,
            [
                "All tests still pass.",
                "Open /a",
                "Click Save",
                "Then run:",
                "Smoke",
                "Reload — It stays"
            ]
        );
        let plan = "## Verification\nRun `make lint`, then:\n- a\n\n### B\n> Reload\n\n### Open /cart\n\n## Risks\n";
        assert_eq!(
            Vec::from_iter(items(plan).into_iter().map(|item| item.text)),
            ["Run `make lint`, then:", "a", "Reload", "Open /cart"]
        );
        for heading in [
            "## Testing",
            "**Manual testing**",
            "### 5. Verification",
            "## Test plan",
            "How to verify:",
        ] {
            assert_eq!(
                items(&format!("# Plan\n\n## Steps\n1. a\n2. b\n\n{heading}\n- Open /a\n")).len(),
                1,
                "{heading}"
            );
        }
    }

    #[test]
    fn only_a_known_check_is_run_unasked() {
        let demand = |text: &str| demand(&items(&format!("## Verification\n{text}"))[0]);
        let cases: [(&str, &[&str], bool); 12] = [
            ("- `npm run build` succeeds", &["npm run build"], false),
            (
                "- Run `cd web && npx tsc --noEmit` and `pytest -k cart`",
                &["cd web && npx tsc --noEmit", "pytest -k cart"],
                false,
            ),
            (
                "```sh\ngo test ./... # all\ngo vet ./...\n```",
                &["go test ./...", "go vet ./..."],
                false,
            ),
            ("- `npm test`, then `npm run dev` and open /cart", &["npm test"], true),
            ("- `npm run build && npm start`", &[], true),
            ("- `npm run test:watch` or `python manage.py runserver`", &[], true),
            ("- `./scripts/reset.sh --all` and `npm run lint -- --fix`", &[], true),
            ("- `test_cart` covers `check`", &[], true),
            ("```\ncd api\npytest\n```", &[], true),
            ("- `npm test` passes, and the export has a header row", &["npm test"], true),
            ("- Do not run `npm run test:live`", &[], true),
            ("- Existing tests still pass", &[], false),
        ];
        for (text, commands, has_more) in cases {
            let found = demand(text);
            assert_eq!(
                (Vec::from_iter(found.commands.iter().map(String::as_str)), found.has_more),
                (commands.into(), has_more),
                "{text}"
            );
        }
    }
}
