"""Python loads this at its start when agnt runs a project's tests.

It has unittest name its results, and in a copy of the project it keeps imports from leading back to the checkout.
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
    if not is_test:
        return
    line = {"name": test.id(), "outcome": outcome, "message": str(error[1]) if error else None}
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


def select(loader_class: Any, functions: list[str]) -> None:
    original = loader_class.getTestCaseNames

    def selected(self: Any, *arguments: Any) -> list[str]:
        return [name for name in original(self, *arguments) if name in functions]

    loader_class.getTestCaseNames = selected


class UnittestWatcher:
    """Waits for unittest to be imported, by which time its results and its loader are there."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name != "unittest.runner":
            return
        results = sys.modules["unittest.result"].TestResult
        watch(results, "addSuccess", "pass")
        for method in ("addFailure", "addError", "addSubTest", "addUnexpectedSuccess"):
            watch(results, method, "fail")
        for method in ("addSkip", "addExpectedFailure"):
            watch(results, method, "skip")
        if SETTINGS["functions"] and "unittest.loader" in sys.modules:
            select(sys.modules["unittest.loader"].TestLoader, SETTINGS["functions"])


def run_hidden_sitecustomize() -> None:
    # Another probe is one of an outer agnt, and would look for this one in turn.
    folders = [folder for folder in sys.path if not os.path.basename(folder).startswith("agnt-probe-")]
    spec = PathFinder.find_spec("sitecustomize", folders)
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


run_hidden_sitecustomize()
if SETTINGS["checkout"]:
    sys.path[:] = map(in_copy, sys.path)
    sys.meta_path.insert(0, CopyFinder())
sys.meta_path.insert(0, UnittestWatcher())
