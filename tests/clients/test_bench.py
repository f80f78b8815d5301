"""The benchmarks check every reply, so playing them shows that they still fit the product."""

import os
import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).resolve().parents[2] / "bench"


def test_the_scale_benchmark_plays_every_verb() -> None:
    agnt = os.environ["AGNT_BIN"]
    table = subprocess.check_output([sys.executable, "-B", BENCH / "scale.py", "--quick", "--agnt", agnt], text=True)

    timed = {line.split()[2].rstrip(",") for line in table.splitlines() if line.startswith("| agnt ")}
    listing = subprocess.check_output([agnt, "--help"], text=True).split("Commands:\n")[1].split("\n\n")[0]
    verbs = {line.split()[0] for line in listing.splitlines() if not line.startswith("   ")}
    assert verbs - timed == {"hook"}
    assert "| Stop, accepted |" in table
