"""Python loads this at its start when agnt runs a project's tests.

It has unittest name its results, and keeps unittest and pytest from stopping at a failure.
In a copy of the project, or in a worktree, it keeps imports from leading back to the checkout.
"""

from __future__ import annotations

import json
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location

# Importing `typing` would slow the start of every Python process that the tests run.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(HERE, "settings.json"), encoding="utf-8") as settings_file:
    SETTINGS = json.load(settings_file)
# A test may run tests of its own, in this process or another. Those are left alone.
RUNNING: list[Any] = []


def in_copy(path: str) -> str:
    """Where the copy has what the checkout has at `path`. Installed packages stay where they are."""
    checkout = SETTINGS["checkout"]
    if not checkout or "site-packages" in path or path.startswith((HERE, sys.base_prefix + os.sep + "lib")):
        return path
    if path != checkout and not path.startswith(checkout + os.sep):
        return path
    return str(SETTINGS["copy"] + path[len(checkout) :])


class CopyFinder:
    """An editable install may bring a finder of its own, which knows only the checkout."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in others if hasattr(finder, "find_spec"))
        spec = next((spec for spec in specs if spec), None)
        if not spec or not spec.origin or in_copy(spec.origin) == spec.origin:
            return spec
        if not os.path.exists(in_copy(spec.origin)):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec_from_file_location(name, in_copy(spec.origin))


def record(test: Any, outcome: str, error: Any = None) -> None:
    is_test = hasattr(test, "_testMethodName") and type(test).__module__ != "unittest.loader"
    if not is_test or len(RUNNING) > 1 or "PYTEST_CURRENT_TEST" in os.environ:
        return
    message = (str(error[1]) or error[0].__name__) if error else None
    # The id of a subtest holds its parameters, which may differ from run to run.
    name = test.test_case.id() if type(test).__name__ == "_SubTest" else test.id()
    line = {"name": name, "outcome": outcome, "message": message}
    with open(os.path.join(HERE, f"{os.getpid()}.jsonl"), "a", encoding="utf-8") as results:
        results.write(json.dumps(line) + "\n")


def watch(result_class: Any, method: str, outcome: str) -> None:
    original = getattr(result_class, method)

    def watched(self: Any, test: Any, *details: Any) -> Any:
        error = details[-1] if outcome == "fail" and details else None
        if error or method != "addSubTest":
            record(test, outcome, error)
        return original(self, test, *details)

    setattr(result_class, method, watched)


def follow(result_class: Any) -> None:
    start, stop = result_class.startTest, result_class.stopTest

    def started(self: Any, test: Any) -> Any:
        if not RUNNING and "PYTEST_CURRENT_TEST" not in os.environ:
            self.failfast = False
            os.environ["AGNT_IN_TEST"] = "1"
        RUNNING.append(test)
        return start(self, test)

    def stopped(self: Any, test: Any) -> Any:
        if RUNNING and RUNNING[-1] is test:
            RUNNING.pop()
        return stop(self, test)

    result_class.startTest, result_class.stopTest = started, stopped


def keep_pytest_going(config_class: Any) -> None:
    """`-x` on the command line outweighs PYTEST_ADDOPTS."""
    parse = config_class.parse

    def parsed(self: Any, *arguments: Any, **options: Any) -> None:
        config_class.parse = parse
        parse(self, *arguments, **options)
        self.option.maxfail = 0

    config_class.parse = parsed


def select(loader_class: Any, functions: list[str]) -> None:
    original = loader_class.getTestCaseNames

    def selected(self: Any, *arguments: Any) -> list[str]:
        return [name for name in original(self, *arguments) if name in functions or RUNNING]

    loader_class.getTestCaseNames = selected


class RunnerWatcher:
    """Waits for a late module of each runner, by whose import the classes to change are there."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name == "_pytest.main" and hasattr(sys.modules.get("_pytest.config"), "Config"):
            keep_pytest_going(sys.modules["_pytest.config"].Config)
        if name != "unittest.runner" or "unittest.result" not in sys.modules:
            return
        results = sys.modules["unittest.result"].TestResult
        follow(results)
        watch(results, "addSuccess", "pass")
        for method in ("addFailure", "addError", "addSubTest", "addUnexpectedSuccess"):
            watch(results, method, "fail")
        for method in ("addSkip", "addExpectedFailure"):
            watch(results, method, "skip")
        if SETTINGS["functions"] and "unittest.loader" in sys.modules:
            select(sys.modules["unittest.loader"].TestLoader, SETTINGS["functions"])


def run_hidden_sitecustomize() -> None:
    # Another probe is one of an outer agnt, and would look for this one in turn.
    folders = [
        folder for folder in sys.path if folder != HERE and not os.path.basename(folder).startswith("agnt-probe-")
    ]
    spec = PathFinder.find_spec("sitecustomize", folders)
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


run_hidden_sitecustomize()
if SETTINGS["checkout"]:
    sys.path[:] = map(in_copy, sys.path)
    sys.meta_path.insert(0, CopyFinder())
    # These install into environments of their own, which they make in the copy.
    if any(os.path.basename(word) in ("tox", "nox") for word in getattr(sys, "orig_argv", [])[1:3]):
        os.environ.pop("PIP_DRY_RUN", None)
if "only_redirects" not in SETTINGS and "AGNT_IN_TEST" not in os.environ and "PYTEST_CURRENT_TEST" not in os.environ:
    sys.meta_path.insert(0, RunnerWatcher())
