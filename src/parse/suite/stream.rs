//! Hands each line of one stream to the readers of all runner families.

use super::tally::{Tally, Total};
use super::{
    ava, bun, cargo, coverage, ctest, dotnet, exunit, go, gotestsum, gradle, gtest, jasmine, jest,
    maven, minitest, mocha, nextest, node, phpunit, playwright, pytest, rspec, tap, unittest,
    vitest,
};

#[derive(Default)]
pub struct Stream {
    total: Total,
    /// Apart from the rest, since gotestsum's summary may have to replace it.
    of_go: Total,
    ava: ava::Ava,
    bun: bun::Bun,
    cargo: cargo::Cargo,
    ctest: ctest::Ctest,
    dotnet: dotnet::Dotnet,
    exunit: exunit::Exunit,
    go: go::Go,
    gotestsum: gotestsum::Gotestsum,
    gradle: gradle::Gradle,
    gtest: gtest::Gtest,
    jasmine: jasmine::Jasmine,
    jest: jest::Jest,
    maven: maven::Maven,
    minitest: minitest::Minitest,
    mocha: mocha::Mocha,
    nextest: nextest::Nextest,
    node: node::Spec,
    phpunit: phpunit::Phpunit,
    playwright: playwright::Playwright,
    pytest: pytest::Pytest,
    rspec: rspec::Rspec,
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
        if let Some(runner) = text
            .strip_prefix("agnt: ")
            .and_then(|rest| rest.strip_suffix(" did not run to its end"))
        {
            // A probe says this of a runner whose own output would not show it.
            return total.add_unfinished(runner);
        }

        // These runners replay what a test printed, which may look like any runner's results.
        if self.ctest.is_running() {
            return self.ctest.line(text, total);
        }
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

        self.ava.line(indent, text, total);
        self.bun.line(indent, text, total);
        self.cargo.line(indent, text, total);
        self.ctest.line(text, total);
        self.dotnet.line(indent, text, total);
        self.exunit.line(indent, text, total);
        if !self.gotestsum.takes(line, &mut self.of_go, total) {
            self.go.line(line, text, &mut self.of_go);
        }
        self.gradle.line(indent, text, total);
        self.gtest.line(text, total);
        self.jasmine.line(indent, text, total);
        self.jest.line(indent, text, total);
        self.maven.line(line, total);
        self.minitest.line(text, total);
        self.mocha.line(indent, text, total);
        self.nextest.line(text, total);
        self.node.line(indent, text, total);
        self.phpunit.line(line, total);
        self.playwright.line(indent, text, total);
        self.pytest.line(line, total);
        self.rspec.line(indent, text, total);
        self.tap.line(indent, text, total);
        self.unittest.line(line, total);
        self.vitest.line(text, total);
    }

    pub fn finish(mut self) -> Option<Tally> {
        self.go.finish(&mut self.of_go);
        if let Some(of_go) = self.of_go.into_tally() {
            self.total.seen().add(of_go);
        }
        self.bun.finish(&mut self.total);
        self.cargo.finish(&mut self.total);
        self.ctest.finish(&mut self.total);
        self.gtest.finish(&mut self.total);
        self.jest.finish(&mut self.total);
        self.maven.finish(&mut self.total);
        self.minitest.finish(&mut self.total);
        self.nextest.finish(&mut self.total);
        self.node.finish(&mut self.total);
        self.phpunit.finish(&mut self.total);
        self.playwright.finish(&mut self.total);
        self.pytest.finish(&mut self.total);
        self.unittest.finish(&mut self.total);
        self.vitest.finish(&mut self.total);
        // Last, because a doubtful piece of TAP counts only when no other runner spoke.
        self.tap.finish(&mut self.total);
        self.total.into_tally()
    }
}
