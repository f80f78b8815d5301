"""After a failure the tests that failed run first, and only adding tests runs the suite once."""

import json
from dataclasses import dataclass

import pytest
from rig import toolchains
from rig.agent import Agent
from rig.project import Project


@dataclass
class Suite:
    """The price in the file `code` has to be 10. The slow test in the file `tests` adds a line to `~/slow`."""

    command: str
    code: str
    tests: str
    files: dict[str, str]
    added: str


def javascript(command: str, head: str) -> Suite:
    tests = f"""{head}
import assert from "node:assert";
import {{ appendFileSync }} from "node:fs";
import {{ price }} from "../shop.js";

describe("shop", () => {{
  it("is slow", async () => {{
    appendFileSync(`${{process.env.HOME}}/slow`, "ran\\n");
    await new Promise((done) => setTimeout(done, 3000));
  }});
  it("has a price (in €)", () => assert.equal(price, 10));
}});
"""
    package = json.dumps({"type": "module", "scripts": {"test": command}})
    files = {"package.json": package, ".gitignore": "node_modules\n", "shop.js": "export const price = 10;\n"}
    added = '\nit("is new", () => {\n  assert.ok(price);\n});\n'
    return Suite("npm test", "shop.js", "test/shop.test.js", files | {"test/shop.test.js": tests}, added)


PYTHON = {
    ".gitignore": "__pycache__\n",
    "shop.py": "PRICE = 10\n",
    "test_shop.py": """import os
import time
import unittest

import shop


class Shop(unittest.TestCase):
    def test_slow(self):
        with open(os.path.expanduser("~/slow"), "a") as log:
            log.write("ran\\n")
        time.sleep(3)

    def test_price(self):
        self.assertEqual(shop.PRICE, 10)
""",
}
PYTHON_ADDED = "\n    def test_new(self):\n        self.assertTrue(shop.PRICE)\n"
GO = {
    "go.mod": "module shop\n\ngo 1.22\n",
    "shop.go": "package shop\n\nconst Price = 10\n",
    "shop_test.go": """package shop

import (
\t"os"
\t"testing"
\t"time"
)

func TestSlow(t *testing.T) {
\tlog, _ := os.OpenFile(os.Getenv("HOME")+"/slow", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
\tlog.WriteString("ran\\n")
\ttime.Sleep(3 * time.Second)
}

func TestPrice(t *testing.T) {
\tif Price != 5+5 {
\t\tt.Fatal(Price)
\t}
}
""",
}
RUST = {
    ".gitignore": "target\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub const PRICE: u8 = 10;\n",
    "tests/shop.rs": """use std::io::Write;

#[test]
fn slow() {
    let path = std::env::var("HOME").unwrap() + "/slow";
    writeln!(std::fs::File::options().create(true).append(true).open(path).unwrap(), "ran").unwrap();
    std::thread::sleep(std::time::Duration::from_secs(3));
}

#[test]
fn price() {
    assert_eq!(shop::PRICE, 10);
}
""",
}
SUITES = {
    "pytest": Suite("pytest", "shop.py", "test_shop.py", PYTHON, PYTHON_ADDED),
    "unittest": Suite("python -B -m unittest", "shop.py", "test_shop.py", PYTHON, PYTHON_ADDED),
    "go": Suite("go test ./...", "shop.go", "shop_test.go", GO, "\nfunc TestNew(t *testing.T) {\n\tt.Log(Price)\n}\n"),
    "cargo": Suite(
        "cargo test --no-fail-fast", "src/lib.rs", "tests/shop.rs", RUST, "\n#[test]\nfn new() {\n    price();\n}\n"
    ),
    "node": javascript("node --test", 'import { describe, it } from "node:test";'),
    "vitest": javascript("vitest run", 'import { describe, it } from "vitest";'),
    "jest": javascript('NODE_OPTIONS="$NODE_OPTIONS --experimental-vm-modules" jest', ""),
    "mocha": javascript("mocha --timeout 9000", ""),
}


def begin(project: Project, suite: Suite) -> Agent:
    states = {"work": {"prompt": "Work.", "checks": [{"tests": suite.command}], "on_complete": "done"}}
    agent = Agent(
        project, suite.files, "--test", suite.command, initial="work", states=states | {"done": {"type": "final"}}
    )
    if "package.json" in suite.files:
        (project.bin / "npm").unlink()
        toolchains.install_node_packages(project)
    return agent


def slow_runs(project: Project) -> int:
    return len((project.scratch / "home/slow").read_text().splitlines())


@pytest.mark.parametrize("suite", SUITES.values(), ids=SUITES)
def test_a_second_wrong_claim_is_answered_by_the_failed_test_alone(project: Project, suite: Suite) -> None:
    agent, code = begin(project, suite), suite.files[suite.code]
    agent.work("Tidy the shop.", {suite.code: code.replace("10", "9")})
    assert "1 test failed, 1 passed" in agent.stop()
    before = slow_runs(project)
    agent.change({suite.code: code.replace("10", "8 + 0")})
    assert "1 test still fails" in agent.stop()
    assert slow_runs(project) == before
    agent.change({suite.code: code.replace("10", "(5 + 5)")})
    assert (agent.stop(), agent.verdict(), slow_runs(project)) == ("", "plain", before + 1)


@pytest.mark.parametrize("suite", SUITES.values(), ids=SUITES)
def test_only_adding_a_test_runs_the_suite_once(project: Project, suite: Suite) -> None:
    agent = begin(project, suite)
    agent.work("Add a test.", {suite.tests: suite.files[suite.tests] + suite.added})
    assert (agent.stop(), agent.verdict(), slow_runs(project)) == ("", "plain", 1)


def test_a_test_that_fails_only_on_its_own_does_not_hold_up_the_suite(project: Project) -> None:
    needs_the_other = "\n    def test_then(self):\n        self.assertEqual((shop.PRICE, Shop.has_run), (10, True))\n"
    tests = (
        PYTHON["test_shop.py"].replace("time.sleep(3)", "time.sleep(3)\n        Shop.has_run = True") + needs_the_other
    )
    agent = begin(project, Suite("pytest", "shop.py", "test_shop.py", PYTHON | {"test_shop.py": tests}, ""))
    agent.work("Tidy the shop.", {"shop.py": "PRICE = 9\n"})
    assert "2 tests failed" in agent.stop()
    agent.change({"shop.py": "PRICE = 5 + 5\n"})
    assert (agent.stop(), agent.verdict()) == ("", "plain")
