#!/usr/bin/env python3
"""Prints the functions that tool-call decisions run, for `build.rs` to put side by side. Needs valgrind and nm.

  cargo rustc --release -- -C strip=none
  bench/hot_functions.py target/release/agnt > bench/hot-functions.txt
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

CALLS: list[tuple[str, dict[str, str]]] = [
    ("Bash", {"command": "cargo test --workspace 2>&1 | tail -n 40 && git diff --stat"}),
    ("Edit", {"file_path": "tests/a.rs"}),
    ("Edit", {"file_path": "src/a.rs"}),
    ("Bash", {"command": 'git add -A && git commit -m "a b" && git push; grep -rn x src > a'}),
]


def pattern(symbol: str) -> str:
    """Without the hashes, which differ from one build to the next."""
    return re.sub(r"Cs[0-9A-Za-z]+_", "Cs*_", re.sub(r"17h[0-9a-f]{16}E.*", "17h*", symbol))


def main(agnt: str) -> None:
    own = {line.split()[-1] for line in subprocess.check_output(["nm", "--defined-only", agnt], text=True).splitlines()}
    found: dict[str, None] = {}
    with tempfile.TemporaryDirectory() as folder:
        environment = {"PATH": os.environ["PATH"], "HOME": folder}
        profile = Path(folder, ".git/profile")

        def run(*words: str, event: dict[str, object] | None = None) -> None:
            text = json.dumps({"session_id": "one", "cwd": folder, **(event or {})})
            subprocess.run(words, cwd=folder, env=environment, input=text, text=True, check=True, capture_output=True)

        def trace() -> None:
            for tool, given in CALLS:
                options = ["--tool=callgrind", "--demangle=no", "--compress-strings=no", f"--callgrind-out-file={profile}"]
                event: dict[str, object] = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given}
                run("valgrind", *options, agnt, "hook", event=event)
                symbols = re.findall(r"^fn=(_[ZR][^'\n]+)", profile.read_text(), re.MULTILINE)
                found.update(dict.fromkeys(pattern(symbol) for symbol in sorted(symbols) if symbol in own))

        # A project without a workflow goes first, so that its few functions share the fewest pages.
        run("git", "init")
        trace()
        run(agnt, "init", "--template", "tdd", "--test", "cargo test")
        run(agnt, "start")
        run(agnt, "hook", event={"hook_event_name": "Stop"})
        trace()
    print("\n".join(found))


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()))
