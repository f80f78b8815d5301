"""The `pr` and `ci` checks, with the real gh."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from rig.github import PAGE, GitHub, job, status, workflow_run
from rig.network import Response
from rig.project import RIGHT, Json, Project, installed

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
    "only a bot's status": ([], [status("license/cla", "success")], "undetermined", "tests nothing"),
    "skipped beside a labeller": ([job("label", "success"), job("test", "skipped", 2)], [], "failed", "test (skipped)"),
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


@pytest.mark.parametrize(
    ("change", "words"),
    [("git switch -qc other", "no pull request"), ("git switch -q --detach && git branch -qD total", "on no branch")],
)
def test_pr_needs_a_pull_request(project: Project, github: GitHub, change: str, words: str) -> None:
    ship(project, github, PR)
    project.succeed("sh", "-c", change)
    expect(project.check(), "failed", words)


def test_a_closed_pull_request_fails(project: Project, github: GitHub) -> None:
    ship(project, github, PR)
    github.pull_requests["total"] = "CLOSED"
    expect(project.check(), "failed", "#7 is closed")


@both
def test_a_merged_pull_request_holds_only_for_its_commit(project: Project, github: GitHub, check: Json) -> None:
    ship(project, github, check)
    github.pull_requests["total"] = "MERGED"
    expect(project.check(), "passed")
    project.commit({"README.md": "Later.\n"})
    expect(project.check(), "failed", "merged without" if check == PR else "only local")


@pytest.mark.parametrize(("hours", "outcome"), [(0, "passed"), (-1, "failed")], ids=["in the run", "before it"])
def test_pr_finds_a_merge_from_the_base_branch(project: Project, github: GitHub, hours: int, outcome: str) -> None:
    commit = ship(project, github, PR)
    project.succeed("sh", "-c", "git switch -q main && git merge -q total && git push -q")
    merged_at = (datetime.now(UTC) + timedelta(hours=hours)).isoformat()
    github.merges = [{"number": 7, "merged_at": merged_at, "merge_commit_sha": commit}]
    expect(project.check(), outcome)


def test_ci_needs_no_pull_request_but_a_pushed_commit(project: Project, github: GitHub) -> None:
    ship(project, github, CI)
    github.pull_requests.clear()
    expect(project.check(), "passed")
    project.commit({"README.md": "Later.\n"})
    expect(project.check(), "failed", "only local")


@pytest.mark.parametrize("has_pull_request", [True, False])
def test_ci_asks_the_host_of_the_remote(project: Project, github: GitHub, has_pull_request: bool) -> None:
    ship(project, github, CI)
    if not has_pull_request:
        github.pull_requests.clear()
    # With two logins and no GH_HOST, gh's own default is github.com.
    logins = {"github.com": "made-up", "localhost": project.environment["GH_ENTERPRISE_TOKEN"]}
    hosts = "".join(f"{host}:\n  user: dev\n  oauth_token: {token}\n" for host, token in logins.items())
    project.write({"../home/.config/gh/hosts.yml": hosts, "../home/.config/gh/config.yml": 'version: "1"\n'})
    expect(project.check(GH_HOST=""), "passed")


def test_a_job_that_does_not_exist_yet_is_waited_for(project: Project, github: GitHub) -> None:
    ship(project, github, CI)
    github.jobs, github.workflow_runs = lambda _: [job("lint", "success")], lambda: [workflow_run("in_progress")]
    expect(project.check(), "undetermined", "workflow CI (pending)")


@pytest.mark.parametrize("source", ["protected", "ruled"])
def test_a_required_check_is_waited_for(project: Project, github: GitHub, source: str) -> None:
    ship(project, github, CI)
    setattr(github, source, ["unit", "e2e"])
    expect(project.check(), "undetermined", "e2e (has not reported)")


def test_a_named_job_must_really_pass(project: Project, github: GitHub) -> None:
    ship(project, github, CI | {"jobs": ["e2e"]})
    github.jobs = lambda _: [GREEN, job("e2e (linux)", "skipped", 2)]
    expect(project.check(), "failed", "e2e (linux) (skipped)")


@pytest.mark.parametrize(("name", "result"), [("unit", "failure"), ("unit (${{ matrix.os }})", "cancelled")])
def test_a_new_run_on_the_commit_replaces_the_old(project: Project, github: GitHub, name: str, result: str) -> None:
    ship(project, github, CI)
    github.workflow_runs = lambda: [workflow_run(result), workflow_run("success", 2)]
    github.jobs = lambda _: [job(name, result), job("unit", "success", 2, suite=2)]
    expect(project.check(), "passed", "1 CI job ")


def test_an_outage_is_ridden_out(project: Project, github: GitHub) -> None:
    ship(project, github, CI)
    failures = [Response.json({"message": "Bad Gateway"}, 502)] * 4
    github.outage = lambda: failures.pop() if failures else None
    project.stop()
    assert project.standing() == ("accepted", "done")


def test_a_rate_limit_is_waited_out_for_as_long_as_it_asks(project: Project, github: GitHub) -> None:
    ship(project, github, CI)
    asked: list[float] = []

    def jobs(_: str) -> list[Json] | Response:
        asked.append(time.monotonic())
        return [GREEN] if len(asked) > 1 else Response.json({"message": "Slow down"}, 403, **{"Retry-After": "3"})

    github.jobs = jobs
    project.stop()
    assert project.standing() == ("accepted", "done")
    assert asked[1] - asked[0] >= 3


@pytest.mark.parametrize(("change", "words"), [("rm ../bin/gh", "not installed"), ("export GH_ENTERPRISE_TOKEN=", "login")])
def test_a_run_does_not_start_without_gh(project: Project, github: GitHub, change: str, words: str) -> None:
    project.gate(PR)
    project.provide("sh", installed("sh"))
    done = project.run("sh", "-c", f"{change}; PATH={project.bin} agnt run --json task --agent-cmd true")
    assert done.returncode == 13
    assert words in json.loads(done.stdout)["why"]
    assert project.runs() == []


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
