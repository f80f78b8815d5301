//! Hands each line of one stream to the readers of all runner families.

use super::tally::{Tally, Total};
use super::{bun, cargo, coverage, go, gradle, jest, maven, mocha, nextest, node, pytest, tap, unittest, vitest};

#[derive(Default)]
pub struct Stream {
    total: Total,
    bun: bun::Bun,
    cargo: cargo::Cargo,
    go: go::Go,
    gradle: gradle::Gradle,
    jest: jest::Jest,
    maven: maven::Maven,
    mocha: mocha::Mocha,
    nextest: nextest::Nextest,
    node: node::Spec,
    pytest: pytest::Pytest,
    tap: tap::Tap,
    unittest: unittest::Unittest,
    vitest: vitest::Vitest,
}

impl Stream {
    pub fn line(&mut self, line: &str) {
        let text = line.trim_ascii_start();
        if text.is_empty() {
            return;
        }
        let indent = line.len() - text.len();
        let total = &mut self.total;

        coverage::line(text, total);
        if let Some(runner) = text.strip_prefix("agnt: ").and_then(|rest| rest.strip_suffix(" did not run to its end"))
        {
            // A probe says this of a runner whose own output would not show it.
            return total.add_unfinished(runner);
        }

        // These runners replay what a test printed, which may look like any runner's results.
        if self.nextest.is_running() {
            return self.nextest.line(text, total);
        }
        if self.cargo.is_replaying() {
            return self.cargo.line(indent, text, total);
        }
        if self.pytest.is_replaying() {
            return self.pytest.line(line, total);
        }
        if self.tap.takes_as_diagnostic(indent, text) {
            return;
        }

        self.bun.line(indent, text, total);
        self.cargo.line(indent, text, total);
        self.go.line(line, text, total);
        self.gradle.line(indent, text, total);
        self.jest.line(indent, text, total);
        self.maven.line(line, total);
        self.mocha.line(indent, text, total);
        self.nextest.line(text, total);
        self.node.line(indent, text, total);
        self.pytest.line(line, total);
        self.tap.line(indent, text, total);
        self.unittest.line(line, total);
        self.vitest.line(text, total);
    }

    pub fn finish(mut self) -> Option<Tally> {
        self.bun.finish(&mut self.total);
        self.cargo.finish(&mut self.total);
        self.jest.finish(&mut self.total);
        self.maven.finish(&mut self.total);
        self.nextest.finish(&mut self.total);
        self.unittest.finish(&mut self.total);
        self.vitest.finish(&mut self.total);
        self.go.finish(&mut self.total);
        self.node.finish(&mut self.total);
        self.pytest.finish(&mut self.total);
        // Last, because a doubtful piece of TAP counts only when no other runner spoke.
        self.tap.finish(&mut self.total);
        self.total.into_tally()
    }
}
