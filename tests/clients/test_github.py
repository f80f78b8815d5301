"""The `pr` and `ci` checks, with the real gh."""

import pytest
from rig.github import PAGE, GitHub, job, status
from rig.network import Response
from rig.project import RIGHT, Json, Project

PR, CI = {"pr": "open"}, {"ci": "green"}
both = pytest.mark.parametrize("check", [PR, CI], ids=["pr", "ci"])
GREEN = job("unit", "success")


def ship(project: Project, github: GitHub, check: Json) -> str:
    """Starts a run, and takes its work as far as an open pull request with green CI."""
    project.gate(check)
    project.succeed("agnt", "start", "Fix the total")
    project.git("switch", "--quiet", "--create", "total")
    commit = project.commit({"src/cart.js": RIGHT})
    project.git("push", "--quiet", "--set-upstream", "origin", "total")
    github.pull_requests["total"] = "OPEN"
    github.jobs = lambda _: [GREEN]
    return commit


def expect(evidence: Json, outcome: str, *words: str) -> None:
    assert evidence["outcome"] == outcome
    said = "\n".join([evidence["summary"], *evidence["missing"], evidence["advice"] or ""])
    assert [word for word in words if word not in said] == []


RED = ["failure", "timed_out", "action_required", "cancelled", "stale", "startup_failure"]
ROWS = {
    "all passed": ([GREEN, job("lint", "success", 2)], [status("docs", "success")], "passed", "3 CI jobs passed"),
    "one failed, one pending": ([job("unit", "failure"), job("lint", "queued", 2)], [], "failed", "unit (failure)"),
    "only cancelled": ([job("unit", "cancelled")], [], "failed", "unit (cancelled)"),
    "only skipped": ([job("unit", "skipped"), job("lint", "neutral", 2)], [], "failed", "none passed"),
    "passed and skipped": ([GREEN, job("deploy", "skipped", 2), job("bot", "neutral", 3)], [], "passed", "1 CI job "),
    "no checks": ([], [], "undetermined", "no checks"),
    "only a status": ([], [status("jenkins", "success")], "passed", "1 CI job "),
    "status pending": ([GREEN], [status("jenkins", "pending")], "undetermined", "jenkins (pending)"),
    "rerun passed": ([job("unit", "success", 2), job("unit", "failure", 1)], [], "passed", "1 CI job "),
    "rerun failed": ([job("unit", "failure", 2), job("unit", "success", 1)], [], "failed", f"{PAGE}/runs/2"),
    "cancelled for a later run": ([job("unit", "cancelled"), job("unit", "success", 2, suite=2)], [], "passed", "1 CI"),
    "one name in two workflows": ([job("unit", "failure"), job("unit", "success", 2, suite=2)], [], "failed", "runs/1"),
    "red on the last page": (
        [job(f"shard {id}", "success" if id < 250 else "failure", id) for id in range(1, 251)],
        [],
        "failed",
        "shard 250 (failure)",
    ),
    "red status on the last page": (
        [],
        [status(f"s{id}", "success" if id < 150 else "error") for id in range(1, 151)],
        "failed",
        "s150 (error)",
    ),
    **{result: ([GREEN, job("lint", result, 2)], [], "failed", f"lint ({result}) {PAGE}/runs/2") for result in RED},
    **{
        result: ([GREEN, job("lint", result, 2)], [], "undetermined", "lint (pending)")
        for result in ["queued", "in_progress", "waiting", "requested", "pending"]
    },
    **{
        f"status {state}": ([GREEN], [status("jenkins", state)], "failed", f"jenkins ({state}) {PAGE}/statuses")
        for state in ["failure", "error"]
    },
}


@pytest.mark.parametrize("row", ROWS)
def test_ci_is_read_job_by_job(project: Project, github: GitHub, row: str) -> None:
    jobs, statuses, outcome, words = ROWS[row]
    ship(project, github, CI)
    github.jobs, github.statuses = lambda _: jobs, lambda _: statuses
    expect(project.check(), outcome, words)


def test_green_on_the_commit_before_is_not_green(project: Project, github: GitHub) -> None:
    earlier = ship(project, github, CI)
    github.jobs = lambda commit: [GREEN] if commit == earlier else []
    project.commit({"README.md": "A shop.\n"})
    project.git("push", "--quiet")
    expect(project.check(), "undetermined", "no checks")


@both
@pytest.mark.parametrize(
    ("change", "outcome", "words"),
    [
        ("true", "passed", "commit"),
        ("git switch -qc other", "failed", "no pull request"),
        ("git switch -q --detach", "failed", "HEAD is on no branch"),
        ("git commit -qm More --allow-empty", "failed", "not at the local commit"),
        ("echo >> src/cart.js", "failed", "src/cart.js"),
        ("git remote remove origin", "undetermined", "no remote"),
        ("git remote set-url origin ../remote/acme/shop.git", "undetermined", "no remote on GitHub"),
        ("rm ../bin/gh", "undetermined", "`gh` is not installed"),
    ],
)
def test_the_checkout_must_be_what_the_pull_request_holds(
    project: Project, github: GitHub, check: Json, change: str, outcome: str, words: str
) -> None:
    ship(project, github, check)
    project.succeed("sh", "-c", change)
    # The system may have a gh of its own.
    expect(project.check(PATH=str(project.bin)), outcome, words)


@both
@pytest.mark.parametrize("state", ["CLOSED", "MERGED"])
def test_a_pull_request_that_is_not_open_fails(project: Project, github: GitHub, check: Json, state: str) -> None:
    ship(project, github, check)
    github.pull_requests["total"] = state
    expect(project.check(), "failed", f"#7 is {state.lower()}")


@both
@pytest.mark.parametrize("variable", ["CLICOLOR_FORCE", "GH_FORCE_TTY"])
def test_forced_colour_does_not_spoil_the_answer(project: Project, github: GitHub, check: Json, variable: str) -> None:
    ship(project, github, check)
    assert "\x1b[" in project.run("gh", "pr", "view", "--json", "state", **{variable: "1"}).stdout
    expect(project.check(**{variable: "1"}), "passed")


@both
@pytest.mark.parametrize(
    "variables",
    [{"GH_ENTERPRISE_TOKEN": "", "GH_HOST": ""}, {"GH_ENTERPRISE_TOKEN": ""}, {"GH_ENTERPRISE_TOKEN": "revoked"}],
    ids=["never logged in", "no token", "token refused"],
)
def test_no_login_is_undetermined(project: Project, github: GitHub, check: Json, variables: dict[str, str]) -> None:
    ship(project, github, check)
    expect(project.check(**variables), "undetermined", "not logged in", "gh auth login")


@both
def test_an_unreachable_server_is_undetermined(project: Project, github: GitHub, check: Json) -> None:
    ship(project, github, check)
    github.go_down()
    evidence = project.check()
    expect(evidence, "undetermined", "could not be asked", "network")
    assert "connection refused" in evidence["excerpt"]


def test_a_token_that_may_not_read_checks_is_undetermined(project: Project, github: GitHub) -> None:
    ship(project, github, CI)
    github.jobs = lambda _: Response.json({"message": "Resource not accessible by personal access token"}, 403)
    expect(project.check(), "undetermined", "the token may read checks")


def test_a_gate_polls_through_silence_pending_and_a_lost_request(project: Project, github: GitHub) -> None:
    ship(project, github, CI)
    answers = [[], [job("unit", "in_progress")], Response.json({"message": "Bad Gateway"}, 502), [GREEN]]
    github.jobs = lambda _: answers.pop(0) if answers else [GREEN]
    project.stop()
    assert answers == []
    assert project.standing() == ("accepted", "done")


def test_scattered_errors_before_ci_shows_up_do_not_end_the_wait(project: Project, github: GitHub) -> None:
    ship(project, github, CI)
    error = Response.json({"message": "Bad Gateway"}, 502)
    answers = [error, error, [], error]
    github.jobs = lambda _: answers.pop(0) if answers else [GREEN]
    project.stop()
    assert project.standing() == ("accepted", "done")


def test_ci_that_outlasts_the_wait_is_never_accepted(project: Project, github: GitHub) -> None:
    ship(project, github, CI | {"wait": "1s"})
    github.jobs = lambda _: [job("unit", "in_progress")]
    assert "still running" in project.stop()["reason"]
    assert "NOT verified" in project.stop()["systemMessage"]
    assert project.standing() == ("undetermined", "work")
