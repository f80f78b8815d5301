"""Python loads this at its start in a copy of the project, or in a worktree.

It keeps imports from leading back to the checkout.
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
    if "site-packages" in path or path.startswith((HERE, sys.base_prefix + os.sep + "lib")):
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


def run_hidden_sitecustomize() -> None:
    later = sys.path[sys.path.index(HERE) + 1 :] if HERE in sys.path else []
    spec = PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


run_hidden_sitecustomize()
sys.path[:] = map(in_copy, sys.path)
sys.meta_path.insert(0, CopyFinder())
# These install into environments of their own, which they make in the copy.
if any(os.path.basename(word) in ("tox", "nox") for word in getattr(sys, "orig_argv", [])[1:3]):
    os.environ.pop("PIP_DRY_RUN", None)
