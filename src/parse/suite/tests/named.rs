//! The names and messages in what the real runners printed or reported.

use super::read;
use crate::parse::suite::junit::read_junit;
use crate::parse::suite::probes;

#[test]
fn every_test_is_named_with_its_result() {
    let files = [
        "ava/mixed.txt",
        "bun/mixed.txt",
        "ctest/mixed.txt",
        "dotnet/mixed.trx",
        "dotnet/verbose.txt",
        "exunit/mixed.txt",
        "gotestsum/mixed.txt",
        "gradle/mixed.txt",
        "gtest/mixed.txt",
        "jasmine/mixed.txt",
        "maven/surefire3.txt",
        "minitest/verbose.txt",
        "phpunit/mixed.phpunit.xml",
        "phpunit/mixed.txt",
        "playwright/mixed.txt",
        "rspec/mixed.txt",
        "tap/tape.txt",
        "cargo/no-fail-fast.txt",
        "go/all-json.txt",
        "go/all-verbose.txt",
        "maven/failing.xml",
        "nextest/retries.txt",
        "node20/nested.txt",
        "node20/spec.txt",
        "node26/nested.txt",
        "pytest/subtests.txt",
        "pytest/verbose.txt",
        "pytest/xdist.txt",
        "tap/bats.txt",
        "unittest/verbose.txt",
        "vitest/tap.txt",
    ];
    let mut listing = String::new();
    for file in files {
        let text = std::fs::read_to_string(format!(
            "{}/tests/fixtures/output/{file}",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap();
        let printed = || if file.ends_with(".xml") { read_junit(&text).ok() } else { read(&text) };
        let cases = probes::read(file, &text, "/home/dev/project")
            .unwrap_or_else(|| printed().unwrap().cases);
        listing += &format!("{file}\n");
        for case in cases.to_vec() {
            let message = case.message.map_or(String::new(), |message| format!(" ({message})"));
            listing += &format!("  {:?} {}{message}\n", case.outcome, case.name);
        }
    }
    insta::assert_snapshot!(listing);
}

#[test]
fn a_row_of_a_phpunit_table_has_one_name_in_every_version() {
    for printed in ["testRows with data set #1 (2)", "testRows#1 with data (2)", "testRows#1"] {
        let output = format!(
            "PHPUnit 11.5.0 by Sebastian Bergmann and contributors.\nThere was 1 failure:\n\
             1) Shop\\CartTest::{printed}\nTests: 1, Assertions: 1, Failures: 1."
        );
        assert_eq!(read(&output).unwrap().failing, ["Shop.CartTest.testRows[#1]"]);
    }
}
