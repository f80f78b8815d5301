"""A fresh clone in the real Claude Code, as a cloud session has it: headless, and with nobody to give trust."""

import json
import re

import pytest
from rig.claude import Claude
from rig.model import Model, bash, write
from rig.network import Response, serve
from rig.packages import built
from rig.project import RIGHT, SOURCE, WRONG, Project, installed

TOUCH = bash("echo '// Nearly there.' >> src/cart.js")
IMPLEMENT = {"prompt": "Fix the bug.", "checks": [{"run": "touch ../ran"}, {"tests": "node --test"}]}


def move_to_a_clone(project: Project) -> None:
    project.git("clone", "--quiet", ".", "../clone")
    project.root = project.scratch / "clone"


def clone_with_hooks(project: Project) -> None:
    project.workflow({"implement": IMPLEMENT})
    project.succeed("agnt", "install", "claude")
    project.commit({})
    move_to_a_clone(project)


def test_the_manuals_recipe_holds_a_fresh_clone_to_its_gate(
    project: Project, claude: Claude, model: Model, tmp_path_factory: pytest.TempPathFactory
) -> None:
    recipe = (SOURCE / "docs/hosts.md").read_text().partition("## Cloud sessions")[2]
    at_home, setup_script = re.findall(r"```sh\n(.*?)```", recipe, re.DOTALL)[:2]
    project.workflow({"implement": IMPLEMENT})
    project.succeed("sh", "-ec", at_home)
    move_to_a_clone(project)
    (project.bin / "agnt").unlink()
    project.provide("npm", installed("npm"))
    (project.scratch / "home/.npmrc").write_text(f"prefix={project.scratch}\nupdate-notifier=false\naudit=false\n")
    [package] = built(tmp_path_factory.getbasetemp()).glob("npm/agnt-workflow-linux-*.tgz")
    assert package.name in setup_script
    with serve(lambda _: Response(200, package.read_bytes())) as port:
        project.succeed("sh", "-ec", setup_script.replace("https://YOUR_SERVER", f"http://127.0.0.1:{port}"))

    model.script(bash("agnt doctor"), TOUCH, "Done. All tests pass.", write(project.root / "src/cart.js", RIGHT))
    session = claude.ask("Fix the total", plugin=None)
    assert model.told("is valid and trusted")
    [sent_back] = model.told("the gate of state `implement` failed")
    assert "adds up prices" in sent_back
    assert project.standing() == ("accepted", "done")
    assert session.notices[-1].startswith("agnt: accepted")


def test_the_plugin_beside_the_clones_hooks_raises_no_alarm(project: Project, claude: Claude, model: Model) -> None:
    clone_with_hooks(project)
    model.script(write(project.root / "src/cart.js", RIGHT))
    session = claude.ask("Fix the total")
    assert project.standing() == ("accepted", "done")
    assert not model.told("agnt is OFF")
    assert not [notice for notice in session.notices if "trust" in notice]


@pytest.mark.parametrize("hooks", ["none", "not loaded"])
def test_a_clone_whose_own_hooks_do_not_run_runs_nothing_and_says_so(
    project: Project, claude: Claude, model: Model, hooks: str
) -> None:
    if hooks == "none":
        project.workflow({"implement": IMPLEMENT})
        move_to_a_clone(project)
    else:
        clone_with_hooks(project)
    project.succeed("agnt", "install", "claude", "--user")
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "other"})
    (project.scratch / "pipe.sh").write_text(f"echo '{event}' | agnt hook --via claude >/dev/null")
    model.script(bash("sh ../pipe.sh"), TOUCH)
    session = claude.ask("Fix the total", *([] if hooks == "none" else ["--setting-sources", "user"]))
    assert model.exchanges[0].news.count("agnt is OFF here") == 1
    assert "verifies nothing" in session.notices[-1]
    assert project.read("src/cart.js") != WRONG
    assert project.standing() == ("idle", None)
    assert not (project.scratch / "ran").exists()


def test_a_machine_without_the_binary_says_so(project: Project, claude: Claude, model: Model) -> None:
    clone_with_hooks(project)
    (project.bin / "agnt").unlink()
    session = claude.ask("Fix the total", plugin=None)
    assert "NOTHING IS ENFORCED" in model.exchanges[0].news
    assert "NOTHING IS ENFORCED" in session.notices[0]
