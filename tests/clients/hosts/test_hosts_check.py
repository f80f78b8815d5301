"""The agent's own `agnt check` in real clients, whose hooks must have the same variables at the call and at the stop."""

from pathlib import Path

import pytest
from hosts_bench import DONE, Bench

COUNTED = {"fix": {"checks": [{"tests": "env > ../env.$$; echo >> ../ran; sh test.sh"}]}}


@pytest.mark.parametrize("mode", ["session", "run"])
@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot"])
def test_the_stop_does_not_repeat_the_agents_check(tmp_path: Path, host: str, mode: str) -> None:
    bench = Bench(tmp_path, host, COUNTED)
    if mode == "session":
        bench.sh(f"agnt install {host}")
        bench.trust()
    outcome = getattr(bench, mode)([bench.shell("echo right > src/value"), bench.shell("agnt check"), DONE])
    assert "Test last with `agnt check`" in outcome.requests[1]
    assert "1 test passed" in outcome.requests[2]
    assert bench.state()["status"] == "accepted"
    assert (tmp_path / "ran").read_text() == "\n"
