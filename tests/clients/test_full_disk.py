"""A disk that is really full: a small file system of the test's own."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from rig.project import Project


@pytest.fixture
def disk(project: Project) -> Iterator[Path]:
    saved = project.scratch / "saved"
    subprocess.run(["cp", "-a", project.root, saved], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", project.root], check=True)
    subprocess.run(["cp", "-a", f"{saved}/.", project.root], check=True)
    yield project.root
    subprocess.run(["umount", "--lazy", project.root], check=True)


def fill(disk: Path) -> None:
    with pytest.raises(OSError, match="No space left"):
        (disk / ".git/filler").write_bytes(bytes(8 << 20))


def test_restore_loses_nothing_and_cancel_works(project: Project, disk: Path) -> None:
    original = "a line\n" * 10_000
    project.commit({"data.txt": original})
    project.workflow({"work": {"prompt": "Work.", "write": ["src/**"], "checks": [{"run": "test -f never"}]}})
    project.succeed("agnt", "start", "Change nothing")
    (disk / "data.txt").write_text("changed\n")
    fill(disk)

    refused = project.run("agnt", "restore", "data.txt")
    assert refused.returncode == 1
    assert "nothing was restored" in refused.stderr
    assert (disk / "data.txt").read_text() == "changed\n"

    project.succeed("agnt", "cancel")
    assert project.standing()[0] == "cancelled"
    [report] = disk.glob(".agnt/runs/*/report.md")
    assert "cancelled" in report.read_text()
