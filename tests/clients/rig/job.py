"""A job of ten steps in a small Python project: how it is asked for, how it is done, and what agnt must make of it."""

import json
import re
from pathlib import Path

from .project import Json

STEPS_FILE = ".agnt/work/steps.md"
HOLDING = "agnt: holding this run to your 10 steps."
ACCEPTED = "agnt: accepted. 10 of 10 steps: 10 proven."
READER = "[agnt] You are the second reader"

# The name, what the user says it gives, its body, and what it makes of 7 and 2.
FUNCTIONS = [
    ("subtract", "the difference", "a - b", 5),
    ("multiply", "the product", "a * b", 14),
    ("divide", "the quotient", "a / b", 3.5),
    ("remainder", "what is left over", "a % b", 1),
    ("power", "a to the b", "a**b", 49),
    ("distance", "how far apart they are", "abs(a - b)", 5),
    ("maximum", "the larger one", "max(a, b)", 7),
    ("minimum", "the smaller one", "min(a, b)", 2),
    ("average", "their mean", "(a + b) / 2", 4.5),
    ("percent", "a as hundredths of b", "100 * a / b", 350),
]
STEPS = [f"Add {name}(a, b), which gives {meaning}" for name, meaning, _, _ in FUNCTIONS]
NUMBERED = [f"{number}. {step}" for number, step in enumerate(STEPS, 1)]

TYPED = "Please extend the calculator:\n" + "\n".join(NUMBERED)
TASKS = "# Calculator\n\n- [x] Add add(a, b)\n" + "".join(f"- [ ] {step}\n" for step in STEPS)
PLAN = (
    "# Extend the calculator\n\n## Context\n\n- It can only add\n- It has one test\n- Nothing else uses it\n\n"
    "## Changes\n\n"
    + "".join(f"### {step}\n\nKeep it to one line.\n\n" for step in NUMBERED)
    + "## Verification\n\n1. Run the tests\n2. Read the diff\n"
)


def code(done: int) -> dict[str, str]:
    """The source and its tests once the first `done` steps are done."""
    functions = [("add", "", "a + b", 9), *FUNCTIONS[:done]]
    source = "\n\n".join(f"def {name}(a, b):\n    return {body}\n" for name, _, body, _ in functions)
    tests = "\n".join(
        f"    def test_{name}(self):\n        self.assertEqual(calc.{name}(7, 2), {result})\n"
        for name, _, _, result in functions
    )
    head = "import unittest\n\nimport calc\n\n\nclass CalcTest(unittest.TestCase):\n"
    return {"calc.py": source, "tests/test_calc.py": head + tests}


START = code(0) | {"tests/__init__.py": "", ".gitignore": "__pycache__/\n"}


def set_steps_check(root: Path, **keys: object) -> None:
    """Changes the workflow that `agnt init` wrote. A key that is None is taken out."""
    path = root / ".agnt/workflow.json"
    workflow = json.loads(path.read_text())
    checks = workflow["states"]["implement"]["checks"]
    checks[-1] = {key: value for key, value in (checks[-1] | keys).items() if value is not None}
    assert "steps" in checks[-1]
    path.write_text(json.dumps(workflow, indent=2))


def reading(*entries: Json) -> str:
    return json.dumps({"steps": entries})


def done(number: int) -> Json:
    return {
        "number": number,
        "verdict": "done",
        "proof": f"test: test_{FUNCTIONS[number - 1][0]}",
        "why": "It is there",
    }


def proof_edit(first: int, last: int) -> tuple[str, str]:
    """The lines that agnt wrote for these steps, and the same with a `test:` line under each."""
    steps = list(zip(NUMBERED, FUNCTIONS, strict=True))[first - 1 : last]
    return (
        "\n".join(step for step, _ in steps),
        "\n".join(f"{step}\n   test: test_{name}" for step, (name, *_) in steps),
    )


ALL_DONE = reading(*map(done, range(1, 11)))


def check_taught(told: str) -> None:
    assert f"10 steps in {STEPS_FILE}" in told
    assert "test: NAME" in told


def check_sent_back_for_four(told: str) -> None:
    assert "6 of 10 steps hold" in told
    # A host may repeat the reason.
    lacking = set(re.findall(r"✗ (\d+) (.*) — no proof yet", told))
    assert lacking == {(str(number), STEPS[number - 1]) for number in (7, 8, 9, 10)}


def check_ten_proven(state: Json) -> None:
    assert (state["status"], state["caveats"]) == ("accepted", [])
    steps = [(step["number"], step["text"], step["status"]) for step in state["steps"]]
    assert steps == [(number, step, "proven") for number, step in enumerate(STEPS, 1)]
