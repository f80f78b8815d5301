"""The `http` check over TLS, against a service that is being deployed."""

import pytest
from rig.network import Response, certify_localhost, serve
from rig.project import RIGHT, Project


def version(commit: str) -> Response:
    return Response.json({"commit": commit})


def test_the_old_version_fails_and_the_gate_waits_for_the_new(project: Project) -> None:
    authority, tls = certify_localhost(project.scratch)
    project.environment["SSL_CERT_FILE"] = str(authority)
    answers: list[Response] = []
    with serve(lambda _: answers.pop(0), tls=tls) as port:
        project.gate({"http": f"https://localhost:{port}/version", "contains": "$AGNT_COMMIT", "wait": "1m"})
        project.succeed("agnt", "start", "Deploy the fix")
        old, new = project.git("rev-parse", "HEAD"), project.commit({"src/cart.js": RIGHT})
        answers += [version(old)]
        evidence = project.check()
        assert (evidence["outcome"], evidence["missing"]) == ("failed", [new])
        assert old in evidence["excerpt"]

        answers += [version(old), Response(503, b"Restarting"), version(new)]
        project.stop()
        assert answers == []
        assert project.standing() == ("accepted", "done")


@pytest.mark.parametrize(("host", "is_trusted"), [("localhost", False), ("127.0.0.1", True)], ids=["issuer", "name"])
def test_a_certificate_that_does_not_hold_is_never_a_pass(project: Project, host: str, is_trusted: bool) -> None:
    authority, tls = certify_localhost(project.scratch)
    (project.scratch / "other").mkdir()
    other, _ = certify_localhost(project.scratch / "other")
    with serve(lambda _: version("any"), tls=tls) as port:
        project.gate({"http": f"https://{host}:{port}/version"})
        evidence = project.check(SSL_CERT_FILE=str(authority if is_trusted else other))
    assert evidence["outcome"] == "undetermined"
    assert "certificate" in evidence["summary"]
    assert "certificate" in evidence["advice"]


def test_a_service_that_is_down_is_undetermined(project: Project) -> None:
    with serve(lambda _: version("any")) as port:
        project.gate({"http": f"http://localhost:{port}/version"})
        assert project.check()["outcome"] == "passed"
    evidence = project.check()
    assert evidence["outcome"] == "undetermined"
    assert "service is up" in evidence["advice"]
