"""One small piece of work, in each language: the files at the start, and those that the agent then writes.

The work adds `mul`, adds a module with `tax`, and mends `sub`. Every language has the same tests of it.
"""

import json
from dataclasses import dataclass

Files = dict[str, str]

# Each test's name, the call that it makes, and the value that it expects.
OLD_TESTS = [("test_add", "add(2, 3)", 5)]
NEW_TESTS = [
    ("test_mul", "mul(2, 3)", 6),
    ("test_sub", "sub(5, 3)", 2),
    ("test_tax", "tax(50)", 5),
    ("test_zero", "add(2, 0)", 2),
    ("test_wrong", "add(20, 20)", 41),
]


@dataclass
class Work:
    start: Files
    end: Files


@dataclass
class Dialect:
    """How a test is written, and how it asserts."""

    test: str
    assertion: str

    def one(self, name: str, body: str) -> str:
        return self.test.replace("NAME", name).replace("BODY", body)

    def tests(self, rows: list[tuple[str, str, int]]) -> str:
        return "".join(
            self.one(name, self.assertion.replace("CALL", call).replace("VALUE", str(value)))
            for name, call, value in rows
        )

    def old(self) -> str:
        return self.tests(OLD_TESTS)

    def new(self, nothing: str = "") -> str:
        return self.tests(OLD_TESTS + NEW_TESTS) + self.one("test_empty", nothing) + self.one("test_call", "mul(4, 4);")


PYTEST = Dialect("\n\ndef NAME():\n    BODY\n", "assert CALL == VALUE")
UNITTEST = Dialect("\n    def NAME(self):\n        BODY\n", "self.assertEqual(CALL, VALUE)")
EXPECT = Dialect('\ntest("NAME", () => {\n  BODY\n});\n', "expect(CALL).toBe(VALUE);")
ASSERT = Dialect(EXPECT.test, "assert.strictEqual(CALL, VALUE);")
GO = Dialect(
    "\nfunc NAME(t *testing.T) {\n\tBODY\n}\n", 'if got := CALL; got != VALUE {\n\t\tt.Errorf("%d != VALUE", got)\n\t}'
)
RUST = Dialect("\n    #[test]\n    fn NAME() {\n        BODY\n    }\n", "assert_eq!(CALL, VALUE);")

PYPROJECT = """\
[project]
name = "calc"
version = "0.1.0"
requires-python = ">=3.11"

[dependency-groups]
dev = ["pytest"]

[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"

# The wheels at hand are those for this platform.
[tool.uv]
environments = ["sys_platform == 'linux'"]
"""


def functions(template: str) -> tuple[str, str, str]:
    """The code at the start, the same file at the end, and the new module."""

    def function(name: str, value: str) -> str:
        return template.replace("NAME", name).replace("VALUE", value)

    add = function("add", "a + b")
    tax = function("tax", "a / 10").replace(", b: i32", "").replace(", b", "")
    return add + function("sub", "b - a"), add + function("sub", "a - b") + function("mul", "a * b"), tax


def python(package: str, dialect: Dialect = PYTEST) -> Work:
    old, new, tax = functions("def NAME(a, b):\n    return VALUE\n\n\n")
    head = "import unittest\n\n\nclass Calc(unittest.TestCase):" if dialect is UNITTEST else ""
    imports = "from calc import add, mul, sub\nfrom calc.rates import tax\n"
    return Work(
        {
            ".gitignore": "__pycache__/\n.venv/\n*.egg-info/\n",
            "pyproject.toml": PYPROJECT,
            f"{package}/__init__.py": old,
            "tests/test_calc.py": "from calc import add\n" + head + dialect.old(),
        },
        {
            f"{package}/__init__.py": new,
            f"{package}/rates.py": tax,
            "tests/test_calc.py": imports + head + dialect.new("pass"),
        },
    )


def package_json(**fields: object) -> str:
    return json.dumps(fields, indent=2) + "\n"


def commonjs(script: str) -> Work:
    old, new, tax = functions("exports.NAME = (a, b) => VALUE;\n")
    imports = 'const { add, mul, sub } = require("../src/calc");\nconst { tax } = require("../src/rates");\n'
    return Work(
        {
            ".gitignore": "node_modules\n",
            "package.json": package_json(name="calc", scripts={"test": script}),
            "src/calc.js": old,
            "test/calc.test.js": 'const { add } = require("../src/calc");\n' + EXPECT.old(),
        },
        {"src/calc.js": new, "src/rates.js": tax, "test/calc.test.js": imports + EXPECT.new()},
    )


def es_modules() -> Work:
    old, new, tax = functions("export function NAME(a, b) {\n  return VALUE;\n}\n")
    head = 'import assert from "node:assert";\nimport test from "node:test";\n'
    imports = 'import { add, mul, sub } from "../src/calc.js";\nimport { tax } from "../src/rates.js";\n'
    return Work(
        {
            "package.json": package_json(
                name="calc", type="module", scripts={"test": "node --test --test-reporter=spec"}
            ),
            "src/calc.js": old,
            "test/calc.test.js": head + 'import { add } from "../src/calc.js";\n' + ASSERT.old(),
        },
        {"src/calc.js": new, "src/rates.js": tax, "test/calc.test.js": head + imports + ASSERT.new()},
    )


def vitest_with_a_page() -> Work:
    """As in most front ends, a package sets the tests up, and Vite serves it as it would to a browser."""
    old, new, tax = functions("export function NAME(a, b) {\n  return VALUE;\n}\n")
    imports = 'import { add, mul, sub } from "../src/calc.js";\nimport { tax } from "../src/rates.js";\n'
    settings = {"globals": True, "environment": "happy-dom", "setupFiles": ["@testing-library/jest-dom/vitest"]}
    return Work(
        {
            ".gitignore": "node_modules\n",
            "package.json": package_json(name="calc", type="module", scripts={"test": "vitest run"}),
            "vitest.config.js": f"export default {json.dumps({'test': settings})};\n",
            "src/calc.js": old,
            "test/calc.test.js": 'import { add } from "../src/calc.js";\n' + EXPECT.old(),
        },
        {"src/calc.js": new, "src/rates.js": tax, "test/calc.test.js": imports + EXPECT.new()},
    )


def vitest_workspace() -> Work:
    """The tests are in one package, and reach the code in another through its link in `node_modules`."""
    old, new, tax = functions("export function NAME(a: number, b): number {\n  return VALUE;\n}\n")
    head = 'import { expect, test } from "vitest";\n'
    imports = 'import { add, mul, sub } from "@shop/calc";\nimport { tax } from "@shop/calc/rates";\n'
    exports = {".": "./src/index.ts", "./*": "./src/*.ts"}
    scripts = {"test": "npm test --workspaces --if-present"}
    return Work(
        {
            ".gitignore": "node_modules\n",
            "package.json": package_json(name="shop", workspaces=["packages/*"], scripts=scripts),
            "packages/calc/package.json": package_json(name="@shop/calc", type="module", exports=exports),
            "packages/calc/src/index.ts": old,
            "packages/app/package.json": package_json(name="@shop/app", type="module", scripts={"test": "vitest run"}),
            "packages/app/test/calc.test.ts": head + 'import { add } from "@shop/calc";\n' + EXPECT.old(),
        },
        {
            "packages/calc/src/index.ts": new,
            "packages/calc/src/rates.ts": tax,
            "packages/app/test/calc.test.ts": head + imports + EXPECT.new(),
        },
    )


def go() -> Work:
    old, new, tax = functions("\nfunc NAME(a, b int) int {\n\treturn VALUE\n}\n")
    old_tests, new_tests = (tests.replace("func test_", "func Test_") for tests in (GO.old(), GO.new()))
    imports = 'package calc\n\nimport (\n\t"testing"\n\n\t"example.com/calc/rates"\n)\n'
    return Work(
        {
            "go.mod": "module example.com/calc\n\ngo 1.22\n",
            "calc.go": "package calc\n" + old,
            "calc_test.go": 'package calc\n\nimport "testing"\n' + old_tests,
        },
        {
            "calc.go": "package calc\n" + new,
            "rates/rates.go": "package rates\n" + tax.replace("tax(", "Tax("),
            "calc_test.go": imports + new_tests.replace(":= tax(", ":= rates.Tax("),
        },
    )


def rust() -> Work:
    old, new, tax = functions("pub fn NAME(a: i32, b: i32) -> i32 {\n    VALUE\n}\n\n")
    head = "#[cfg(test)]\nmod tests {\n"
    imports = "    use super::rates::tax;\n    use super::{add, mul, sub};\n"
    return Work(
        {
            ".gitignore": "/target\n",
            "Cargo.toml": '[package]\nname = "calc"\nedition = "2024"\n',
            "src/lib.rs": old + head + "    use super::add;\n" + RUST.old() + "}\n",
        },
        {"src/lib.rs": "pub mod rates;\n\n" + new + head + imports + RUST.new() + "}\n", "src/rates.rs": tax},
    )
