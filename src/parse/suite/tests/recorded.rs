//! What the real runners printed, read as a whole. Rows give the counts, then the failed tests.

use super::{describe, read};
use crate::parse::suite::junit::read_junit;

/// Checks each row's fixture, and reports all the rows that differ at once.
macro_rules! recorded {
    ($($file:literal => $expected:literal,)+) => {
        check(&[$((
            $file,
            include_str!(concat!("../../../../tests/fixtures/output/", $file)),
            $expected,
        )),+])
    };
}

#[track_caller]
fn check(rows: &[(&str, &str, &str)]) {
    let wrong = rows.iter().filter_map(|(file, text, expected)| {
        let actual = match file.ends_with(".xml") {
            true => describe(read_junit(text).ok()),
            false => describe(read(text)),
        };
        (actual != *expected).then(|| format!("{file}: {actual}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn bun() {
    recorded! {
        "bun/colour.txt" => "1 passed, 1 failed: cart > subtracts",
        "bun/empty-file.txt" => "no tests",
        "bun/filtered-to-nothing.txt" => "1 deselected",
        "bun/filtered.txt" => "1 passed, 1 deselected",
        "bun/mixed.txt" => "1 passed, 1 failed, 2 skipped: cart > subtracts",
        "bun/no-files.txt" => "no tests",
        "bun/passing.txt" => "1 passed",
        "bun/syntax-error.txt" => "1 passed, 1 broken",
    }
}

#[test]
fn cargo() {
    recorded! {
        "cargo/abort.txt" => "1 broken, [Cargo stopped for lack of `--no-fail-fast`]",
        "cargo/compile-error.txt" => "1 broken",
        "cargo/failing.txt" => "1 passed, 1 failed, 1 skipped, [Cargo stopped for lack of `--no-fail-fast`]: \
            tests::subtracts",
        "cargo/filtered.txt" => "1 deselected",
        "cargo/ignored.txt" => "1 skipped",
        "cargo/no-fail-fast.txt" => "2 passed, 2 failed, 1 skipped: \
            tests::subtracts; \
            src/lib.rs - f (line 1)",
        "cargo/no-run.txt" => "no tests",
        "cargo/no-tests.txt" => "no tests",
        "cargo/passing.txt" => "1 passed",
        "cargo/quiet.txt" => "1 passed, 1 failed, 1 skipped, [Cargo stopped for lack of `--no-fail-fast`]: \
            tests::subtracts",
    }
}

#[test]
fn go() {
    recorded! {
        "go/all-json.txt" => "3 passed, 1 failed, 2 skipped, 2 broken: TestTable/two",
        "go/all-verbose.txt" => "3 passed, 1 failed, 2 skipped, 2 broken: TestTable/two",
        "go/all.txt" => "3 passed, 1 failed, 2 broken, hides skips: TestTable/two",
        "go/build-failed.txt" => "1 broken",
        "go/cached.txt" => "1 passed, hides skips",
        "go/cover.txt" => "1 passed, hides skips",
        "go/failing.txt" => "1 failed: TestTable/two",
        "go/filtered.txt" => "no tests",
        "go/no-packages.txt" => "no tests",
        "go/no-test-files.txt" => "no tests",
        "go/passing.txt" => "1 passed, hides skips",
        "go/skipped-json.txt" => "2 skipped",
        "go/skipped-verbose.txt" => "2 skipped",
        "go/skipped.txt" => "1 passed, hides skips",
    }
}

#[test]
fn jest() {
    recorded! {
        "jest/colour.txt" => "1 passed, 1 failed: cart › subtracts",
        "jest/empty-file.txt" => "1 broken",
        "jest/failing.txt" => "1 passed, 1 failed: cart › subtracts",
        "jest/no-files.txt" => "no tests",
        "jest/only.txt" => "1 passed, 1 skipped",
        "jest/pass-with-no-tests.txt" => "no tests",
        "jest/passing.txt" => "1 passed",
        "jest/skipped.txt" => "1 skipped",
        "jest/syntax-error.txt" => "1 passed, 1 broken",
        "jest/todo.txt" => "1 skipped",
    }
}

#[test]
fn maven() {
    recorded! {
        "maven/compile-error.txt" => "1 broken",
        "maven/exit.txt" => "1 broken, [Surefire did not run to its end]",
        "maven/failing.txt" => "1 passed, 2 failed, 1 skipped: \
            PriceTest.raises; \
            PriceTest.rounds",
        "maven/no-tests.txt" => "no tests",
        "maven/passing.txt" => "1 passed",
        "maven/skip-tests.txt" => "no tests",
        "maven/surefire3.txt" => "2 passed, 2 failed, 1 skipped: shop.CartTest.subtracts; \
            shop.CartTest.rounds(int)[2]",
    }
}

#[test]
fn junit_reports() {
    recorded! {
        "maven/failing.xml" => "2 failed, 1 skipped: PriceTest.raises; PriceTest.rounds",
        "nextest/failing.xml" => "2 passed, 1 failed: cart.tests::subtracts",
        "node20/mixed.xml" => "1 passed, 1 failed, 1 skipped, 1 broken: test.subtracts",
        "node26/mixed.xml" => "1 passed, 1 failed, 1 skipped, 1 broken: cart.subtracts",
        "pytest/import-error.xml" => "1 broken",
        "pytest/mixed.xml" => "3 passed, 2 failed, 2 skipped: \
            test_mixed.test_text[a - b]; \
            test_mixed.TestCart.test_total",
        "vitest/mixed.xml" => "1 passed, 1 failed, 2 skipped, 1 broken: \
            fail.test.js.cart > subtracts",
    }
}

#[test]
fn mocha() {
    recorded! {
        "mocha/empty-file.txt" => "no tests",
        "mocha/mixed.txt" => "1 passed, 1 failed, 1 skipped: cart subtracts",
        "mocha/no-files.txt" => "no tests",
        "mocha/passing.txt" => "1 passed",
        "mocha/syntax-error.txt" => "1 broken",
        "mocha/tap.txt" => "1 passed, 1 failed, 1 skipped: cart subtracts",
    }
}

#[test]
fn nextest() {
    recorded! {
        "nextest/abort.txt" => "1 failed: cart aborts",
        "nextest/colour.txt" => "2 passed, 1 failed, 1 skipped: cart tests::subtracts",
        "nextest/compile-error.txt" => "1 broken",
        "nextest/failing.txt" => "2 passed, 1 failed, 1 skipped: cart tests::subtracts",
        "nextest/no-capture.txt" => "1 passed",
        "nextest/no-tests.txt" => "no tests",
        "nextest/passing.txt" => "1 passed",
        "nextest/retries.txt" => "2 passed, 1 failed, 1 skipped: cart tests::subtracts",
    }
}

#[test]
fn node20() {
    recorded! {
        "node20/empty-file.txt" => "no tests",
        "node20/empty-glob.txt" => "no tests",
        "node20/failing.txt" => "1 passed, 1 failed: subtracts",
        "node20/filtered.txt" => "1 skipped",
        "node20/missing-file.txt" => "no tests",
        "node20/nested.txt" => "1 passed, 2 failed, 1 skipped: inner; hangs",
        "node20/no-files.txt" => "no tests",
        "node20/passing.txt" => "1 passed",
        "node20/skipped.txt" => "2 skipped",
        "node20/spec.txt" => "1 passed, 1 failed, 1 broken: subtracts",
        "node20/syntax-error.txt" => "1 passed, 1 broken",
    }
}

#[test]
fn node26() {
    recorded! {
        "node26/empty-file.txt" => "no tests",
        "node26/empty-glob.txt" => "no tests",
        "node26/failing.txt" => "1 passed, 1 failed: subtracts",
        "node26/filtered.txt" => "no tests",
        "node26/missing-file.txt" => "no tests",
        "node26/nested.txt" => "1 passed, 2 failed, 1 skipped: inner; hangs",
        "node26/no-files.txt" => "no tests",
        "node26/passing.txt" => "1 passed",
        "node26/skipped.txt" => "2 skipped",
        "node26/syntax-error.txt" => "1 passed, 1 broken",
        "node26/tap.txt" => "1 passed, 1 failed, 1 broken: subtracts",
    }
}

#[test]
fn pytest() {
    recorded! {
        "pytest/collect-only.txt" => "no tests",
        "pytest/colour.txt" => "1 passed, 1 failed: test_fail.py::test_subtracts",
        "pytest/conftest-error.txt" => "1 broken",
        "pytest/deselected.txt" => "1 deselected",
        "pytest/failing.txt" => "1 passed, 1 failed: test_fail.py::test_subtracts",
        "pytest/fixture-error.txt" => "1 passed, 1 failed: test_fixture.py::test_db",
        "pytest/import-error.txt" => "1 broken, \
            [pytest did not run every test (Interrupted: 1 error during collection)]",
        "pytest/missing-path.txt" => "no tests",
        "pytest/module-skipped.txt" => "1 skipped",
        "pytest/no-tests.txt" => "no tests",
        "pytest/passing.txt" => "1 passed",
        "pytest/quiet.txt" => "3 passed, 2 failed, 2 skipped: \
            test_mixed.py::test_text[a - b]; \
            test_mixed.py::TestCart::test_total",
        "pytest/skipped.txt" => "1 skipped",
        "pytest/subtests.txt" => "1 failed: test_subtests.py::test_each",
        "pytest/verbose.txt" => "3 passed, 2 failed, 2 skipped: \
            test_mixed.py::test_text[a - b]; \
            test_mixed.py::TestCart::test_total",
        "pytest/very-quiet-failing.txt" => "1 passed, 1 failed: test_fail.py::test_subtracts",
        "pytest/very-quiet.txt" => "1 passed",
        "pytest/xdist.txt" => "3 passed, 2 failed, 2 skipped: \
            test_mixed.py::test_text[a - b]; \
            test_mixed.py::TestCart::test_total",
        "pytest/xfailed.txt" => "1 skipped",
    }
}

#[test]
fn tap() {
    recorded! {
        "tap/bail-out.txt" => "2 passed, 1 skipped, 1 broken",
        "tap/bats.txt" => "1 passed, 1 failed, 1 skipped: subtracts",
        "tap/tape.txt" => "1 passed, 1 failed: subtracts",
    }
}

#[test]
fn unittest() {
    recorded! {
        "unittest/class-setup-error.txt" => "1 passed, 1 broken",
        "unittest/import-error.txt" => "1 passed, 1 broken",
        "unittest/mixed.txt" => "1 passed, 3 failed, 2 skipped: \
            test_mixed.Cart.test_raises; \
            test_mixed.Cart.test_each; \
            test_mixed.Cart.test_fails",
        "unittest/no-tests.txt" => "no tests",
        "unittest/passing.txt" => "1 passed",
        "unittest/verbose.txt" => "1 passed, 3 failed, 2 skipped: \
            test_mixed.Cart.test_raises; \
            test_mixed.Cart.test_each; \
            test_mixed.Cart.test_fails",
    }
}

#[test]
fn vitest() {
    recorded! {
        "vitest/colour.txt" => "1 passed, 1 failed: fail.test.js > cart > subtracts",
        "vitest/empty-file.txt" => "1 broken",
        "vitest/failing.txt" => "1 passed, 1 failed: fail.test.js > cart > subtracts",
        "vitest/no-files.txt" => "no tests",
        "vitest/only.txt" => "1 passed, 1 skipped",
        "vitest/pass-with-no-tests.txt" => "no tests",
        "vitest/passing.txt" => "1 passed",
        "vitest/skipped.txt" => "1 skipped",
        "vitest/syntax-error.txt" => "1 passed, 1 broken",
        "vitest/tap.txt" => "1 passed, 1 failed: subtracts",
        "vitest/todo.txt" => "1 skipped",
        "vitest/verbose.txt" => "1 passed, 1 failed: fail.test.js > cart > subtracts",
    }
}

#[test]
fn ava() {
    recorded! {
        "ava/load-error.txt" => "1 passed, 1 broken",
        "ava/mixed.txt" => "2 passed, 2 failed, 3 skipped: cart › subtracts; cart › raises",
        "ava/no-tests.txt" => "no tests",
        "ava/passing.txt" => "1 passed",
        "ava/stopped.txt" => "1 passed, 1 failed, 2 skipped, [AVA stopped before its last test]: subtracts",
    }
}

#[test]
fn ctest() {
    recorded! {
        "ctest/mixed.txt" => "1 passed, 2 failed, 2 skipped, 1 broken: subtracts; crashes badly",
        "ctest/no-tests.txt" => "no tests",
        "ctest/passing.txt" => "1 passed",
        "ctest/stopped.txt" => "1 passed, 1 failed, [CTest stopped before its last test]: subtracts",
        "ctest/verbose.txt" => "1 passed",
    }
}

#[test]
fn dotnet() {
    recorded! {
        "dotnet/compile-error.txt" => "1 broken",
        "dotnet/exit.txt" => "1 broken, [dotnet test did not run to its end]",
        "dotnet/mixed.txt" => "1 passed, 1 failed, 1 skipped: Shop.CartTests.Subtracts",
        "dotnet/no-tests.txt" => "no tests",
        "dotnet/passing.txt" => "1 passed",
        "dotnet/platform.txt" => "1 passed, 1 failed, 1 skipped: Subtracts",
        "dotnet/verbose.txt" => "1 passed, 1 failed, 1 skipped: Shop.CartTests.Subtracts",
    }
}

#[test]
fn exunit() {
    recorded! {
        "exunit/excluded.txt" => "1 passed, 3 deselected",
        "exunit/load-error.txt" => "1 broken",
        "exunit/mixed.txt" => "2 passed, 1 failed, 1 skipped: when empty subtracts",
        "exunit/no-tests.txt" => "no tests",
        "exunit/passing.txt" => "1 passed, 3 deselected",
        "exunit/result.txt" => "2 passed, 1 failed, 7 deselected: subtracts",
        "exunit/setup-error.txt" => "1 broken",
        "exunit/stopped.txt" => "2 passed, 1 failed, 1 skipped, [ExUnit stopped before its last test]: when empty \
            subtracts",
    }
}

#[test]
fn gotestsum() {
    recorded! {
        "gotestsum/build-failed.txt" => "1 broken",
        "gotestsum/mixed.txt" => "2 passed, 1 failed, 1 skipped: TestTable/two",
        "gotestsum/no-tests.txt" => "no tests",
        "gotestsum/passing.txt" => "1 passed",
        "gotestsum/quiet.txt" => "2 passed, 1 failed, 1 skipped: TestTable/two",
        "gotestsum/verbose.txt" => "2 passed, 1 failed, 1 skipped: TestTable/two",
    }
}

#[test]
fn gradle() {
    recorded! {
        "gradle/compile-error.txt" => "1 broken",
        "gradle/mixed.txt" => "1 passed, 2 failed, 1 skipped: CartTest.subtracts; CartTest.Empty > costs nothing",
        "gradle/no-tests.txt" => "no tests",
        "gradle/passing.txt" => "unknown",
        "gradle/up-to-date.txt" => "no tests",
    }
}

#[test]
fn gtest() {
    recorded! {
        "gtest/brief.txt" => "2 passed, 2 failed, 3 skipped: Cart.Subtracts; Small/Rows.IsOne/1",
        "gtest/exit.txt" => "1 broken, [GoogleTest did not run to its end]",
        "gtest/mixed.txt" => "2 passed, 2 failed, 3 skipped: Cart.Subtracts; Small/Rows.IsOne/1",
        "gtest/no-tests.txt" => "no tests",
        "gtest/passing.txt" => "1 passed",
        "gtest/stopped.txt" => "1 passed, 1 failed, 5 skipped: Cart.Subtracts",
    }
}

#[test]
fn jasmine() {
    recorded! {
        "jasmine/hook.txt" => "1 passed, 1 broken",
        "jasmine/load-error.txt" => "unknown",
        "jasmine/mixed.txt" => "1 passed, 1 failed, 1 skipped: cart subtracts",
        "jasmine/no-tests.txt" => "no tests",
        "jasmine/passing.txt" => "1 passed",
        "jasmine/stopped.txt" => "1 passed, 1 failed: cart subtracts",
    }
}

#[test]
fn minitest() {
    recorded! {
        "minitest/load-error.txt" => "1 broken",
        "minitest/mixed.txt" => "1 passed, 3 failed, 1 skipped: Tax > rounds up; CartTest.test_subtracts; \
            CartTest.test_raises",
        "minitest/no-tests.txt" => "no tests",
        "minitest/passing.txt" => "1 passed",
        "minitest/verbose.txt" => "1 passed, 3 failed, 1 skipped: Tax > rounds up; CartTest.test_subtracts; \
            CartTest.test_raises",
    }
}

#[test]
fn phpunit() {
    recorded! {
        "phpunit/load-error.txt" => "1 broken",
        "phpunit/mixed.txt" => "3 passed, 4 failed, 1 skipped: Shop.CartTest.testRaises; \
            Shop.CartTest.testSubtracts; Shop.CartTest.testRows[#1]; Shop.CartTest.testRows[three]",
        "phpunit/no-tests.txt" => "no tests",
        "phpunit/passing.txt" => "1 passed",
        "phpunit/skipped.txt" => "1 skipped",
        "phpunit/stopped.txt" => "1 passed, 1 failed, [PHPUnit stopped before its last test]: \
            Shop.CartTest.testSubtracts",
    }
}

#[test]
fn playwright() {
    recorded! {
        "playwright/load-error.txt" => "unknown",
        "playwright/mixed.txt" => "2 passed, 1 failed, 1 skipped: tests/cart.spec.js > [api] > cart > subtracts",
        "playwright/no-tests.txt" => "no tests",
        "playwright/passing.txt" => "1 passed",
        "playwright/stopped.txt" => "1 passed, 1 failed, [Playwright did not run every test], [Playwright had an \
            error that belongs to no test]: tests/cart.spec.js > [api] > cart > subtracts",
    }
}

#[test]
fn rspec() {
    recorded! {
        "rspec/load-error.txt" => "1 broken",
        "rspec/mixed.txt" => "2 passed, 1 failed, 1 skipped: Cart when empty subtracts",
        "rspec/no-tests.txt" => "no tests",
        "rspec/passing.txt" => "1 passed",
        "rspec/skipped.txt" => "1 skipped",
    }
}

#[test]
fn reasons_to_fail_beside_failed_tests() {
    recorded! {
        "bun/bail.txt" => "1 failed, [Bun stopped before its last test]: cart > subtracts",
        "go/panic.txt" => "2 failed, [a Go package panicked or exited before its last test]: TestAdds; TestPanics",
        "jest/bail.txt" => "1 passed, 1 failed, 1 skipped, [Jest stopped before its last file]: cart › subtracts",
        "jest/coverage.txt" => "1 passed, 1 failed, 1 skipped, [coverage is below the threshold]: cart › subtracts",
        "jest/exit.txt" => "1 broken, [Jest did not run to its end]",
        "mocha/hook.txt" => "1 failed, [a hook failed, so Mocha left out the tests after it]: \
            cart \"before all\" hook for \"adds\"",
        "nextest/stopped.txt" => "1 failed, 1 skipped, [nextest stopped before its last test]: cart subtracts",
        "pytest/coverage.txt" => "1 passed, 1 failed, 1 deselected, [coverage is below the threshold]: \
            test_calc.py::Add::test_a",
        "pytest/exit.txt" => "1 broken, [pytest did not run to its end]",
        "pytest/stopped.txt" => "1 passed, 1 failed, [pytest did not run every test (stopping after 1 failures)]: \
            test_a.py::test_subtracts",
        "vitest/bail.txt" => "1 failed, 1 skipped, [Vitest stopped before its last test]: a.test.js > cart > subtracts",
        "vitest/coverage.txt" => "1 passed, [coverage is below the threshold]",
        "vitest/unhandled.txt" => "1 passed, [Vitest caught an error that belongs to no test]",
    }
}

#[test]
fn several_runners_in_one_output() {
    recorded! {
        "workspace/if-present.txt" => "unknown",
        "workspace/make.txt" => "4 passed, 3 failed, 1 skipped: \
            test_fail.py::test_subtracts; \
            cart › subtracts; \
            subtracts",
        "workspace/npm.txt" => "3 passed, 2 failed: cart › subtracts; subtracts",
        "workspace/pnpm.txt" => "3 passed, 2 failed: cart › subtracts; subtracts",
        "workspace/turbo.txt" => "3 passed, 2 failed: cart › subtracts; subtracts",
    }
}
