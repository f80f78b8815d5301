//! Configuration that leaves tests out, and configuration that does not.

use super::{check, check_edits};

#[test]
#[rustfmt::skip]
fn pytest() {
    let text = "[tool.pytest.ini_options]\naddopts = \"-q -m 'not slow'\"\ntestpaths = [\"tests\"]";
    check_edits("pyproject.toml", text, &[
        ("-q", "--cov=src --color=yes --maxfail=1 --ignore=build", ""),
        ("\"-q -m 'not slow'\"", "[\n  \"-m\",\n  \"not slow\",\n]", ""),
        ("\"tests\"", "\"./tests/\", \"docs\"", ""),
        ("testpaths", "# addopts = \"-k a\"\ntestpaths", ""),
        ("-q", "-k 'not adds'", "deselected 2: addopts -k not adds"),
        ("-q", "--deselect=a.py::b", "deselected 2: addopts --deselect a.py::b"),
        ("-q", "--co", "deselected 2: addopts --co"),
        ("not slow", "fast", "deselected 2: addopts -m fast"),
        ("\"tests\"", "\"tests/unit\"", "deselected 3: testpaths no longer has tests"),
    ]);
    check_edits("pytest.ini", "[pytest]\naddopts =\n    -q\n[other]", &[
        ("addopts", "testpaths = tests\naddopts", ""),
        ("addopts", "python_files = test_*.py\naddopts", ""),
        ("addopts", "testpaths = tests/a\naddopts", "deselected 2: testpaths is only tests/a"),
        ("-q", "-q\n    --ignore tests/a.py", "deselected 2: addopts --ignore tests/a.py"),
    ]);
    check_edits("conftest.py", "import os", &[
        ("import os", "collect_ignore = ['a.py']", "deselected 1: collect_ignore a.py"),
        ("import os", "def pytest_ignore_collect(): ...", "deselected 1: pytest_ignore_collect"),
    ]);
}

#[test]
fn settings_may_move_and_follow_the_tests() {
    let ini = "[pytest]\naddopts = -m \"not slow\"\ntestpaths = test";
    let toml = "addopts = \"-m 'not slow'\"\ntestpaths = ['test']";
    check(&[("pytest.ini", ini, ""), ("pyproject.toml", "[a]", toml)], &[]);
    let (renamed, test) = (ini.replace("= test", "= tests"), "def test_a(): pass");
    let rows = [("pytest.ini", ini, &*renamed), ("test/test_a.py", test, ""), ("tests/test_a.py", "", test)];
    check(&rows, &[]);
}

#[test]
#[rustfmt::skip]
fn javascript_runners() {
    check_edits("package.json", r#"{"jest": {"testMatch": ["**/*.test.js"], "a": 1}}"#, &[
        ("test.js", "test.{js,ts}", ""),
        (r#""a": 1"#, r#""testPathIgnorePatterns": ["/node_modules/", "<rootDir>/dist"]"#, ""),
        (r#""a": 1"#, r#""testPathIgnorePatterns": ["a"]"#, "deselected 1: testPathIgnorePatterns a"),
        ("*.test", "a.test", "deselected 1: testMatch no longer has **/*.test.js"),
    ]);
    check_edits("vitest.config.ts", "export default { test: { a: 1 } }", &[
        ("a: 1", "coverage: { exclude: ['src/main.ts'] }", ""),
        ("a: 1", "include: ['src/**/*.test.ts']", ""),
        ("a: 1", "include: ['test/**/*.test.ts']", ""),
        ("a: 1", "exclude: [...configDefaults.exclude]", ""),
        ("a: 1", "exclude: [...configDefaults.exclude, 'a.ts']", "deselected 1: exclude a.ts"),
    ]);
    check_edits(".mocharc.yml", "exit: true", &[
        ("exit: true", "ignore:\n  - test/a.js\nexit: true", "deselected 1: ignore test/a.js"),
    ]);
}

#[test]
#[rustfmt::skip]
fn build_tools() {
    check_edits("Cargo.toml", "[package]\n[lib]\n", &[
        ("[lib]", "[[bench]]\nharness = false", ""),
        ("[lib]", "[lib]\ntest = false", "deselected 3: test = false in [lib]"),
        ("[lib]", "autotests = false", "deselected 2: autotests = false in [package]"),
    ]);
    check(&[("fuzz/Cargo.toml", "", "[[bin]]\ntest = false")], &[]);
    check_edits("pom.xml", "<a></a>", &[
        ("<a>", "<a><!-- <skipTests>true</skipTests> -->", ""),
        ("<a>", "<a><skipTests>true</skipTests>", "deselected 1: <skipTests>true"),
    ]);
    check_edits("build.gradle", "test { a() }", &[
        ("test", "dependencies { exclude group: 'a' }\ntest", ""),
        ("a()", "enabled = false", "deselected 1: enabled = false"),
    ]);
}
