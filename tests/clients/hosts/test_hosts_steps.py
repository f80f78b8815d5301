"""A typed list of ten in the other real clients, under the workflow that `agnt init` writes, less its reader."""

import json
from pathlib import Path

from hosts_bench import DONE, SESSIONS, Bench
from hosts_model import Json
from hosts_reader import text_in
from hosts_terminal import open_terminal
from rig import job
from rig.project import wait_until


def calculator(folder: Path, host: str, reader: bool | None = None) -> Bench:
    bench = Bench(folder, host, {"replaced": {}})
    bench.sh("git rm -rq . && mkdir tests")
    for path, text in job.START.items():
        (bench.project / path).write_text(text)
    bench.sh("agnt init --test 'python3 -m unittest'")
    job.set_steps_check(bench.project, reader=reader)
    bench.sh(f"agnt trust && agnt install {host} && git add -A && git commit -qm calc")
    bench.trust()
    return bench


def edit(bench: Bench, path: str, old: str, new: str) -> Json:
    """The model's turn that replaces whole lines, with the client's own tool."""
    if bench.host == "codex":
        lines = [f"-{line}" for line in old.splitlines()] + [f"+{line}" for line in new.splitlines()]
        patch = ["*** Begin Patch", f"*** Update File: {path}", "@@", *lines, "*** End Patch"]
        return {"tool": "apply_patch", "input": "\n".join(patch) + "\n"}
    if bench.host == "gemini":
        arguments = {"file_path": path, "instruction": "Add lines", "old_string": old, "new_string": new}
        return {"tool": "replace", "args": arguments}
    return {"tool": "edit", "args": {"path": str(bench.project / path), "old_str": old, "new_str": new}}


def work(bench: Bench, first: int, last: int) -> list[Json]:
    """Does these steps and names their tests."""
    before = job.code(first - 1)
    edits = [edit(bench, path, before[path], text) for path, text in job.code(last).items()]
    return [*edits, edit(bench, job.STEPS_FILE, *job.proof_edit(first, last))]


def six_then_four(bench: Bench) -> list[Json]:
    return [*work(bench, 1, 6), DONE, *work(bench, 7, 10), DONE]


def check_held_to_all_ten(bench: Bench, turns: list[Json]) -> None:
    told = [text_in(json.loads(line)) for line in (bench.folder / "requests.jsonl").read_text().splitlines()]
    assert len(told) == len(turns)
    job.check_taught(told[0])
    first_stop = turns.index(DONE)
    assert "Not done" not in told[first_stop]
    job.check_sent_back_for_four(told[first_stop + 1])
    job.check_ten_proven(bench.state())


def test_codex_is_sent_back_for_four_of_ten(tmp_path: Path) -> None:
    bench = calculator(tmp_path, "codex")
    turns = six_then_four(bench)
    # Only in a terminal does Codex show what a hook tells the user. Its daemon would outlive the test.
    with open_terminal(bench, turns, "--no-daemon", "--sandbox", "workspace-write", job.TYPED) as terminal:
        terminal.choose("Use existing model")
        terminal.wait_for(job.ACCEPTED)
        assert job.HOLDING in terminal.screen()
    check_held_to_all_ten(bench, turns)


def test_gemini_is_sent_back_for_four_of_ten(tmp_path: Path) -> None:
    bench = calculator(tmp_path, "gemini")
    turns = six_then_four(bench)
    outcome = bench.play(turns, "gemini", *SESSIONS["gemini"], job.TYPED)
    check_held_to_all_ten(bench, turns)
    assert job.HOLDING in outcome.printed and job.ACCEPTED in outcome.printed


def test_copilot_is_sent_back_for_four_of_ten(tmp_path: Path) -> None:
    bench = calculator(tmp_path, "copilot")
    turns = six_then_four(bench)
    outcome = bench.play(turns, "copilot", *SESSIONS["copilot"], job.TYPED)
    check_held_to_all_ten(bench, turns)
    assert job.HOLDING in outcome.printed and job.ACCEPTED in outcome.printed


def check_taught_and_accepted(bench: Bench) -> None:
    wait_until(lambda: bench.state()["status"] == "accepted")
    job.check_taught(text_in([json.loads(line) for line in (bench.folder / "requests.jsonl").read_text().splitlines()]))
    job.check_ten_proven(bench.state())


def test_gemini_is_told_how_to_prove_an_approved_plan(tmp_path: Path) -> None:
    bench = calculator(tmp_path, "gemini")
    offer = {"tool": "exit_plan_mode", "args": {"plan_filename": "plan.md"}}
    turns = [bench.create("plan.md", job.PLAN), offer, *work(bench, 1, 10), DONE]
    with open_terminal(bench, turns, "--approval-mode", "plan") as terminal:
        terminal.wait_for("Type your message")
        terminal.enter("Extend the calculator")
        terminal.choose("Yes, automatically")
        check_taught_and_accepted(bench)


def test_copilot_is_told_how_to_prove_an_approved_plan(tmp_path: Path) -> None:
    bench = calculator(tmp_path, "copilot")
    turns = [{"tool": "exit_plan_mode", "args": {"summary": job.PLAN}}, *work(bench, 1, 10), DONE]
    with open_terminal(bench, turns, "--allow-all-tools", "--plan", "-i", "Extend the calculator") as terminal:
        terminal.choose("Accept plan and continue in Interactive")
        check_taught_and_accepted(bench)
