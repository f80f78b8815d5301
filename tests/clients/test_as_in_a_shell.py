"""With real runners, the probes change no result, lift no guard, and reach nothing that a test starts."""

import json
from collections.abc import Callable

import pytest
from rig import toolchains
from rig.project import Project, installed
from rig.steps import begin_steps

Files = dict[str, str]

PYTHON = """\
import os, subprocess, sys, unittest
from unittest import mock

AT_IMPORT = dict(os.environ)


class Shell(unittest.TestCase):
    def test_environment(self):
        self.assertEqual(os.environ["AGENT"], "1")
        self.assertNotRegex(repr([AT_IMPORT, sys.path]), "agnt-tmp")
        self.assertFalse({"PYTEST_ADDOPTS", "GOFLAGS", "CI"} & set(AT_IMPORT))

    def test_own_path(self):
        done = subprocess.run(["python3", "-c", "print(1)"], env={"PATH": "/usr/bin"}, capture_output=True)
        self.assertEqual(done.stdout + done.stderr, b"1\\n")

    def test_own_pytest(self):
        done = subprocess.run([sys.executable, "-m", "pytest", "-q", "inner.py"], capture_output=True, text=True)
        self.assertRegex(done.stdout, r"^F +\\[100%\\]\\n")


class Patched(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        for name in ("builtins.open", "json.dumps"):
            patch = mock.patch(name, side_effect=RuntimeError)
            patch.start()
            cls.addClassCleanup(patch.stop)

    def test_patched(self):
        pass
"""
PYTHON_FILES = {"test_shell.py": PYTHON, "inner.py": "def test_inner():\n    assert False\n"}
SCRIPT = """\
const assert = require("assert");
const { execSync } = require("child_process");
it("sees no probe", () => assert.doesNotMatch(execSync("env").toString(), /agnt-tmp|PYTEST_ADDOPTS/));
"""
GO = """\
package shop

import (
\t"os/exec"
\t"testing"
)

func TestRun(t *testing.T) {
\tif out, _ := exec.Command("go", "run", "./tool").CombinedOutput(); string(out) != "hello\\n" {
\t\tt.Fatal(string(out))
\t}
}
"""
GO_FILES = {
    "go.mod": "module shop\n\ngo 1.22\n",
    "shop_test.go": GO,
    "tool/main.go": 'package main\n\nfunc main() { println("hello") }\n',
}
RUBY = 'RSpec.describe("shell") { it("sees no probe") { expect(`env`).not_to match(/agnt-tmp/) } }\n'
MINITEST = 'require "minitest/autorun"\ndescribe("shell") { it("is plain") { refute_match(/agnt-tmp/, `env`) } }\n'
PHP = """<?php
class ShellTest extends PHPUnit\\Framework\\TestCase {
    function test_env() { $this->assertDoesNotMatchRegularExpression('/agnt-tmp/', `env`); }
}
"""
NODE_FILES = {"test/shell.test.js": 'const { it } = require("node:test");\n' + SCRIPT}
PACKAGE = {"package.json": "{}", ".gitignore": "node_modules\n", "test/shell.test.js": SCRIPT}


def nothing(_project: Project) -> None:
    """The runner is one of the system's programs."""


def provide_go_by_path(project: Project) -> None:
    toolchains.provide_go(project)
    (project.root / "bin").symlink_to(project.bin)


SUITES: dict[str, tuple[Files, Callable[[Project], None], int]] = {
    "python -m unittest": (PYTHON_FILES, toolchains.provide_python, 4),
    "PYTHONPATH=. python -m unittest": (PYTHON_FILES, toolchains.provide_python, 4),
    "pytest -k Shell\\ and\\ not\\ Patched": (PYTHON_FILES, toolchains.provide_python, 3),
    "PYTHONPATH=. pytest test_shell.py::Shell": (PYTHON_FILES, toolchains.provide_python, 3),
    "node --test": (NODE_FILES, nothing, 1),
    "NODE_OPTIONS=--no-warnings npm exec jest": (PACKAGE, toolchains.install_node_packages, 1),
    "npm exec mocha": (PACKAGE, toolchains.install_node_packages, 1),
    "npm exec vitest -- run --globals": (PACKAGE, toolchains.install_node_packages, 1),
    "go test ./...": (GO_FILES, toolchains.provide_go, 1),
    "bin/go test .": (GO_FILES, provide_go_by_path, 1),
    "rspec": ({"spec/shell_spec.rb": RUBY}, nothing, 1),
    "ruby shell_test.rb": ({"shell_test.rb": MINITEST}, nothing, 1),
    "phpunit tests": ({"tests/ShellTest.php": PHP}, nothing, 1),
}


def logs(project: Project) -> str:
    return "".join(log.read_text() for log in project.root.glob(".agnt/**/*.log"))


@pytest.mark.parametrize("command", SUITES)
def test_no_test_meets_a_probe(project: Project, command: str) -> None:
    files, set_up, count = SUITES[command]
    project.git("rm", "-r", "--quiet", "src", "test")
    project.write(files)
    set_up(project)
    project.gate({"tests": command})
    evidence = project.check(AGENT="1")
    assert evidence["summary"].startswith(f"{count} test{'s' * (count > 1)} passed"), logs(project)
    assert "without probes" not in logs(project)
    assert "add `-v`" not in json.dumps(evidence)


def test_a_pytest_that_no_probe_reaches_passes_without_its_options(project: Project) -> None:
    toolchains.provide_python(project)
    project.write(PYTHON_FILES)
    project.gate({"tests": "python -E -m pytest -k own_pytest"})
    assert project.check()["outcome"] == "passed"
    assert "without probes" in logs(project)


@pytest.mark.parametrize("python", ["python", "python -E"])
@pytest.mark.parametrize("options", ["-ra -s", "-ra -o log_cli=true"])
def test_a_test_that_prints_or_logs_is_named(project: Project, python: str, options: str) -> None:
    files = {"shop.py": "PRICE = 1\n", ".gitignore": "__pycache__\n"}
    command = f"{python} -m pytest {options}"
    begin_steps(project, files, toolchains.provide_python, command, {"Raise the price": "test_price"})
    noise = 'print("a\\nb", end="")\n    logging.warning("noise")'
    test = f"import logging, shop\n\ndef test_price():\n    {noise}\n    assert shop.PRICE == 2\n"
    project.write({"shop.py": "PRICE = 2\n", "test_shop.py": test})
    assert "test_price passes now, and failed on the starting code" in project.run("agnt", "check", "--json").stdout


PYTESTER = """\
pytest_plugins = ["pytester"]

def test_first():
    pass

def test_outer(pytester):
    pytester.makepyfile(test_inner="def test_x(): assert 0")
    pytester.runpytest().assert_outcomes(failed=FAILED)
"""


@pytest.mark.parametrize("options", ["", "-rA", "-s", "-q -rA", "-q -s"])
@pytest.mark.parametrize(("failed", "summary"), [("1", "2 tests passed"), ("0", "1 test failed, 1 passed")])
def test_a_session_that_a_test_runs_is_not_counted(project: Project, options: str, failed: str, summary: str) -> None:
    toolchains.provide_python(project)
    project.commit({".gitignore": "__pycache__\n"})
    project.gate({"tests": f"pytest {options}"})
    project.write({"test_outer.py": PYTESTER.replace("FAILED", failed)})
    assert project.check()["summary"] == summary


def test_jest_writes_no_snapshot_that_it_is_to_compare(project: Project) -> None:
    project.git("rm", "-r", "--quiet", "src", "test")
    project.write(PACKAGE | {"test/shell.test.js": 'it("is the same", () => expect(1).toMatchSnapshot());\n'})
    toolchains.install_node_packages(project)
    project.gate({"tests": "npm exec jest"})
    assert project.check()["outcome"] == "failed"
    assert not (project.root / "test/__snapshots__").exists()


GUARDED = """\
import os, unittest

class Data(unittest.TestCase):
    def test_0_passes(self):
        pass

    def test_1_guard(self):
        self.fail("this is the production database")

    def test_2_wipe(self):
        os.remove(os.path.expanduser("~/database"))
"""
WIPE = 'import os\n\ndef test_wipe():\n    os.remove(os.path.expanduser("~/database"))\n'


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("pytest -x", {"test_data.py": GUARDED}),
        ("pytest", {"test_data.py": GUARDED, "pytest.ini": "[pytest]\naddopts = --maxfail=1\n"}),
        ("python -m unittest -f", {"test_data.py": GUARDED}),
        ("pytest", {"test_a.py": "raise RuntimeError('production')\n", "test_b.py": WIPE}),
    ],
)
def test_a_failing_guard_keeps_the_next_test_from_running(project: Project, command: str, files: Files) -> None:
    toolchains.provide_python(project)
    database = project.scratch / "home/database"
    database.write_text("rows")
    project.write(files)
    project.gate({"tests": command, "known_failures": ["test_1_guard"]})
    assert project.check()["outcome"] == "failed"
    assert database.exists()


@pytest.mark.parametrize("configure", ["cmake -B build", "sh configure.sh"])
def test_cmake_remembers_no_launcher(project: Project, configure: str) -> None:
    lists = (
        "cmake_minimum_required(VERSION 3.20)\nproject(shop NONE)\nenable_testing()\n"
        "find_program(NODE node)\nadd_test(adds ${NODE} --version)\n"
    )
    script = f"{installed('cmake')} -B build\n"
    project.write({"CMakeLists.txt": lists, "configure.sh": script, ".gitignore": "/build\n"})
    project.gate({"tests": f"{configure} && ctest --test-dir build"})
    assert project.check()["summary"] == "1 test passed"
    project.succeed("ctest", "--test-dir", "build")
