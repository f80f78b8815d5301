"""What `packaging/build` makes, installed as a user would, with no Rust and no `agnt` on PATH."""

import gzip
import json
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
from rig import job
from rig.claude import Claude
from rig.model import Model, Turn, bash
from rig.network import serve
from rig.packages import Registry, build, built, git_server
from rig.project import SOURCE, WRONG, Project, given, installed, wait_until
from test_claude_reader import work

PLAN = {"plan": {"prompt": "Write a plan.", "write": [], "checks": [{"file": ".agnt/work/plan.md"}]}}
EDIT = bash("echo '// Edited.' >> src/cart.js")


@pytest.fixture
def dist(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return built(tmp_path_factory.getbasetemp())


@pytest.fixture
def newcomer(project: Project) -> Project:
    (project.bin / "agnt").unlink()
    assert project.run("sh", "-c", "command -v agnt || command -v cargo || command -v rustc").stdout == ""
    return project


@pytest.fixture
def registry(project: Project, dist: Path) -> Iterator[Registry]:
    registry = Registry(sorted(dist.glob("npm/*.tgz")))
    project.provide("npm", installed("npm"))
    with serve(registry.answer) as port:
        settings = f"registry=http://127.0.0.1:{port}/\nprefix={project.scratch}\nupdate-notifier=false\n"
        (project.scratch / "home/.npmrc").write_text(settings)
        yield registry


def check_demo(project: Project, program: Path) -> None:
    assert job.ACCEPTED in project.succeed(program, "demo")


def install_plugin(project: Project, dist: Path) -> None:
    repository = project.scratch / "plugin.git"
    shutil.copytree(dist / "plugin", repository)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init", "--quiet"], ["add", "--all"], [*identity, "commit", "--quiet", "--message", "Release"]):
        project.git("-C", repository, *arguments)
    # Claude Code takes no file: URL.
    with serve(git_server(project)) as port:
        project.succeed("claude", "plugin", "install", "agnt", "--marketplace", f"http://127.0.0.1:{port}/plugin.git")


@pytest.mark.parametrize("installer", ["uv", "pipx"])
def test_the_wheel_puts_the_binary_itself_on_path(newcomer: Project, dist: Path, installer: str) -> None:
    [wheel] = dist.glob("*.whl")
    if installer == "uv":
        newcomer.succeed(Path(sys.executable).with_name("uv"), "tool", "install", "--python", sys.executable, wheel)
    else:
        newcomer.environment |= {"PIP_FIND_LINKS": str(given("PACKAGERS_BIN", "../wheels")), "PIP_NO_INDEX": "1"}
        newcomer.succeed(given("PACKAGERS_BIN", "pipx"), "install", wheel)
    program = newcomer.scratch / "home/.local/bin/agnt"
    assert program.read_bytes() == (dist / "agnt").read_bytes()
    check_demo(newcomer, program)


def test_the_npm_package_brings_its_platforms_with_no_script(newcomer: Project, registry: Registry) -> None:
    assert [name for name, manifest in registry.manifests.items() if "scripts" in manifest] == []
    newcomer.succeed("npm", "install", "--global", "agnt-workflow")
    check_demo(newcomer, newcomer.bin / "agnt")
    assert newcomer.run("agnt", "no-such-verb").returncode == newcomer.run(given("AGNT_BIN"), "no-such-verb").returncode
    assert "starts Node before each tool call" in newcomer.run("agnt", "doctor").stdout

    started, ended = newcomer.scratch / "started", newcomer.scratch / "ended"
    newcomer.gate({"run": f"trap 'touch {ended}' TERM; touch {started}; sleep 60 & wait"})
    with subprocess.Popen(["agnt", "check"], cwd=newcomer.root, env=newcomer.environment) as launcher:
        wait_until(started.exists)
        launcher.send_signal(signal.SIGTERM)
        wait_until(ended.exists, "the signal did not reach the binary", 10)


def test_npms_launcher_with_no_binary_says_so_and_fails_no_hook(newcomer: Project, registry: Registry) -> None:
    registry.manifests = {"agnt-workflow": registry.manifests["agnt-workflow"]}
    newcomer.succeed("npm", "install", "--global", "agnt-workflow")
    done = newcomer.run("agnt", "state")
    assert (done.returncode, "the binary for this platform is missing" in done.stderr) == (1, True)
    assert "NOTHING IS ENFORCED" in json.loads(newcomer.succeed("agnt", "hook"))["systemMessage"]


def test_three_commands_lead_from_nothing_to_a_held_job(
    newcomer: Project, dist: Path, registry: Registry, claude: Claude, model: Model, capsys: pytest.CaptureFixture[str]
) -> None:
    # The Python that runs these tests is the one that has pytest.
    newcomer.environment["PATH"] += f":{Path(sys.executable).parent}"
    newcomer.git("rm", "-r", "--quiet", "src", "test")
    newcomer.commit(job.START)
    times = []

    def note_the_block(_: object) -> Turn:
        times.append(time.monotonic())
        return bash("agnt doctor")

    model.script(*work(newcomer, 6), "All ten are done.", note_the_block, *work(newcomer, 10), "Now they are.")
    lacking = [{"number": number, "verdict": "missing", "why": "It is not there"} for number in range(7, 11)]
    model.script(job.reading(*map(job.done, range(1, 7)), *lacking), job.ALL_DONE, when=job.READER)
    began = time.monotonic()

    install_plugin(newcomer, dist)
    claude.ask("/agnt:init", plugin=None)
    session = claude.ask(job.TYPED, plugin=None)

    with capsys.disabled():
        print(f"\nFrom nothing to the first block: {times[0] - began:.1f} s")
    assert session.notices[-1].startswith(job.ACCEPTED)
    [root] = claude.config.glob("plugins/cache/agnt/agnt/*")
    assert (root / "node_modules/.bin/agnt").read_bytes() == (dist / "agnt").read_bytes()
    assert model.told("✓ binary: the plugin brought it")
    newcomer.provide("agnt", dist / "agnt")
    [sent_back] = model.told("Not done")
    assert "6 of 10 steps hold" in sent_back and model.unplayed == []
    job.check_ten_proven(newcomer.state())


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_download_with_the_wrong_hash_is_not_run_and_the_user_is_told(
    project: Project, dist: Path, registry: Registry, claude: Claude, model: Model, is_listed: bool
) -> None:
    project.workflow(PLAN)
    (project.bin / "agnt").unlink()
    # The same files in other bytes. Had they run, the edit would be refused.
    [name] = set(registry.tarballs) - {"agnt-workflow"}
    sound = registry.tarballs[name]
    (registry.tarballs if is_listed else registry.swapped)[name] = gzip.compress(gzip.decompress(sound), 0)
    install_plugin(project, dist)
    # A listed hash that is not the pinned one ends it before the download.
    assert (name in registry.fetched) != is_listed
    model.script(EDIT)
    session = claude.ask("Fix the total", plugin=None)
    assert project.read("src/cart.js") != WRONG
    assert list(claude.config.glob("plugins/**/node_modules/**/agnt")) == []
    [notice] = session.notices
    assert "NOTHING IS ENFORCED" in notice and "wrong hash" in notice
    assert model.told(notice)

    registry.tarballs[name] = sound
    registry.swapped.clear()
    project.succeed("sh", "-c", re.search(r"run: (.*?)\. ", notice)[1])
    model.script(EDIT)
    claude.ask("Fix the total", plugin=None)
    assert model.told("Refused in state `plan`")


def test_with_no_download_the_plugin_uses_the_binary_on_path(
    project: Project, dist: Path, registry: Registry, claude: Claude, model: Model
) -> None:
    project.workflow(PLAN)
    registry.manifests.clear()
    install_plugin(project, dist)
    model.script(EDIT)
    claude.ask("Fix the total", plugin=None)
    assert model.told("Refused in state `plan`")
    assert project.read("src/cart.js") == WRONG


def test_the_plugin_is_valid_and_starts_no_shell_after_the_sessions_start(
    project: Project, dist: Path, claude: Claude
) -> None:
    project.succeed("claude", "plugin", "validate", dist / "plugin/.claude-plugin/plugin.json")
    events = json.loads((dist / "plugin/hooks/claude.json").read_text())["hooks"]
    assert events.keys() == json.loads((SOURCE / "hooks/hooks.json").read_text())["hooks"].keys()
    assert [event for event, [group] in events.items() if "args" not in group["hooks"][0]] == ["SessionStart"]
    assert "://" not in (dist / "plugin/package-lock.json").read_text()


def test_combining_pins_every_platform_that_a_release_built(tmp_path: Path) -> None:
    version = json.loads((SOURCE / "plugin.json").read_text())["version"]
    (tmp_path / "npm").mkdir()
    for system in ("darwin", "linux", "win32"):
        name = f"agnt-workflow-{system}-arm64"
        manifest = {"name": name, "version": version, "license": "MIT", "os": [system], "cpu": ["arm64"], "bin": {}}
        (tmp_path / "package.json").write_text(json.dumps(manifest))
        with tarfile.open(tmp_path / f"npm/{name}-{version}.tgz", "w:gz") as archive:
            archive.add(tmp_path / "package.json", "package/package.json")
    assert build(tmp_path, "--combine").returncode == 0
    launcher = Registry([tmp_path / f"npm/agnt-workflow-{version}.tgz"]).manifests["agnt-workflow"]
    assert len(launcher["optionalDependencies"]) == 3
    locked = json.loads((tmp_path / "plugin/package-lock.json").read_text())["packages"]
    assert [entry["os"] for entry in locked.values() if "integrity" in entry] == [["darwin"], ["linux"]]


def test_a_binary_of_another_version_is_not_packaged(tmp_path: Path) -> None:
    (tmp_path / "old").write_text("#!/bin/sh\necho agnt 0.0.1\n")
    (tmp_path / "old").chmod(0o755)
    done = build(tmp_path / "dist", "--binary", tmp_path / "old")
    assert (done.returncode, "is `agnt 0.0.1`" in done.stderr) == (1, True)
    assert list((tmp_path / "dist").iterdir()) == []
