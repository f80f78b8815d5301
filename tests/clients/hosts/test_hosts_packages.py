"""The plugin that `packaging/build` writes, in the hosts that fetch no binary for it."""

import json
from pathlib import Path

import pytest
from hosts_bench import DONE, Bench
from rig.packages import built


@pytest.mark.parametrize("host", ["codex", "copilot"])
def test_other_hosts_use_the_binary_on_path_or_are_told_that_it_is_missing(
    tmp_path: Path, tmp_path_factory: pytest.TempPathFactory, host: str
) -> None:
    dist = built(tmp_path_factory.getbasetemp())
    bench = Bench(tmp_path, host, {"fix": {"write": ["src/**"]}})
    for arguments in (["marketplace", "add", dist / "plugin"], ["add" if host == "codex" else "install", "agnt@agnt"]):
        assert bench.play([DONE], host, "plugin", *arguments).code == 0
    bench.trust()
    outcome = bench.session([bench.create("notes.txt", "x"), DONE], *(["--json"] if host == "codex" else []))
    assert len(bench.events("refused")) == 1
    assert "hook timeout" not in outcome.printed
    assert json.loads(bench.sh("agnt doctor --json"))["ok"]

    (bench.bin / "agnt").unlink()
    outcome = bench.session([bench.create("notes.txt", "x"), DONE])
    assert (bench.project / "notes.txt").exists()
    assert "NOTHING IS ENFORCED" in outcome.requests[0]
