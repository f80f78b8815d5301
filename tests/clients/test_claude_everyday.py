"""An ordinary day in the real Claude Code, with agnt and without."""

import json

import pytest
from rig import job
from rig.claude import Claude
from rig.model import Model, bash, write
from rig.project import RIGHT, WRONG, Project
from rig.terminal import Terminal

PACKAGE = {
    "package.json": json.dumps({"scripts": {"test": "node --test"}}),
    "test/green.test.js": 'require("node:test")("is green", () => {});\n',
}


def provide_npm(project: Project) -> None:
    (project.bin / "npm").write_text("#!/bin/sh\nexec node --test\n")
    (project.bin / "npm").chmod(0o755)


@pytest.mark.parametrize("has_agnt", [False, True])
def test_small_work_takes_no_extra_turn_and_shows_no_problem(
    project: Project, model: Model, terminal: Terminal, has_agnt: bool
) -> None:
    project.git("init", "--quiet", "--bare", "../remote")
    project.git("remote", "add", "origin", "../remote")
    if has_agnt:
        project.succeed("agnt", "init", "--test", "node --test")
    else:
        terminal.plugin = None
    project.commit({"README.md": "# Shop\n"})
    project.git("push", "--quiet", "--set-upstream", "origin", "main")
    day = [
        ("What does total do?", [bash("cat src/cart.js")]),
        ("Fix the total", [bash("sed -i 's/sum - price/sum + price/' src/cart.js")]),
        ("Also export a tax rate", [write(project.root / "src/tax.js", "exports.rate = 0.2;\n")]),
        ("Describe it in the docs", [write(project.root / "docs/tax.md", "It is 20%.\n")]),
        (
            "The rate is 19%, fix it and push",
            [bash("sed -i s/0.2/0.19/ src/tax.js"), bash("git add -A && git commit -qm Tax && git push -q")],
        ),
    ]
    model.script(job.reading({"quote": "push", "verdict": "done", "proof": "check: pushed"}), when=job.READER)
    terminal.open("--allowedTools", "Bash,Write")
    requests = []
    for number, (prompt, calls) in enumerate(day):
        before = len(model.exchanges)
        model.script(*calls, f"That was turn {number}.")
        terminal.enter(prompt)
        terminal.wait_for(f"That was turn {number}.")
        terminal.wait_until_idle()
        requests.append(len(model.exchanges) - before)
    # Only the request to push is read.
    assert requests == [2, 2, 2, 2, 4 if has_agnt else 3]
    assert project.git("rev-parse", "HEAD") == project.git("rev-parse", "origin/main")
    screen = terminal.screen()
    assert screen.count("agnt: accepted") == (4 if has_agnt else 0)
    assert "problem" not in screen and "error" not in screen.lower()


def test_init_off_and_on_from_inside_a_session(project: Project, model: Model, terminal: Terminal) -> None:
    provide_npm(project)
    project.commit(PACKAGE)
    terminal.open("--allowedTools", "Bash")
    terminal.enter("/agnt:init")
    terminal.wait_for("1 test failed, 1 passed")
    terminal.wait_for("/agnt:init --force --known-failures")
    terminal.enter("/agnt:off 1h")
    terminal.wait_for("off in this checkout")
    assert model.exchanges == []
    model.script(bash("echo >> src/cart.js"), "Touched.")
    terminal.enter("Touch it")
    terminal.wait_for("Touched.")
    terminal.wait_until_idle()
    assert terminal.screen().count("nothing is verified") == 2 and project.runs() == []
    terminal.enter("/agnt:on")
    terminal.wait_for("agnt: on.")
    model.script(bash("sed -i 's/sum - price/sum + price/' src/cart.js"), "Fixed.")
    terminal.enter("Fix the total")
    terminal.wait_for("agnt: accepted")
    assert project.read("src/cart.js").strip() == RIGHT.strip()


def test_init_at_a_terminal_tries_the_tests_and_offers_to_excuse_the_red(project: Project) -> None:
    provide_npm(project)
    project.commit(PACKAGE | {"src/cart.js": WRONG + "setTimeout(() => {}, 2500);\n"})
    terminal = Terminal(project)
    terminal.start("sh", "-c", "agnt init; sleep 60")
    try:
        terminal.wait_for("Trying `npm test` 1s")
        terminal.wait_for("[y/N]")
        terminal.enter("yes")
        terminal.wait_for("Next:")
    finally:
        terminal.close()
    assert '"known_failures": ["test/cart.test.js > adds up prices"]' in project.read(".agnt/workflow.json")


def test_uninstall_all_removes_the_plugin_too(project: Project, model: Model, claude: Claude) -> None:
    claude.install_plugin()
    project.succeed("agnt", "init", "--test", "node --test")
    assert "removed the plugin" in project.succeed("agnt", "uninstall", "--all")
    assert "agnt" not in project.succeed("claude", "plugin", "list")
    assert "agnt" not in project.succeed("claude", "plugin", "marketplace", "list")
    model.script(bash("echo >> src/cart.js"), "Touched.")
    assert claude.ask("Touch it", plugin=None).hooks == []
