"""The output of `packaging/build`, and loopback servers from which to install it."""

import base64
import functools
import hashlib
import json
import subprocess
import tarfile
from collections.abc import Callable
from pathlib import Path

from .network import Request, Response
from .project import SOURCE, Project, given


def build(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = [given("PACKAGERS_BIN") / "python", SOURCE / "packaging/build", *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)


@functools.cache
def built(scratch: Path) -> Path:
    """The packages of the binary under test, made once."""
    folder = scratch / "dist"
    folder.mkdir()
    # Debug information would be most of what is compressed.
    subprocess.run(["strip", "-o", folder / "agnt", given("AGNT_BIN")], check=True)
    done = build(folder, "--binary", folder / "agnt")
    assert (done.returncode, done.stderr) == (0, "")
    return folder


def git_server(project: Project) -> Callable[[Request], Response]:
    """Serves the repositories in the project's scratch folder."""

    def answer(request: Request) -> Response:
        variables = project.environment | {
            "GIT_PROJECT_ROOT": str(project.scratch),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path,
            "QUERY_STRING": request.query,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        }
        output = subprocess.check_output(["git", "http-backend"], env=variables, input=request.body)
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Response(int(headers.pop("Status", "200")[:3]), body, headers)

    return answer


class Registry:
    """An npm registry that holds the given tarballs."""

    def __init__(self, tarballs: list[Path]) -> None:
        self.manifests, self.tarballs, self.fetched = {}, {}, []
        # What is sent in a tarball's place, while its listed hash stays.
        self.swapped: dict[str, bytes] = {}
        for path in tarballs:
            with tarfile.open(path) as archive:
                manifest = json.load(archive.extractfile("package/package.json"))
            self.manifests[manifest["name"]], self.tarballs[manifest["name"]] = manifest, path.read_bytes()

    def answer(self, request: Request) -> Response:
        name, _, file = request.path.strip("/").partition("/-/")
        if name not in self.manifests:
            return Response.json({"error": "Not found"}, 404)
        if file:
            self.fetched.append(name)
            return Response(200, self.swapped.get(name, self.tarballs[name]))
        version = self.manifests[name]["version"]
        source = {
            "tarball": f"http://{request.headers['Host']}/{name}/-/{name}-{version}.tgz",
            "integrity": "sha512-" + base64.b64encode(hashlib.sha512(self.tarballs[name]).digest()).decode(),
        }
        versions = {version: self.manifests[name] | {"dist": source}}
        return Response.json({"name": name, "dist-tags": {"latest": version}, "versions": versions})
