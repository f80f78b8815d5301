//! `agnt init`: what it finds, and what it makes of trying that.

use insta::assert_snapshot;

use crate::sandbox::{Sandbox, assert_says};

#[test]
fn init_says_what_it_found_and_never_overwrites() {
    let sandbox = Sandbox::repository();
    let none = sandbox.agnt(&["init"]).shown();
    let before = sandbox.read(".agnt/workflow.json");
    let again = sandbox.agnt(&["init", "--test", "pytest"]).shown();
    assert_eq!(sandbox.read(".agnt/workflow.json"), before);
    sandbox.write("package.json", r#"{"scripts": {"test": "jest", "lint": "eslint ."}}"#);
    sandbox.program("npm", "exit 1");
    let forced = sandbox.agnt(&["init", "--force"]).shown();
    let slip = sandbox.agnt(&["init", "--force", "--template", "featrue"]).shown();
    let no_op = sandbox.agnt(&["init", "--force", "--test", "true"]).shown();
    assert_snapshot!(
        [
            none,
            again,
            forced,
            slip,
            no_op,
            sandbox.read(".agnt/workflow.json"),
            sandbox.agnt(&["validate"]).shown()
        ]
        .join("\n\n")
    );
    assert_eq!(sandbox.read(".agnt/runs/replaced-workflow.json"), before);
    assert_says!(sandbox.read(".agnt/workflow.schema.json"), "on_complete");
    assert_eq!(
        sandbox.sh("git status --porcelain -uall .agnt"),
        "?? .agnt/.gitignore\n?? .agnt/workflow.json\n"
    );
}

#[test]
fn init_picks_run_for_output_that_it_cannot_expect_to_read() {
    let sandbox = Sandbox::repository();
    assert_says!(
        sandbox.session("one").slash("init", "guard --test ./verify --all --no-try").reason(),
        "by exit code only"
    );
    assert_says!(sandbox.read(".agnt/workflow.json"), r#""run": "./verify --all""#);
}

#[test]
fn a_project_without_tests_is_warned_and_its_agent_is_told_to_add_one() {
    let sandbox = Sandbox::repository();
    sandbox.write("Cargo.toml", "[package]").write("src/main.rs", "#[test] fn a() {}");
    assert!(!sandbox.sh("agnt init").contains("no test to run"));
    sandbox.write("src/main.rs", "fn main() {}").program("cargo", "echo 1..0");
    assert_says!(
        sandbox.sh("agnt init --force"),
        "warning: `cargo test --no-fail-fast` has no test to run yet"
    );
    let agent = sandbox.started();
    agent.write("src/main.rs", "fn main() { }");
    assert_says!(agent.stop().reason(), "it found none", "Add a test");
}

/// A package whose `test` and `lint` scripts are these shell lines.
fn package(test: &str, lint: &str) -> Sandbox {
    let sandbox = Sandbox::repository();
    sandbox.write("package.json", r#"{"scripts": {"test": "node run.js", "lint": "eslint ."}}"#);
    sandbox.program("npm", &format!("case $1 in test) {test};; *) {lint};; esac"));
    sandbox.sh("git add -A && git commit -qm package");
    sandbox
}

fn untimed(text: &str) -> String {
    (1..30)
        .fold(text.to_owned(), |text, seconds| text.replace(&format!("({seconds}s)"), "([TIME])"))
}

#[test]
fn trying_shows_what_is_red_offers_to_excuse_it_and_drops_a_red_lint() {
    let sandbox = package("sh test.sh", "echo 'a.js: 3 problems'; touch lint.log; exit 1");
    sandbox.write("tests/second", sandbox.read("src/value"));
    let tried = sandbox.agnt(&["init", "--try"]).shown();
    assert!(!sandbox.read(".agnt/workflow.json").contains("known_failures"));
    let excused = sandbox.session("one").slash("init", "--force --known-failures").shown();
    let checks =
        sandbox.read(".agnt/workflow.json").parse::<serde_json::Value>().unwrap()["states"]["implement"]["checks"]
            .to_string();
    assert_snapshot!(untimed(&[tried, excused, checks].join("\n\n")));
    let agent = sandbox.session("one");
    agent.write("src/other", "x");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn a_lint_that_rewrites_files_is_left_out_and_undone() {
    let files = "find . -type f ! -path './.git/*' ! -path './.agnt/*' -exec cksum {} + | sort; find src -perm -100";
    for (script, named) in [
        ("echo tidy > src/a.js", "`src/a.js`"),
        ("echo tidy > src/a.js; exit 1", "`src/a.js`"),
        ("tr -d '\\r' < src/new.js > ../new; mv ../new src/new.js", "`src/new.js`"),
        ("rm -r tests", "`tests/first`"),
        ("chmod +x src/a.js", "`src/a.js`"),
        ("cp src/a.js ../same; mv ../same src/a.js", "`src/a.js`"),
    ] {
        for git in ["true", "rm -rf .git"] {
            let sandbox = package("echo 'ok 1'; echo 1..1", "sh tidy.sh");
            sandbox
                .write("tidy.sh", script)
                .write("src/a.js", "committed")
                .write(".gitattributes", "* text=auto\n");
            sandbox.sh(&format!("git add -A && git commit -qm more && {git}"));
            sandbox.write("src/a.js", "not committed").write("src/new.js", "new\r\n");
            let before = sandbox.sh(files);
            assert_says!(
                sandbox.sh("agnt init --try"),
                format!("Left out `npm run lint`, since it rewrote {named}.")
            );
            assert!(!sandbox.read(".agnt/workflow.json").contains("npm run lint"), "{script}");
            assert_eq!(sandbox.sh(files), before, "{script}");
        }
    }
}

#[test]
fn what_is_replaced_after_a_lint_is_kept() {
    let sandbox = package("echo 'ok 1'; echo 1..1", "echo 'saved meanwhile' > README.md");
    let said = sandbox.sh("agnt init --try");
    let line = said.lines().find(|line| line.starts_with("Put back")).unwrap();
    let (text, folder) = line.trim_end_matches('.').split_once(" is in ").unwrap();
    assert_snapshot!(text, @"Put back as before the lint: `README.md`. What was replaced");
    assert_eq!(sandbox.read(format!("{folder}/README.md")), "saved meanwhile\n");
}

#[test]
fn a_lint_that_writes_only_caches_logs_and_lock_files_is_kept() {
    let sandbox =
        package("echo 'ok 1'; echo 1..1", "echo new | tee .eslintcache lint.out package-lock.json");
    sandbox
        .write(".gitignore", ".eslintcache\n")
        .write(".eslintcache", "old")
        .write("package-lock.json", "{}");
    sandbox.sh("agnt init --try");
    assert_says!(sandbox.read(".agnt/workflow.json"), "npm run lint");
    assert_eq!(sandbox.read("package-lock.json"), "{}");
}

#[test]
fn trying_says_when_the_tests_cannot_start_and_takes_a_spelling_that_can() {
    let sandbox = package("echo 'jest: not found'; exit 127", "true");
    assert_snapshot!(untimed(&sandbox.agnt(&["init", "--try"]).shown()));

    let sandbox = Sandbox::repository();
    sandbox
        .write("test_a.py", "def test_a(): pass")
        .program("pytest", "echo 'No module named a'; exit 4");
    sandbox.program("python3", "echo '1 passed in 0.01s'");
    assert_says!(sandbox.sh("agnt init --try"), "✗ `pytest`", "tests: python3 -m pytest");
}

#[test]
fn each_package_is_checked_whichever_has_changed() {
    let sandbox = Sandbox::repository();
    for name in ["api", "web"] {
        sandbox
            .write(format!("{name}/package.json"), r#"{"scripts": {"test": "jest"}}"#)
            .write(format!("{name}/a.test.js"), "");
    }
    sandbox.program("npm", "basename \"$PWD\" >> ~/ran; echo 'ok 1 - a'; echo 1..1");
    sandbox.sh("agnt init && git add -A && git commit -qm packages");
    let agent = sandbox.session("one");
    for path in ["web/a.js", "shared/a.js"] {
        agent.prompt("Change it");
        agent.write(path, "x");
        assert_says!(agent.stop().told(), "accepted");
        assert_eq!(sandbox.sh("cat ~/ran; rm ~/ran"), "api\nweb\n");
    }
}

#[test]
fn in_tdd_only_the_package_with_the_new_test_has_to_be_red() {
    let sandbox = Sandbox::repository();
    for name in ["api", "core"] {
        let manifest = r#"{"scripts": {"test": "jest"}, "dependencies": {"core": "*"}}"#;
        sandbox
            .write(format!("{name}/package.json"), manifest)
            .write(format!("{name}/a.test.js"), "");
    }
    sandbox.program(
        "npm",
        "echo 1..1; if [ -f tests/b.js ]; then echo 'not ok 1 - b'; exit 1; fi; echo 'ok 1 - a'",
    );
    sandbox.sh("agnt init --template tdd && git add -A && git commit -qm packages");
    let agent = sandbox.started();
    assert!(agent.write("core/tests/b.js", "x").passes());
    assert_says!(agent.stop().reason(), "state `green`");
}

#[test]
fn init_names_the_test_lines_of_ci_that_it_leaves_out() {
    let sandbox = Sandbox::repository();
    sandbox.program("cargo", "exit 1");
    sandbox.write("Cargo.toml", "[package]");
    sandbox.write("src/lib.rs", "#[test] fn a() {}");
    let steps = "[{run: cargo test}, {run: cargo test --doc}, {run: cargo test --release}]";
    let ci = format!(
        "on: [push]\njobs:\n  test:\n    steps: {steps}\n  other:\n    steps: [{{run: cargo test --lib}}]"
    );
    sandbox.write(".github/workflows/ci.yml", ci);
    let said = sandbox.sh("agnt init --no-try");
    let named: Vec<&str> =
        said.lines().skip_while(|line| !line.starts_with("Not in the gate")).take(4).collect();
    assert_snapshot!(named.join("\n"));
}
