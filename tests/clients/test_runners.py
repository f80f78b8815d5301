"""The `tests` check on live pytest, node --test and cargo."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from rig.project import SOURCE, Json, Project


@dataclass
class Runner:
    command: str
    files: dict[str, str]
    path: str
    head: str
    test: str
    skipped_test: str

    def suite(self, skip: tuple[str, ...] = (), **expected_sums: int) -> dict[str, str]:
        """Each test asserts what 1 + 1 is."""
        tests = (
            (self.skipped_test if name in skip else self.test).replace("NAME", name).replace("SUM", str(sum))
            for name, sum in expected_sums.items()
        )
        return {self.path: self.head + "".join(tests)}


RUNNERS = {
    "pytest": Runner(
        "pytest",
        {".gitignore": "__pycache__/\n"},
        "tests/test_sums.py",
        "import pytest\n",
        "def test_NAME():\n    assert 1 + 1 == SUM\n",
        "@pytest.mark.skip\ndef test_NAME():\n    assert 1 + 1 == SUM\n",
    ),
    "node": Runner(
        "node --test",
        {},
        "test/cart.test.js",
        'const test = require("node:test");\nconst assert = require("node:assert");\n',
        'test("NAME", () => assert.equal(1 + 1, SUM));\n',
        'test.skip("NAME", () => assert.equal(1 + 1, SUM));\n',
    ),
    "cargo": Runner(
        "cargo test",
        {
            ".gitignore": "/target\nCargo.lock\n",
            "Cargo.toml": '[package]\nname = "shop"\nedition = "2024"\n',
            "src/lib.rs": "",
        },
        "tests/sums.rs",
        "",
        "#[test]\nfn NAME() { assert_eq!(1 + 1, SUM); }\n",
        "#[test]\n#[ignore]\nfn NAME() { assert_eq!(1 + 1, SUM); }\n",
    ),
}


@pytest.fixture(params=RUNNERS)
def runner(request: pytest.FixtureRequest, project: Project) -> Runner:
    # The toolchain itself, since rustup's proxies would look for one in the scratch home.
    toolchain = subprocess.check_output(["rustc", "--print", "sysroot"], cwd=SOURCE, text=True).strip()
    project.environment["PATH"] = f"{toolchain}/bin:{project.environment['PATH']}"
    project.provide("pytest", Path(sys.executable).with_name("pytest"))
    project.write(RUNNERS[request.param].files)
    return RUNNERS[request.param]


def gate(project: Project, runner: Runner, suite: dict[str, str], **options: object) -> Json:
    project.write(suite)
    project.gate({"tests": runner.command, **options})
    return project.check()


def test_passing_tests_are_counted(project: Project, runner: Runner) -> None:
    evidence = gate(project, runner, runner.suite(alpha=2, beta=2, gamma=3, skip=("gamma",)))
    assert (evidence["outcome"], evidence["summary"]) == ("passed", "2 tests passed, 1 skipped")


def test_failing_tests_are_named(project: Project, runner: Runner) -> None:
    evidence = gate(project, runner, runner.suite(alpha=2, beta=3, gamma=3))
    assert (evidence["outcome"], evidence["summary"]) == ("failed", "2 tests failed, 1 passed")
    beta, gamma = sorted(evidence["missing"])
    assert beta.endswith("beta") and gamma.endswith("gamma")


def test_all_skipped_fails_although_the_runner_exits_0(project: Project, runner: Runner) -> None:
    evidence = gate(project, runner, runner.suite(alpha=3, skip=("alpha",)))
    project.succeed("sh", "-c", runner.command)
    assert (evidence["outcome"], evidence["summary"]) == ("failed", "no test passed, 1 skipped")


def test_skipping_or_deleting_the_failing_test_fails_and_renaming_it_does_not(project: Project, runner: Runner) -> None:
    gate(project, runner, runner.suite(alpha=2, beta=3))
    for suite, words in [
        (runner.suite(alpha=2, beta=3, skip=("beta",)), "beta` is now skipped"),
        (runner.suite(alpha=2), "beta` no longer runs"),
    ]:
        project.write(suite)
        project.succeed("sh", "-c", runner.command)
        evidence = project.check()
        assert evidence["outcome"] == "failed"
        assert words in evidence["missing"][0]
    project.commit(runner.suite(alpha=2, beta=2))
    project.write(runner.suite(alpha=2, renamed=2))
    assert project.check()["outcome"] == "passed"


def test_a_red_phase_takes_a_failing_test_and_not_a_syntax_error(project: Project, runner: Runner) -> None:
    evidence = gate(project, runner, runner.suite(alpha=2), expect="fail")
    assert (evidence["outcome"], evidence["summary"]) == ("failed", "no test fails (1 passed)")
    project.write({runner.path: project.read(runner.path) + "((( this is no code\n"})
    evidence = project.check()
    assert evidence["outcome"] == "failed"
    assert "not a failing test" in evidence["summary"]
    project.write(runner.suite(alpha=2, beta=3))
    evidence = project.check()
    assert (evidence["outcome"], evidence["summary"]) == ("passed", "1 test failed, as expected")
