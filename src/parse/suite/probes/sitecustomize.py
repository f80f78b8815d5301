"""Python loads this at its start when agnt runs a project's tests.

It has unittest and pytest name their results. Once either begins, it takes the probes out of the environment.
"""

from __future__ import annotations

import io
import os
import sys
from importlib.machinery import PathFinder

# Importing `typing` would slow the start of every Python process.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))
# A test may run tests of its own in this process. Those are left alone.
RUNNING: list[Any] = []


class Probe:
    """Made before any test runs. It keeps the functions that it needs, since a test may replace them."""

    def __init__(self) -> None:
        import json

        with open(os.path.join(HERE, "settings.json"), encoding="utf-8") as file:
            self.settings = json.load(file)
        self.quote = json.encoder.encode_basestring_ascii
        self.open = io.FileIO
        self.folder = HERE + os.sep
        self.pid = os.getpid
        self.append("engaged", "")
        for variable in self.settings["variables"]:
            restore(**variable)

    def append(self, name: str, text: str) -> None:
        try:
            with self.open(self.folder + name, "a") as file:
                file.write(text.encode())
        except OSError:
            # A test without a name is better than one that fails for the probe's sake.
            return

    def record(self, name: str, outcome: str, message: str = "") -> None:
        line = f'{{"name":{self.quote(name)},"outcome":"{outcome}","message":{self.quote(message)}}}\n'
        self.append(f"{self.pid()}.jsonl", line)


def restore(name: str, separator: str, added: str) -> None:
    """A script may have changed the variable since, so only agnt's own part is taken out."""
    value = os.environ.get(name)
    if value == added:
        del os.environ[name]
    elif value:
        os.environ[name] = (separator + value + separator).replace(separator + added + separator, separator, 1)[1:-1]


PROBES: list[Probe] = []


def engaged() -> Probe:
    if not PROBES:
        PROBES.append(Probe())
    return PROBES[0]


def message_of(error: Any) -> str:
    try:
        return str(error[1]) or str(error[0].__name__)
    except Exception:  # noqa: BLE001 (a test's own `__str__` may raise anything)
        return ""


def record(test: Any, outcome: str, error: Any) -> None:
    is_test = hasattr(test, "_testMethodName") and type(test).__module__ != "unittest.loader"
    if not is_test or len(RUNNING) > 1:
        return
    # The id of a subtest holds its parameters, which may differ from run to run.
    name = test.test_case.id() if type(test).__name__ == "_SubTest" else test.id()
    engaged().record(name, outcome, message_of(error) if error else "")


def watch(result_class: Any, method: str, outcome: str) -> None:
    original = getattr(result_class, method)

    def watched(self: Any, test: Any, *details: Any, **named: Any) -> Any:
        error = details[-1] if outcome == "fail" and details else None
        if error or method != "addSubTest":
            record(test, outcome, error)
        return original(self, test, *details, **named)

    setattr(result_class, method, watched)


def follow(result_class: Any) -> None:
    start, stop = result_class.startTest, result_class.stopTest

    def started(self: Any, test: Any) -> Any:
        if not RUNNING and engaged().settings["copy"]:
            self.failfast = False
        elif not RUNNING and getattr(self, "failfast", False):
            engaged().append("stops-early", "")
        RUNNING.append(test)
        return start(self, test)

    def stopped(self: Any, test: Any) -> Any:
        if RUNNING and RUNNING[-1] is test:
            RUNNING.pop()
        return stop(self, test)

    result_class.startTest, result_class.stopTest = started, stopped


def engage_before(loader_class: Any, method: str) -> None:
    """A test's module may read the environment as it is imported."""
    original = getattr(loader_class, method)

    def loading(*arguments: Any, **named: Any) -> Any:
        engaged()
        return original(*arguments, **named)

    setattr(loader_class, method, loading)


def select(loader_class: Any) -> None:
    original = loader_class.getTestCaseNames

    def selected(*arguments: Any, **named: Any) -> Any:
        names, functions = original(*arguments, **named), engaged().settings["functions"]
        return names if RUNNING or not functions else [name for name in names if name in functions]

    loader_class.getTestCaseNames = selected


def probe_unittest(result_class: Any, loader_class: Any) -> None:
    follow(result_class)
    watch(result_class, "addSuccess", "pass")
    for method in ("addFailure", "addError", "addSubTest", "addUnexpectedSuccess"):
        watch(result_class, method, "fail")
    for method in ("addSkip", "addExpectedFailure"):
        watch(result_class, method, "skip")
    for method in ("discover", "loadTestsFromName"):
        engage_before(loader_class, method)
    select(loader_class)


class PytestPlugin:
    """pytest's own lines cannot be read where a test prints or logs in the middle of one."""

    def __init__(self, config: Any) -> None:
        self.config = config

    def pytest_runtest_logreport(self, report: Any) -> None:
        outcome = {"passed": "pass", "failed": "fail", "skipped": "skip"}.get(report.outcome)
        is_of_subtest = type(report).__name__.lower() == "subtestreport"
        if outcome == "fail" or (outcome and not is_of_subtest and (report.when == "call" or report.skipped)):
            engaged().record(self.config.cwd_relative_nodeid(report.nodeid), outcome)


class PytestSelection:
    """Collecting the other files' tests, only to deselect them, is most of a trial's time."""

    def __init__(self, files: list[str]) -> None:
        self.files = {*files, "__init__.py", "conftest.py"}

    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        # False would overrule the project's own settings.
        return (collection_path.suffix == ".py" and collection_path.name not in self.files) or None


def probe_pytest(module: Any) -> None:
    original = module._prepareconfig

    def prepared(args: Any = None, *others: Any, **named: Any) -> Any:
        words = sys.argv[1:] if args is None else args
        if RUNNING or not isinstance(words, list):
            return original(args, *others, **named)
        settings = engaged().settings
        # Twice, so that no unittest case counts as the outermost test.
        RUNNING.extend([module, module])
        try:
            config = original(settings["pytest_options"] + words, *others, **named)
        except BaseException:
            RUNNING.clear()
            raise
        config.add_cleanup(RUNNING.clear)
        config.pluginmanager.register(PytestPlugin(config))
        if settings["copy"]:
            config.option.maxfail = 0
        # Both `stash` and `collection_path` came with pytest 7.
        if settings["files"] and hasattr(config, "stash"):
            config.pluginmanager.register(PytestSelection(settings["files"]))
        return config

    module._prepareconfig = prepared


def probed_pytest_spec(name: str, path: Any) -> Any:
    """pytest's own script calls into this module as soon as it is loaded."""
    spec: Any = PathFinder.find_spec(name, path)
    if not spec:
        return None
    load = spec.loader.exec_module

    def loaded(module: Any) -> None:
        load(module)
        if hasattr(module, "_prepareconfig"):
            probe_pytest(module)

    spec.loader.exec_module = loaded
    return spec


class RunnerWatcher:
    """Waits for each runner to be imported."""

    def __init__(self) -> None:
        self.awaited = {"_pytest.config", "unittest.runner"}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.awaited:
            return None
        self.awaited.remove(name)
        if name == "_pytest.config":
            return probed_pytest_spec(name, path)
        modules = sys.modules
        if "unittest.result" in modules and "unittest.loader" in modules:
            probe_unittest(modules["unittest.result"].TestResult, modules["unittest.loader"].TestLoader)
        return None


def run_hidden_sitecustomize() -> None:
    spec = PathFinder.find_spec("sitecustomize", sys.path)
    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sitecustomize"])


sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != HERE]
# A launcher left them off PATH, where a version manager's shim would have taken them for the real programs.
if "AGNT_LAUNCHERS" in os.environ:
    os.environ["PATH"] = os.environ.pop("AGNT_LAUNCHERS") + os.pathsep + os.environ.get("PATH", "")
run_hidden_sitecustomize()
if "PYTEST_CURRENT_TEST" not in os.environ:
    sys.meta_path.insert(0, RunnerWatcher())
