//! The Test Anything Protocol, from bats, tape, Node 20, Perl or a shell script's `echo`.

use super::node::Counters;
use super::*;

pub const RUNNER: Runner = Runner::read_by::<Tap>();

#[derive(Default)]
struct Tap {
    document: Document,
    /// Passes without a plan, or a plan without results: another runner's test may print as much.
    uncertain: Option<Tally>,
    after_result: bool,
    /// The indent of the open YAML block, which may quote anything.
    diagnostic: Option<usize>,
    /// That block's `error`, while its lines last.
    error: Option<Message>,
}

#[derive(Default)]
struct Document {
    versioned: bool,
    has_subtests: bool,
    plan: Option<u64>,
    /// A plan after the results ends the document.
    ended: bool,
    bailed_out: bool,
    /// Results at the outermost level, which are what the plan counts.
    count: u64,
    results: Results,
    counters: Counters,
    /// tape reports each assertion as a result, under a comment with the title of its test.
    title: Option<String>,
    by_title: Cases,
    is_unlike_tape: bool,
}

impl Output for Tap {
    fn line(&mut self, printed @ Printed { indent, text, .. }: Printed, total: &mut Total) {
        let is_diagnostic = self.claims(printed);
        self.after_result = false;
        let block = self.diagnostic.take();
        if let Some(block) = block {
            self.diagnostic_line(block, printed);
        }
        if is_diagnostic {
            self.diagnostic = block.or(Some(indent));
        } else if let Some(rest) = text.strip_prefix("ok") {
            self.result(indent, rest, Pass, total);
        } else if let Some(rest) = text.strip_prefix("not ok") {
            self.result(indent, rest, Fail, total);
        } else if text == "}" {
            self.document.results.close_group();
        } else if text.starts_with("# Subtest") {
            self.document.has_subtests = true;
        } else if indent > 0 {
            // The plans of subtests are their own harness's business.
        } else if text.starts_with("TAP version ") {
            self.close(total);
            self.document.versioned = true;
        } else if text.starts_with("Bail out!") {
            self.document.bailed_out = true;
        } else if let Some((plan, rest)) = text.strip_prefix("1..").and_then(number) {
            if rest.is_empty() || rest.trim_ascii_start().starts_with('#') {
                if self.document.plan.is_some() {
                    self.close(total);
                }
                self.document.plan = Some(plan);
                self.document.ended = self.document.count > 0;
            }
        } else if let Some(title) = text.strip_prefix("# ")
            && self.document.plan.is_none()
        {
            let skipped = title.strip_prefix("SKIP ").or(title.strip_prefix("TODO "));
            let title = skipped.unwrap_or(title);
            self.document.by_title.record(title, if skipped.is_some() { Skip } else { Pass });
            self.document.title = Some(title.to_owned());
        } else if let Some(comment) = text.strip_prefix("# ")
            && self.document.counters.read(comment)
        {
            let document = take(&mut self.document);
            total.add_run(document.counters.tally(document.results));
        }
    }

    fn claims(&self, Printed { indent, text, .. }: Printed) -> bool {
        match self.diagnostic {
            Some(block) => indent > block || indent == block && text != "...",
            None => self.after_result && indent > 0 && text == "---",
        }
    }

    fn finish(&mut self, total: &mut Total) {
        self.close(total);
        if let Some(run) = self.uncertain.take()
            && !total.is_recognised()
        {
            total.add_run(run);
        }
    }
}

impl Tap {
    fn diagnostic_line(&mut self, block: usize, Printed { indent, text, .. }: Printed) {
        if indent > block {
            if let Some(message) = &mut self.error {
                message.push(text);
            }
            return;
        }
        if let Some(message) = self.error.take() {
            self.document.results.explain_last(&message.text);
        }
        match text.strip_prefix("error: ") {
            Some("|-") => self.error = Some(Message::default()),
            Some(quoted) => self.document.results.explain_last(without_quotes(quoted)),
            None => {}
        }
    }

    fn result(&mut self, indent: usize, rest: &str, outcome: Outcome, total: &mut Total) {
        // `go test` prints `ok`, two spaces and a tab.
        if !(rest.is_empty() || rest.starts_with(' ')) || rest.starts_with("  \t") {
            return;
        }
        let rest = rest.trim_ascii_start();
        let numbered = number(rest).filter(|(_, rest)| rest.is_empty() || rest.starts_with(' '));
        let document = &self.document;
        let expected = match document.plan {
            Some(plan) => !document.ended && document.count < plan,
            None => document.versioned || document.has_subtests,
        };
        // Outside a document, only a number or a dash sets a result apart from the word "ok".
        if !expected && (indent > 0 || numbered.is_none() && !rest.starts_with("- ")) {
            return;
        }
        if indent == 0 {
            let restarts = matches!(numbered, Some((1, _))) && document.count > 0;
            if document.ended || restarts && !expected {
                self.close(total);
            }
            raise(&mut self.document.count, 1);
        }
        self.after_result = true;
        // Vitest names a group before its members, and opens a brace.
        if rest.ends_with(" {") && rest.contains(" # ") {
            return;
        }
        let description = numbered.map_or(rest, |(_, description)| description);
        let (name, skipped) = split_directive(description);
        let name = name.trim_ascii();
        let name = match name.strip_prefix("- ").unwrap_or(name) {
            "" => format!("test {}", self.document.count),
            name => name.replace("\\#", "#"),
        };
        let outcome = if skipped { Skip } else { outcome };
        let document = &mut self.document;
        document.is_unlike_tape |=
            description.trim_ascii_start().starts_with("- ") || document.title.is_none();
        if let Some(title) = &document.title
            && outcome == Fail
        {
            document.by_title.fail(title, &name);
        }
        document.results.record(indent, &name, outcome);
    }

    fn close(&mut self, total: &mut Total) {
        let mut document = take(&mut self.document);
        let is_tape = document.versioned
            && !document.has_subtests
            && !document.is_unlike_tape
            && document.count > 0;
        let cases =
            if is_tape { take(&mut document.by_title) } else { document.results.take_cases() };
        let mut run = Tally { cases, ..document.results.tests };
        run.add(document.results.files);
        let cut_short = match document.plan {
            Some(plan) => document.count < plan,
            None => document.versioned,
        };
        run.broken = u64::from(cut_short || document.bailed_out);
        let planned = document.plan.is_some();
        let has_results = document.count > 0;
        if document.versioned || document.bailed_out || run.failed > 0 || planned && has_results {
            total.add_run(run);
        } else if planned || has_results {
            self.uncertain.get_or_insert_default().add(run);
        }
    }
}

/// The description without its directive, and whether that was `# SKIP` or `# TODO`.
fn split_directive(description: &str) -> (&str, bool) {
    for (index, _) in description.match_indices('#') {
        let name = &description[..index];
        let directive = &description[index + 1..];
        if !(name.is_empty() || name.ends_with(' ')) {
            continue;
        }
        let word = directive.trim_ascii_start().get(..4).unwrap_or_default();
        if word.eq_ignore_ascii_case("skip") || word.eq_ignore_ascii_case("todo") {
            return (name, true);
        }
        if directive.starts_with(" time=") {
            return (name, false);
        }
    }
    (description, false)
}
