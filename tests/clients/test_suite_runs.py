"""In the checkout a suite runs whole, and only adding tests runs it once."""

import json
from dataclasses import dataclass

import pytest
from rig import toolchains
from rig.agent import Agent
from rig.project import Project


@dataclass
class Suite:
    """The price in the file `code` has to be 10. One test in the file `tests` adds a line to `~/runs`."""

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
  it("counts", () => {{
    appendFileSync(`${{process.env.HOME}}/runs`, "ran\\n");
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
import unittest

import shop


class Shop(unittest.TestCase):
    def test_counts(self):
        with open(os.path.expanduser("~/runs"), "a") as log:
            log.write("ran\\n")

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
)

func TestCounts(t *testing.T) {
\tlog, _ := os.OpenFile(os.Getenv("HOME")+"/runs", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
\tlog.WriteString("ran\\n")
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
fn counts() {
    let path = std::env::var("HOME").unwrap() + "/runs";
    writeln!(std::fs::File::options().create(true).append(true).open(path).unwrap(), "ran").unwrap();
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
    "mocha": javascript("mocha", ""),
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


def runs(project: Project) -> int:
    return len((project.scratch / "home/runs").read_text().splitlines())


@pytest.mark.parametrize("suite", SUITES.values(), ids=SUITES)
def test_only_adding_a_test_runs_the_suite_once(project: Project, suite: Suite) -> None:
    agent = begin(project, suite)
    agent.work("Add a test.", {suite.tests: suite.files[suite.tests] + suite.added})
    assert (agent.stop(), agent.verdict(), runs(project)) == ("", "plain", 1)


def test_no_test_runs_without_the_one_that_keeps_it_from_the_database(project: Project) -> None:
    database = project.scratch / "home/database"
    database.write_text("rows")
    tests = f"""import os, time, shop

DATABASE = [{str(database)!r}]

def test_points_elsewhere():
    DATABASE[0] = os.devnull
    time.sleep(3)

def test_reset():
    open(DATABASE[0], "w").close()
    assert shop.PRICE == 10
"""
    agent = begin(project, Suite("pytest", "shop.py", "test_shop.py", PYTHON | {"test_shop.py": tests}, ""))
    agent.work("Tidy the shop.", {"shop.py": "PRICE = 9\n"})
    assert "1 test failed" in agent.stop()
    agent.change({"shop.py": "PRICE = 5 + 5\n"})
    assert (agent.stop(), agent.verdict(), database.read_text()) == ("", "plain", "rows")
