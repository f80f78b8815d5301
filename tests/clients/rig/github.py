"""A stand-in for GitHub at https://localhost, for the real gh and git. A bare repository lies behind it."""

import json
import re
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from urllib.parse import parse_qsl

from .network import Request, Response, certify_localhost, serve
from .project import Json, Project, given

TOKEN = "made-up-token"
PAGE = "https://localhost/acme/shop"
REPOSITORY = {
    "id": "R_1",
    "name": "shop",
    "url": PAGE,
    "owner": {"login": "acme"},
    "viewerPermission": "WRITE",
    "defaultBranchRef": {"name": "main"},
}


def job(name: str, result: str, id: int = 1, suite: int = 1) -> Json:
    """A check run. `result` is its conclusion, or its status while it has none."""
    is_over = result not in ("queued", "in_progress", "waiting", "requested", "pending")
    return {
        "id": id,
        "name": name,
        "status": "completed" if is_over else result,
        "conclusion": result if is_over else None,
        "html_url": f"{PAGE}/runs/{id}",
        "check_suite": {"id": suite},
    }


def workflow_run(result: str, id: int = 1, workflow: int = 1, event: str = "pull_request") -> Json:
    """Its jobs are those whose suite is its `id`."""
    return job("CI", result, id) | {"workflow_id": workflow, "check_suite_id": id, "event": event}


def status(context: str, state: str) -> Json:
    return {"context": context, "state": state, "target_url": f"{PAGE}/statuses/{context}"}


class GitHub:
    def __init__(self, project: Project) -> None:
        self.project, self.bare = project, project.scratch / "remote/acme/shop.git"
        # Branch → OPEN, CLOSED or MERGED.
        self.pull_requests: dict[str, str] = {}
        # Each is asked, with the commit, at every request.
        self.jobs: Callable[[str], list[Json] | Response] = lambda commit: []
        self.statuses: Callable[[str], list[Json]] = lambda commit: []
        self.workflow_runs: Callable[[], list[Json]] = lambda: []
        # The checks that main requires, by its protection and by a ruleset.
        self.protected: list[str] = []
        self.ruled: list[str] = []
        self.merges: list[Json] = []
        # What every request to the API gets while this gives anything.
        self.outage: Callable[[], Response | None] = lambda: None
        self.requests: list[Request] = []
        authority, tls = certify_localhost(project.scratch)
        project.provide("gh", given("TOOLS_BIN", "gh"))
        project.environment |= {
            "GH_HOST": "localhost",
            "GH_ENTERPRISE_TOKEN": TOKEN,
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_TELEMETRY": "false",
            "SSL_CERT_FILE": str(authority),
            "GIT_SSL_CAINFO": str(authority),
        }
        project.git("init", "--quiet", "--bare", "--initial-branch", "main", self.bare)
        project.git("-C", self.bare, "config", "http.receivepack", "true")
        project.git("remote", "add", "origin", f"{PAGE}.git")
        self._server = ExitStack()
        self._server.enter_context(serve(self.answer, port=443, tls=tls))
        project.git("push", "--quiet", "--set-upstream", "origin", "main")

    def go_down(self) -> None:
        self._server.close()

    def tip(self, branch: str) -> str:
        command = ["git", "-C", self.bare, "rev-parse", f"refs/heads/{branch}"]
        return subprocess.check_output(command, env=self.project.environment, text=True).strip()

    def answer(self, request: Request) -> Response:
        if request.path.startswith("/acme/shop.git/"):
            return self._git(request)
        self.requests.append(request)
        if request.headers["Authorization"] != f"token {TOKEN}":
            return Response.json({"message": "Bad credentials"}, 401)
        if outage := self.outage():
            return outage
        if request.path == "/api/graphql":
            return self._graphql(json.loads(request.body))
        match re.findall(r"^/api/v3/repos/acme/shop/commits/(\w{40})/(.+)$", request.path):
            case [(commit, "check-runs")]:
                jobs = self.jobs(commit)
                return jobs if isinstance(jobs, Response) else page(request, "check_runs", jobs)
            case [(commit, "status")]:
                return page(request, "statuses", self.statuses(commit))
            case [(commit, "pulls")]:
                return Response.json(self.merges)
        match request.path.removeprefix("/api/v3/repos/acme/shop/"):
            case "actions/runs":
                return page(request, "workflow_runs", self.workflow_runs())
            case "branches/main":
                return Response.json({"protection": {"required_status_checks": {"contexts": self.protected}}})
            case "rules/branches/main":
                checks = {"required_status_checks": [{"context": name} for name in self.ruled]}
                return Response.json([{"type": "deletion"}, {"type": "required_status_checks", "parameters": checks}])
        return Response.json({"message": "Not Found"}, 404)

    def _graphql(self, body: Json) -> Response:
        variables = body.get("variables", {})
        match re.findall(r"(?:query|mutation) (\w+)", body["query"]):
            case ["RepositoryInfo"]:
                data = {"repository": REPOSITORY}
            case ["PullRequestForBranch"]:
                branch, wanted = variables["headRefName"], variables.get("states") or ["OPEN", "CLOSED", "MERGED"]
                nodes = [self._pull_request(branch)] if self.pull_requests.get(branch) in wanted else []
                data = {"repository": {**REPOSITORY, "pullRequests": {"nodes": nodes}}}
            # gh asks which features this server has.
            case [name] if name.endswith(("_fields", "_fields2")):
                data = {alias: {"fields": []} for alias in re.findall(r"(\w+): __type", body["query"])}
            case ["PullRequestCreate"]:
                branch = variables["input"]["headRefName"]
                self.pull_requests[branch] = "OPEN"
                data = {"createPullRequest": {"pullRequest": self._pull_request(branch)}}
            case _:
                return Response.json({"errors": [{"message": f"the stand-in cannot answer {body['query']}"}]})
        return Response.json({"data": data})

    def _pull_request(self, branch: str) -> Json:
        return {
            "id": "PR_7",
            "number": 7,
            "url": f"{PAGE}/pull/7",
            "state": self.pull_requests[branch],
            "baseRefName": "main",
            "headRefName": branch,
            "headRefOid": self.tip(branch),
            "headRepositoryOwner": REPOSITORY["owner"],
            "isCrossRepository": False,
        }

    def _git(self, request: Request) -> Response:
        environment = self.project.environment | {
            "GIT_PROJECT_ROOT": str(self.bare.parents[1]),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path,
            "QUERY_STRING": request.query,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        }
        output = subprocess.check_output(["git", "http-backend"], input=request.body, env=environment)
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return Response(int(headers.pop("Status", "200")[:3]), body, headers)


def page(request: Request, key: str, items: list[Json]) -> Response:
    query = dict(parse_qsl(request.query))
    size, number = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
    following = f'<https://localhost{request.path}?per_page={size}&page={number + 1}>; rel="next"'
    link = {"Link": following} if number * size < len(items) else {}
    return Response.json({"total_count": len(items), key: items[(number - 1) * size : number * size]}, **link)
