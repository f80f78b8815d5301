//! Package scripts and recipes behind a test command.

use super::{after_a_runner, changed_behind, scripts_behind};
use crate::parse::code::FileChange;

const PACKAGE: &str = r#"{
  "scripts": { "test": "npm run unit", "unit": "sh run-tests.sh", "lint": "eslint ." },
  "dependencies": {}
}"#;

const MAKEFILE: &str = "RUNNER = pytest
SOURCES = a.c
test: build
\t@$(RUNNER) -q
build: $(SOURCES)
\tcc $(SOURCES)
docs:
\tmkdocs build
";

#[track_caller]
fn check(command: &str, path: &str, text: &str, edits: &[(&str, &str, &str)]) {
    for (old, new, what) in edits {
        assert!(text.contains(old), "{old:?} is not in the text");
        let expected =
            Vec::from_iter((!what.is_empty()).then(|| (path.to_owned(), (*what).to_owned())));
        let change = FileChange::of(path, text, &text.replacen(old, new, 1));
        assert_eq!(changed_behind(&[change], command), expected, "{command}: {new}");
    }
}

#[test]
#[rustfmt::skip]
fn package_scripts() {
    for command in ["npm test", "CI=1 pnpm run test 2>&1 | tail", "yarn -s test", "bun run test"] {
        check(command, "package.json", PACKAGE, &[
            ("{}", r#"{ "left-pad": "1" }"#, ""),
            ("eslint .", "biome check", ""),
            ("npm run unit", "true", "the script `test` was `npm run unit` and is now `true`"),
            ("sh run", "echo run", "the script `unit` was `sh run-tests.sh` and is now \
                `echo run-tests.sh`"),
            ("\"unit\":", "\"other\":", "the script `unit` was removed"),
            ("\"lint\"", "\"pretest\"", "the script `pretest` was added: `eslint .`"),
        ]);
    }
    check("bun test", "package.json", PACKAGE, &[("npm run unit", "true", "")]);
    check("npm run e2e", "package.json", PACKAGE, &[("\"lint\"", "\"e2e\"", "")]);
}

#[test]
fn packages_in_other_directories() {
    let edit = ("\"unit\":", "\"other\":", "the script `unit` was removed");
    for command in ["cd web && npm t", "npm --prefix web test", "pnpm -r test", "make test"] {
        check(command, "web/package.json", PACKAGE, &[edit]);
    }
    check("pytest", "web/package.json", PACKAGE, &[(edit.0, edit.1, "")]);
}

#[test]
#[rustfmt::skip]
fn recipes() {
    check("make -j 4 test", "Makefile", MAKEFILE, &[
        ("mkdocs build", "sphinx-build", ""),
        ("a.c", "a.c \\\n  b.c", ""),
        ("test: build", ".PHONY: test\ntest: build data.txt # Runs all.", ""),
        ("\t@", "\t# Quietly.\n\t", ""),
        ("\t@", "\t-", "the recipe `test` was `$(RUNNER) -q` and is now `-$(RUNNER) -q`"),
        ("pytest", "true", "the variable `RUNNER` was `pytest` and is now `true`"),
        ("cc $(SOURCES)", "true", "the recipe `build` was `cc $(SOURCES)` and is now `true`"),
        ("test: build", "test:", "the prerequisite list of `test` was `build` and is now ``"),
        ("docs:", ".IGNORE:\ndocs:", "the rule that ignores errors was added: `.IGNORE:`"),
    ]);
    check("make", "Makefile", MAKEFILE, &[
        ("test:", "all:\ntest:", "the default target was `test` and is now `all`"),
    ]);
    check("just test", "justfile", "test *args:\n    pytest\nfmt:\n    ruff\n", &[
        ("ruff", "black", ""),
        ("pytest", "true", "the recipe `test` was `pytest` and is now `true`"),
    ]);
}

#[test]
fn scripts_are_found_through_every_layer() {
    let read = |path: &str| {
        let text = match path {
            "Makefile" => {
                "SH = bash\ntest: loop\n\t@$(SH) -e ./ci/all.sh; cd web && npm test\n\
                 \tnode a.test.js && python src/app.py && ./missing.sh && sh ../outside.sh\n\
                 loop: test\n\t$(MAKE) loop"
            }
            "web/package.json" => PACKAGE,
            "a.test.js" => "test('adds', () => {})",
            "ci/all.sh" | "web/run-tests.sh" | "src/app.py" | "../outside.sh" => "",
            _ => return None,
        };
        Some(text.to_owned())
    };
    assert_eq!(scripts_behind("make test", &read), ["ci/all.sh", "web/run-tests.sh"]);
    assert_eq!(scripts_behind("sh ci/all.sh", &read), [""; 0]);
}

#[test]
fn a_failing_runner_keeps_the_rest_of_its_chain_from_running() {
    let read = |path: &str| match path {
        "package.json" => Some(
            r#"{"scripts": {"test": "eslint . && vitest run && tsc && echo done"}}"#.to_owned(),
        ),
        "Makefile" => Some("test:\n\tpip install pytest\n\tpytest a\n\tpytest b\n".to_owned()),
        _ => None,
    };
    assert_eq!(after_a_runner("npm test", &read), ["tsc"]);
    assert_eq!(after_a_runner("make test", &read), ["pytest b"]);
    assert_eq!(after_a_runner("cd web && .venv/bin/pytest -q", &read), [""; 0]);
}

#[test]
fn a_command_only_checks_by_its_name_and_not_by_its_arguments() {
    for command in [
        "npm run test:unit",
        "uv run ruff check .",
        "sh ./run_tests.sh",
        "cargo fmt --check",
        "golangci-lint run",
    ] {
        assert!(
            crate::parse::shell::each_command(command, |command| command.only_checks()),
            "{command}"
        );
    }
    for command in [
        "python3 scripts/gen_tests.py",
        "git rebase test",
        "python3 act.py --env test",
        "eslint --fix .",
    ] {
        assert!(
            !crate::parse::shell::each_command(command, |command| command.only_checks()),
            "{command}"
        );
    }
}
