"""Proofs of steps on live test runners. Trying the starting code must leave the project as it was."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pytest
from rig import calculators, toolchains
from rig.calculators import UNITTEST, Files, Work
from rig.project import Project, given
from rig.steps import ALSO_BEFORE, begin_steps, findings, proven

# Each step, the test that is given for it, and the status and finding that it earns.
PROOFS = [
    ("Add multiplication", "test_mul", *proven("test_mul")),
    ("Mend subtraction", "test_sub", *proven("test_sub")),
    ("Work out the tax", "test_tax", *proven("test_tax")),
    ("Add division", "test_add", *ALSO_BEFORE),
    ("Add powers", "test_zero", *ALSO_BEFORE),
    ("Add roots", "test_empty", *ALSO_BEFORE),
    ("Add squares", "test_call", "open", "test_call checks nothing of what the code does"),
    ("Round totals up", "test_wrong", "open", "test_wrong fails: MESSAGE"),
]


@dataclass
class Runner:
    command: str
    work: Work
    set_up: Callable[[Project], None]
    # What the runner says of `test_wrong`.
    message: str
    files: Files = field(default_factory=dict)
    test_prefix: str = "test_"


def provide_just(project: Project) -> None:
    project.provide("just", given("TOOLS_BIN", "just"))
    toolchains.provide_cargo(project)


PYTEST_MESSAGE = "assert 40 == 41"
CARGO_MESSAGE = "assertion `left == right` failed; left: 40; right: 41"
JEST_MESSAGE = "Error: expect(received).toBe(expected) // Object.is equality; Expected: 41; Received: 40"
VITEST_MESSAGE = "AssertionError: expected 40 to be 41 // Object.is equality"
NODE_MESSAGE = "Expected values to be strictly equal: 40 !== 41"

RUNNERS = {
    "pytest": Runner("python -m pytest -q", calculators.python("calc"), toolchains.provide_python, PYTEST_MESSAGE),
    "pytest, editable": Runner(
        ".venv/bin/pytest", calculators.python("src/calc"), toolchains.install_editable, PYTEST_MESSAGE
    ),
    # Without `src`, setuptools installs a finder in place of a path. An environment outside is not copied.
    "pytest, editable by a finder": Runner(
        "pytest", calculators.python("calc"), toolchains.activate_outside, PYTEST_MESSAGE
    ),
    "pytest, uv": Runner("uv run pytest", calculators.python("src/calc"), toolchains.sync_with_uv, PYTEST_MESSAGE),
    "pytest, Poetry": Runner(
        "poetry run pytest", calculators.python("src/calc"), toolchains.install_with_poetry, PYTEST_MESSAGE
    ),
    "unittest": Runner(
        "python -m unittest discover -s tests",
        calculators.python("calc", UNITTEST),
        toolchains.provide_python,
        "40 != 41",
    ),
    "unittest, make": Runner(
        "make test",
        calculators.python("src/calc", UNITTEST),
        toolchains.provide_python,
        "40 != 41",
        {"Makefile": ".PHONY: test\ntest:\n\tPYTHONPATH=src python3 -m unittest discover -s tests\n"},
    ),
    "jest, npm": Runner("npm test", calculators.commonjs("jest"), toolchains.install_node_packages, JEST_MESSAGE),
    "vitest, npm workspace": Runner(
        "npm test", calculators.vitest_workspace(), toolchains.install_node_packages, VITEST_MESSAGE
    ),
    "vitest, pnpm": Runner("pnpm test", calculators.vitest_with_a_page(), toolchains.install_with_pnpm, VITEST_MESSAGE),
    # Vitest cannot load that package's setup file under Plug'n'Play.
    "vitest, Yarn PnP": Runner(
        "yarn test",
        calculators.vitest_with_a_page(),
        toolchains.install_with_yarn,
        VITEST_MESSAGE,
        {"vitest.config.js": 'export default { test: { globals: true, environment: "happy-dom" } };\n'},
    ),
    "node, TAP": Runner(
        "node --test --test-reporter=tap", calculators.es_modules(), toolchains.provide_npm, NODE_MESSAGE
    ),
    "node, npm": Runner(
        "npm test", calculators.es_modules(), toolchains.provide_npm, f"AssertionError [ERR_ASSERTION]: {NODE_MESSAGE}"
    ),
    "go": Runner("go test ./...", calculators.go(), toolchains.provide_go, "40 != 41", test_prefix="Test_"),
    "cargo": Runner("cargo test", calculators.rust(), toolchains.provide_cargo, CARGO_MESSAGE),
    "cargo, just": Runner(
        "just test", calculators.rust(), provide_just, CARGO_MESSAGE, {"justfile": "test:\n    cargo test --quiet\n"}
    ),
}


@pytest.mark.parametrize("runner", RUNNERS.values(), ids=RUNNERS)
def test_only_a_test_that_failed_on_the_starting_code_proves_a_step(project: Project, runner: Runner) -> None:
    def spelled(text: str) -> str:
        return text.replace("test_", runner.test_prefix).replace("MESSAGE", runner.message)

    proofs = {text: spelled(test) for text, test, *_ in PROOFS}
    begin_steps(project, runner.work.start | runner.files, runner.set_up, runner.command, proofs)
    project.write(runner.work.end)
    assert findings(project, runner.command) == [(status, spelled(finding)) for *_, status, finding in PROOFS]
