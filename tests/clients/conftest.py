"""Fixtures for the tests that drive real programs. `.ci/run` installs those and sets the variables."""

from collections.abc import Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("rig")

from rig.claude import Claude
from rig.github import GitHub
from rig.model import Model
from rig.network import loopback_only, serve
from rig.project import Project
from rig.terminal import Terminal


@pytest.fixture
def project(tmp_path: Path) -> Iterator[Project]:
    """A small repository with a bug. The test, its servers and its programs see no network but loopback."""
    with loopback_only():
        yield Project(tmp_path)


@pytest.fixture
def model(project: Project) -> Iterator[Model]:
    model = Model()
    with serve(model.answer) as port:
        project.environment["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{port}"
        yield model


@pytest.fixture
def claude(project: Project, model: Model) -> Claude:
    return Claude(project)


@pytest.fixture
def terminal(project: Project, claude: Claude) -> Iterator[Terminal]:
    terminal = Terminal(project)
    yield terminal
    terminal.close()


@pytest.fixture
def github(project: Project) -> Iterator[GitHub]:
    github = GitHub(project)
    yield github
    github.go_down()
