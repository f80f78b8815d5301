"""bench/stops.py on a tiny project. Its figures mean nothing here."""

import subprocess
import sys

from rig.project import RIGHT, SOURCE, TEST, Project, given

DOUBLE = "exports.double = (price) => price * 2;\n"
DOUBLE_TEST = 'test("doubles", () => assert.equal(require("../src/cart.js").double(1234567890), 2 * 1234567890));\n'


def benchmark(project: Project, proof: str) -> subprocess.CompletedProcess[str]:
    checks = [
        {"tests": "node --test", "when": ["**"]},
        {"run": "node --check src/cart.js", "name": "lint"},
        {"steps": ".agnt/work/steps.md", "reader": True},
    ]
    project.write({"src/cart.js": RIGHT})
    project.workflow({"work": {"checks": checks}}, initial="work")
    project.write({"src/cart.js": RIGHT + DOUBLE, "test/cart.test.js": TEST + DOUBLE_TEST})
    project.write(
        {
            "../patch": project.git("diff") + "\n",
            "../short": "Add double",
            "../long": "Add a function that doubles a price, and cover it with a test. The spring sale will need it.",
            "../none": "",
            "../proofs": proof,
        }
    )
    project.git("checkout", ".")
    jobs = ["--job", "../patch", "../short", "../none", "--long-job", "../patch", "../long", "../proofs"]
    script = SOURCE / "bench/stops.py"
    return project.run(sys.executable, "-B", script, ".", "--agnt", given("AGNT_BIN"), "--rounds", "1", *jobs)


def assert_is_left_as_found(project: Project) -> None:
    assert project.git("status", "--porcelain") == ""
    assert project.state() == {"status": "idle"}


def test_every_case_is_timed(project: Project) -> None:
    done = benchmark(project, "test: doubles")
    assert done.returncode == 0
    for case in ["`node --test`, alone", "A stop, against the script", "A stop after that", "1 of 1 step: 1 proven"]:
        assert case in done.stdout
    assert_is_left_as_found(project)


def test_a_stop_that_proves_nothing_gives_no_figure(project: Project) -> None:
    done = benchmark(project, "test: adds up prices")
    assert done.returncode == 1
    assert "the stop should have passed every check and proven every step" in done.stderr
    assert "×" not in done.stdout
    assert_is_left_as_found(project)
