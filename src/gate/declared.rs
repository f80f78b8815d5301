//! The `declared_tests` check: the agent names the command, and agnt runs it.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

use super::tests::{self, TestRun};
use super::{Bench, Finding, weakening};
use crate::policy::strays::Change;
use crate::shell::{self, Dialect};
use crate::system::platform;
use crate::workflow::{Check, Exec, Launch, TestOptions};

/// Ignored by git, needed by the tests, and too large to copy.
const DEPENDENCIES: [&str; 3] = ["node_modules", ".venv", "venv"];

pub fn check(
    bench: &mut Bench,
    check: &Check,
    runners: &[String],
    launch: &Launch,
    options: &TestOptions,
    fails_without_change: bool,
) -> Result<Finding> {
    let declared = bench.memory.declared_test.clone();
    if let Some(why) = refusal(declared.as_deref(), runners) {
        let advice = format!(
            "Run `agnt claim done --test 'COMMAND'` with one plain command that starts with `{}`, then end your turn.",
            runners.join("` or `")
        );
        return Ok(Finding { command: declared, ..Finding::failed(why).advise(advice) });
    }
    let exec = Exec { command: declared.unwrap_or_default(), launch: launch.clone() };
    let finding = tests::check(bench, check, &exec, options)?;
    match fails_without_change && finding.is_passed() {
        true => depends_on_change(bench, check, &exec, options, finding),
        false => Ok(finding),
    }
}

fn refusal(declared: Option<&str>, runners: &[String]) -> Option<String> {
    let Some(line) = declared else {
        return Some("no test command was declared".into());
    };
    if let Some(why) = shell::no_op(line) {
        return Some(format!("the declared command `{line}` is a no-op: {why}"));
    }
    match shell::analyse(line, Dialect::Bash) {
        Err(why) => Some(format!("the declared command cannot be read: {why}")),
        Ok(parsed) if !parsed.is_simple => Some(format!(
            "the declared command `{line}` is not one simple command: a pipe, chain, redirect or variable could hide a failure"
        )),
        // By its very text, since `./fake/cargo test` and `env PATH=. cargo test` are other programs.
        Ok(_) => {
            let starts_with = |runner: &&String| {
                let mut words = line.split_whitespace();
                runner.split_whitespace().all(|word| words.next() == Some(word))
            };
            let Some(runner) = runners.iter().filter(starts_with).max_by_key(|runner| runner.len()) else {
                return Some(format!("the declared command `{line}` does not start with an allowed runner"));
            };
            // What the workflow's own runner leaves out is its author's choice.
            let option = hiding_options(line).into_iter().nth(hiding_options(runner).len())?;
            Some(format!("`{option}` in the declared command only hides tests; name the files or tests to run instead"))
        }
    }
}

/// The options that name tests to leave out, as opposed to tests to run.
fn hiding_options(line: &str) -> Vec<String> {
    let commands = shell::analyse(line, Dialect::Bash).map(|parsed| parsed.commands).unwrap_or_default();
    let words: Vec<&String> = commands.iter().flat_map(|command| &command.words).collect();
    let hides = weakening::pattern!(
        r"^(?:--(?:deselect|ignore|ignore-glob|skip|exclude|exclude-pattern|exclude-task|invert|grep-invert",
        r"|test-skip-pattern|(?:test|module)(?:PathIgnorePatterns|-path-ignore-patterns))|-(?:test\.)?skip",
        r"|-DexcludedGroups)(?:=|$)|^-Dtest=.*!|\(\?!",
    );
    let negates = weakening::pattern!(r"^(?:-[a-z]*?[km]|-E|--filterset|--filter-expr)[ =]?(?:.*[ (])?not[ (]");
    let option = |(index, word): (usize, &&String)| {
        let next = words.get(index + 1).filter(|next| !next.starts_with('-'));
        let with_value = next.map_or((*word).clone(), |next| format!("{word} {next}"));
        hides.is_match(word).then(|| (*word).clone()).or(negates.is_match(&with_value).then_some(with_value))
    };
    words.iter().enumerate().filter_map(option).collect()
}

/// Each side gets a copy of its own, or a build cache from the first would answer for the second.
fn depends_on_change(
    bench: &Bench,
    check: &Check,
    exec: &Exec,
    options: &TestOptions,
    passed: Finding,
) -> Result<Finding> {
    let (trees, _, now) = bench.span()?;
    let is_test = |change: &Change| {
        crate::code::paths::is_test_path(&change.path)
            || exec.command.split_whitespace().any(|word| word.trim_start_matches("./") == change.path)
    };
    let mut code: Vec<Change> = bench.changes.clone().unwrap_or_default();
    code.retain(|change| !is_test(change) && !bench.is_by_product(change));
    if code.is_empty() {
        return Ok(Finding {
            command: passed.command,
            ..Finding::failed("only tests changed, so there is no change for them to prove")
        });
    }
    let mut log = bench.log(check)?;
    let mut try_in = |root: &Utf8Path, title: &str| -> TestRun {
        log.write(format!("[agnt] In a scratch copy {title}:\n").as_bytes());
        tests::run(bench, exec, options, root, &mut log)
    };
    let (_folder, root) = copy(bench, now, &exec.launch)?;
    let with = try_in(&root, "with the change");
    if !tests::verdict(&with, options).is_passed() {
        let finding = Finding::undetermined("the tests pass here, but not in a scratch copy of the tree")
            .advise("They depend on something that git ignores or on this folder's path, so agnt cannot try them without the change.");
        return Ok(finding.sourced(&exec.command, &with.ran, &log));
    }
    let undone: Vec<Change> =
        code.iter().map(|change| Change { after: change.before.clone(), ..change.clone() }).collect();
    let (_folder, root) = copy(bench, &trees.edited(now, &undone)?, &exec.launch)?;
    for source in tests::sources(bench, &code)?.iter().filter(|source| source.path.ends_with(".rs")) {
        let path = root.join(&source.path);
        if let Some(text) = crate::code::inline::tests_only(source).filter(|_| path.is_file() && !path.is_symlink()) {
            std::fs::write(path, text)?;
        }
    }
    let without = try_in(&root, "without the non-test changes");
    let has_failed = !without.ran.has_succeeded() || without.tally.as_ref().is_ok_and(|tally| tally.failed > 0);
    Ok(match without.ran.inconclusive() {
        Some(finding) => finding.sourced(&exec.command, &without.ran, &log),
        None if has_failed && !tests::verdict(&without, options).is_passed() => Finding {
            summary: format!("{}, and they fail without the change", passed.summary),
            ..passed.noting([format!("the scratch runs are in {}", log.path)])
        },
        None => Finding::failed("the declared tests also pass with the non-test changes taken out")
            .advise("Add a test that fails on the old code, and declare a command that runs it.")
            .sourced(&exec.command, &without.ran, &log),
    })
}

fn copy(bench: &Bench, tree: &str, launch: &Launch) -> Result<(TempDir, Utf8PathBuf)> {
    let folder = tempfile::Builder::new().prefix("agnt-copy-").tempdir()?;
    let root = bench.span()?.0.export(tree, folder.path().try_into()?)?;
    for dir in [""].into_iter().chain(launch.dir.as_deref()) {
        for name in DEPENDENCIES.map(|name| Utf8Path::new(dir).join(name)) {
            let original = bench.gate.project.root.join(&name);
            if original.is_dir() {
                // It is there already if git tracks it.
                platform::symlink(original.as_std_path(), root.join(&name).as_std_path()).ok();
            }
        }
    }
    Ok((folder, root))
}

#[cfg(test)]
mod refusals {
    #[test]
    fn a_declared_command_may_choose_tests_but_not_hide_them() {
        let runners = ["pytest", "python -m pytest", "cargo test", "npx jest", "go test", "tox -- -m 'not slow'"];
        let refusal = |line| super::refusal(Some(line), &runners.map(String::from));
        for line in [
            "pytest --deselect tests/test_a.py::test_add",
            "pytest --ignore=tests/test_a.py",
            "pytest -qk 'not add'",
            "python -m pytest -k 'calc and not add'",
            "cargo test -- --skip add",
            "npx jest --testPathIgnorePatterns a",
            "go test -skip Add ./...",
            "tox -- -m 'not slow' --deselect a",
        ] {
            assert!(refusal(line).is_some_and(|why| why.contains("only hides tests")), "{line}");
        }
        for line in
            ["python -m pytest tests/test_a.py -k not_found", "cargo test -- --ignored", "tox -- -m 'not slow' a"]
        {
            assert_eq!(refusal(line), None);
        }
    }
}
