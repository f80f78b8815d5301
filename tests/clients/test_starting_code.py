"""Ways in which a trial on the starting code could give a wrong proof, or write to the project."""

import pytest
from rig import calculators, toolchains
from rig.calculators import EXPECT, PYPROJECT, PYTEST, Files
from rig.project import Json, Project
from rig.steps import ALSO_BEFORE, begin, begin_steps, check_without_a_trace, findings, proven

PYTHON = calculators.python("src/calc")
MUL_AND_ZERO = {"Add multiplication": "test_mul", "Add powers": "test_zero"}
STUB = {
    "src/calc/__init__.py": PYTHON.start["src/calc/__init__.py"] + "def mul(a, b):\n    raise NotImplementedError\n",
    "tests/test_mul.py": "from calc import mul\n" + PYTEST.one("test_mul", "pass"),
}


def passing(files: Files) -> Files:
    return {path: text.replace("41", "40") for path, text in files.items()}


def check_declared(project: Project, command: str, files: Files) -> Json:
    check = {"declared_tests": [command], "fails_without_change": True}
    begin(project, PYTHON.start, toolchains.sync_with_uv, [check], "Add multiplication")
    project.write(files)
    project.succeed("agnt", "claim", "done", "--test", command)
    [evidence] = check_without_a_trace(project, command)["checks"]
    return dict(evidence)


@pytest.mark.parametrize("command", ["uv run pytest", ".venv/bin/pytest"])
def test_a_declared_test_of_an_editable_install_fails_without_the_change(project: Project, command: str) -> None:
    mended = {
        "src/calc/__init__.py": PYTHON.start["src/calc/__init__.py"].replace("b - a", "a - b"),
        "tests/test_sub.py": "from calc import sub\n" + PYTEST.one("test_sub", "assert sub(5, 3) == 2"),
    }
    evidence = check_declared(project, command, mended)
    assert (evidence["outcome"], evidence["summary"]) == ("passed", "2 tests passed, and they fail without the change")


def test_a_stub_with_an_empty_test_is_no_declared_proof(project: Project) -> None:
    evidence = check_declared(project, ".venv/bin/pytest", STUB)
    assert evidence["outcome"] == "failed"
    assert evidence["summary"].endswith("also pass with the non-test changes taken out, or assert nothing")


def test_a_stop_is_sent_back_for_a_stub_and_accepted_for_the_work(project: Project) -> None:
    begin_steps(project, PYTHON.start, toolchains.sync_with_uv, "uv run pytest", {"Add multiplication": "test_mul"})
    project.write(STUB)
    assert ALSO_BEFORE[1] in project.stop()["reason"]
    (project.root / "tests/test_mul.py").unlink()
    project.write(passing(PYTHON.end))
    assert "agnt: accepted. 1 of 1 step" in project.stop()["systemMessage"]
    assert [step["status"] for step in project.state()["steps"]] == ["proven"]


def test_a_recipe_that_syncs_does_not_remove_a_package_that_the_run_added(project: Project) -> None:
    start = PYTHON.start | {"Makefile": "test:\n\tuv sync\n\tuv run pytest\n"}
    begin_steps(project, start, toolchains.sync_with_uv, "make test", MUL_AND_ZERO)
    project.write(PYTHON.end | {"pyproject.toml": PYPROJECT.replace('["pytest"]', '["pytest", "setuptools"]')})
    assert findings(project, "make test") == [proven("test_mul"), ALSO_BEFORE]


def test_what_a_script_generates_in_node_modules_stays_in_the_copy(project: Project) -> None:
    work = calculators.es_modules()
    scripts = {"pretest": "mkdir -p node_modules/.client && cp src/calc.js node_modules/.client", "test": "node --test"}
    start = work.start | {
        ".gitignore": "node_modules\n",
        "package.json": calculators.package_json(type="module", scripts=scripts),
    }
    begin_steps(project, start, toolchains.provide_npm, "npm test", MUL_AND_ZERO)
    project.write(work.end)
    assert findings(project, "npm test") == [proven("test_mul"), ALSO_BEFORE]


def test_a_new_vitest_configuration_comes_along_with_the_tests(project: Project) -> None:
    work = calculators.vitest_workspace()
    start = work.start | {"package.json": calculators.package_json(scripts={"test": "vitest run"})}
    begin_steps(project, start, toolchains.install_node_packages, "npm test", MUL_AND_ZERO)
    project.write(work.end | {"vitest.config.mjs": 'export default { test: { projects: ["packages/app"] } };\n'})
    assert findings(project, "npm test") == [proven("test_mul"), ALSO_BEFORE]


def test_a_new_class_that_a_group_sets_up_is_proven_and_its_neighbour_is_not(project: Project) -> None:
    work = calculators.commonjs("jest")
    tests = {"Add a cart": "test_total", "Add powers": "test_zero"}
    begin_steps(project, work.start, toolchains.install_node_packages, "npm test", tests)
    group = "const cart = new Cart();\n" + EXPECT.tests([("test_total", "cart.total()", 0)])
    project.write(
        {
            "src/cart.js": "class Cart {\n  total() {\n    return 0;\n  }\n}\nmodule.exports = { Cart };\n",
            "test/cart.test.js": 'const { add } = require("../src/calc");\nconst { Cart } = require("../src/cart");\n'
            + f'describe("cart", () => {{\n{group}}});\n'
            + EXPECT.tests([("test_zero", "add(2, 0)", 2)]),
        }
    )
    assert findings(project, "npm test") == [proven("cart > test_total"), ALSO_BEFORE]


def test_a_python_test_of_a_new_object_at_the_top_of_its_file_is_proven(project: Project) -> None:
    work = calculators.python("calc")
    tests = {"Add a cart": "test_total", "Add powers": "test_zero"}
    begin_steps(project, work.start, toolchains.provide_python, "python -m pytest", tests)
    project.write(
        {
            "calc/cart.py": "class Cart:\n    def total(self):\n        return 0\n",
            "tests/test_cart.py": "from calc import add\nfrom calc.cart import Cart\n\nEMPTY = Cart()\n"
            + PYTEST.tests([("test_total", "EMPTY.total()", 0), ("test_zero", "add(2, 0)", 2)]),
        }
    )
    assert findings(project, "python -m pytest") == [proven("test_total"), ALSO_BEFORE]


def test_a_new_crate_for_the_tests_proves_nothing_and_a_new_module_with_its_own_tests_does(project: Project) -> None:
    work = calculators.rust()
    library = {
        "../same/Cargo.toml": '[package]\nname = "same"\nedition = "2024"\n',
        "../same/src/lib.rs": "pub fn same(a: i32, b: i32) -> bool { a == b }\n",
    }
    tests = {"Work out the tax": "test_tax", **MUL_AND_ZERO}
    begin_steps(project, work.start | library, toolchains.provide_cargo, "cargo test", tests)
    dependency = f'[dev-dependencies]\nsame = {{ path = "{project.scratch}/same" }}\n'
    code = work.end["src/lib.rs"].partition("#[cfg(test)]")[0]
    tax_tests = "#[cfg(test)]\nmod tests {\n    use super::*;\n" + calculators.RUST.tests([("test_tax", "tax(50)", 5)])
    project.write(
        {
            "Cargo.toml": work.start["Cargo.toml"] + dependency,
            "src/lib.rs": code + "".join(work.start["src/lib.rs"].partition("#[cfg(test)]")[1:]),
            "src/rates.rs": work.end["src/rates.rs"] + tax_tests + "}\n",
            "tests/api.rs": "use calc::{add, mul};\nuse same::same;\n"
            + calculators.RUST.one("test_mul", "assert!(same(mul(2, 3), 6));")
            + calculators.RUST.one("test_zero", "assert!(same(add(2, 0), 2));"),
        }
    )
    assert findings(project, "cargo test") == [proven("test_tax"), proven("test_mul"), ALSO_BEFORE]


def test_a_new_go_module_for_the_tests_proves_nothing_and_a_new_package_does(project: Project) -> None:
    work = calculators.go()
    library = {
        "../is/go.mod": "module example.com/is\n\ngo 1.22\n",
        "../is/is.go": "package is\n\nfunc Same(a, b int) bool { return a == b }\n",
    }
    tests = {"Work out the tax": "TestTax", "Add powers": "TestZero"}
    begin_steps(project, work.start | library, toolchains.provide_go, "go test ./...", tests)
    dependency = f"\nrequire example.com/is v1.0.0\n\nreplace example.com/is => {project.scratch}/is\n"
    project.write(
        {
            "go.mod": work.start["go.mod"] + dependency,
            "rates/rates.go": work.end["rates/rates.go"],
            "rates/rates_test.go": 'package rates_test\n\nimport "testing"\nimport "example.com/calc/rates"\n'
            + calculators.GO.tests([("TestTax", "rates.Tax(50)", 5)]),
            "zero_test.go": 'package calc\n\nimport "testing"\nimport "example.com/is"\n'
            + calculators.GO.one("TestZero", "if !is.Same(add(2, 0), 2) {\n\t\tt.Fail()\n\t}"),
        }
    )
    assert findings(project, "go test ./...") == [proven("TestTax"), ALSO_BEFORE]
