"""`agnt run` with nobody there, on real Python and Node tools and a real terminal."""

import json
import sys

import pytest
from rig.claude import Claude
from rig.model import Model, bash
from rig.project import Project, given, installed, wait_until

PACKAGE = {
    "pyproject.toml": '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
    '[project]\nname = "shop"\nversion = "1"\n[tool.setuptools.packages.find]\nwhere = ["lib"]\n',
    "lib/shop/__init__.py": "TOTAL = 5\n",
    "tests/test_shop.py": "import shop\n\n\ndef test_total():\n    assert shop.TOTAL == 5\n",
    ".gitignore": ".venv/\n*.egg-info/\nbuild/\n",
}
FIX = bash("sed -i 's/sum - price/sum + price/' src/cart.js")


@pytest.mark.parametrize("place", [".venv", "../venv"], ids=["in the checkout", "beside it"])
@pytest.mark.parametrize(
    "check", [{"tests": "pytest tests"}, {"run": "PYTHONPATH=. python -c 'import shop'"}], ids=["tests", "run"]
)
def test_an_active_editable_install_does_not_hide_the_worktree(project: Project, place: str, check: dict) -> None:
    project.commit(PACKAGE)
    venv = (project.root / place).resolve()
    project.succeed(sys.executable, "-m", "venv", venv)
    project.succeed(
        venv / "bin/pip", "install", "-q", "--no-index", "--find-links", given("WHEELS"), "pytest", "-e", "."
    )
    project.environment |= {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{project.environment['PATH']}"}
    project.workflow({"work": {"prompt": "Work.", "checks": [check], "retries": 0}})
    for line, code in [("echo 'def (' >>", 11), ("echo 'TAX = 1' >>", 0)]:
        done = project.run("agnt", "run", "--worktree", "task", "--agent-cmd", f"{line} lib/shop/__init__.py")
        assert done.returncode == code
    assert project.succeed("python", "-c", "import shop; print(shop.__file__)").startswith(f"{project.root}/lib")


def test_a_test_command_may_be_run_on_one_file(project: Project, claude: Claude, model: Model) -> None:
    project.gate({"tests": "node --test --test-reporter=tap"})
    model.script(FIX, bash("node --test test/cart.test.js"))
    done = project.run("agnt", "run", "Fix the total")
    assert done.returncode == 0
    assert "may also run `node --test`" in done.stderr
    assert model.told("pass 1")


def test_a_run_outlasts_its_terminal(project: Project, claude: Claude, model: Model) -> None:
    project.gate({"tests": "node --test"})
    tmux = [installed("tmux"), "-S", project.scratch / "tmux"]

    def close_terminal(_: object) -> object:
        project.succeed(*tmux, "kill-server")
        return FIX

    model.script(close_terminal, "It adds now.")
    project.succeed(*tmux, "new-session", "-d", f"PATH={project.environment['PATH']} bash --norc")
    project.succeed(*tmux, "send-keys", "agnt run --worktree 'Fix the total'", "Enter")
    wait_until(lambda: any(run["commit"] for run in json.loads(project.succeed("agnt", "runs", "--json"))))
    project.git("merge", "--quiet", "agnt/fix-the-total")
    project.succeed("node", "--test")
    assert "It adds now." in project.succeed("agnt", "report")
