"""A plan for a feature in a web app, in the real Claude Code and a real browser. The models are scripted."""

import json
import re

from rig import job, web
from rig.model import Call, Model, write
from rig.project import Project
from rig.terminal import Terminal

PLAN = """\
# Empty the cart

## Steps
1. Add an "Empty cart" button to the cart page, which empties it

## Verification
- Start `node server.js`, and see that the button looks right
"""
LINE = 'page: /cart.html, click "Empty cart", shows "Nothing here"'
READING = {
    "steps": [{"number": 1, "verdict": "done", "proof": LINE, "why": "The button is there"}],
    "verification": [{"number": 1, "verdict": "person", "why": "It needs eyes"}],
}


def rewrite(project: Project, path: str, text: str) -> list[Call]:
    return [Call("Read", {"file_path": str(project.root / path)}), write(project.root / path, text)]


def test_a_button_that_is_not_wired_up_goes_back_and_then_the_page_proves_the_step(
    project: Project, model: Model, terminal: Terminal
) -> None:
    project.git("rm", "-r", "--quiet", "src", "test")
    project.commit(web.FILES)
    checks = [web.APP, {"steps": job.STEPS_FILE, "reader": True}]
    project.workflow({"work": {"prompt": "Do the work.", "checks": checks}}, unproven="show")
    model.script(json.dumps(READING), json.dumps(READING), when=job.READER)
    model.script(
        lambda exchange: write(re.findall(r"/\S+/plans/\S+\.md", exchange.news)[0], PLAN),
        Call("ToolSearch", {"query": "select:ExitPlanMode"}),
        Call("ExitPlanMode", {}),
        *rewrite(project, "public/cart.html", web.CART % web.BUTTON),
        "The button is there.",
        *rewrite(project, "public/cart.js", web.FILES["public/cart.js"] + web.WIRING),
        "Now it works.",
    )
    terminal.open("--allowedTools", "Write", mode="plan")
    terminal.enter("Let people empty the cart")
    terminal.wait_for("Would you like to proceed?")
    terminal.choose("manually approve")
    terminal.wait_for("1 of 1 step: 1 proven")
    [sent_back] = model.told("Not done")
    assert 'clicking "Empty cart" does nothing: the page does not show "Nothing here"' in sent_back
    state = project.state()
    [step], [item] = state["steps"], state["verification"]
    assert (state["status"], state["caveats"], item["status"]) == ("accepted", [], "person")
    assert (step["status"], step["proof"]) == ("proven", [LINE])
    assert project.succeed("agnt", "report", "--format", "html").count('src="data:image/jpeg;base64,/9j/') == 2
