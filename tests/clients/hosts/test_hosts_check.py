"""The agent's own `agnt check` in real clients. What it finds is kept only if the stop has the same variables."""

from pathlib import Path

import pytest
from hosts_bench import DONE, Bench

COUNTED = {"fix": {"checks": [{"tests": "echo >> ../ran; sh test.sh"}]}}


@pytest.mark.parametrize("mode", ["session", "run"])
@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot"])
def test_the_stop_does_not_repeat_the_agents_check(tmp_path: Path, host: str, mode: str) -> None:
    bench = Bench(tmp_path, host, COUNTED)
    if mode == "session":
        bench.sh(f"agnt install {host}")
        bench.trust()
    outcome = getattr(bench, mode)([bench.shell("echo right > src/value"), bench.shell("agnt check"), DONE])
    # The other hosts pass on no message with a call that goes ahead.
    if host == "claude" or mode == "run":
        assert "Test last with `agnt check`" in outcome.requests[2]
    assert "1 test passed" in outcome.requests[2]
    assert bench.state()["status"] == "accepted"
    assert (tmp_path / "ran").read_text() == "\n"
