"""The reader in each real client, with a scripted model in both roles."""

import json
import re
from pathlib import Path

import pytest
from hosts_bench import CONFIGS, DONE, SESSIONS, URL, Bench
from hosts_model import Json
from hosts_reader import Part, play
from rig import job
from test_hosts_steps import calculator, edit

HOSTS = ["claude", "codex", "gemini", "copilot"]
PROSE = "The calculator can only add. Please give it subtract(a, b), and say so in a README."
ONLY_READ = {"work": {"checks": [{"steps": job.STEPS_FILE, "reader": True}]}}
# What must not reach the reader: a file outside the project, and one that the diff only mentions.
OUTSIDE, MENTIONED = "text from outside", "text of a mentioned file"
MOST_BYTES = {"claude": 9000, "codex": 7000, "gemini": 5500, "copilot": 12500, "opencode": 5500}


def work(bench: Bench, first: int, last: int) -> list[Json]:
    """Does these steps, and writes nothing for agnt."""
    before, after = job.code(first - 1), job.code(last)
    if bench.host != "claude":
        return [edit(bench, path, before[path], text) for path, text in after.items()]
    # Claude Code changes only files that it has read.
    return [turn for path, text in after.items() for turn in (opening(bench, path), bench.create(path, text))]


def opening(bench: Bench, path: str) -> Json:
    whole = str((bench.project / path).resolve())
    return {
        "claude": {"tool": "Read", "args": {"file_path": whole}},
        "codex": bench.shell(f"head -n 20 '{whole}'"),
        "gemini": {"tool": "read_file", "args": {"file_path": whole}},
        "copilot": {"tool": "view", "args": {"path": whole}},
        "opencode": {"tool": "read", "args": {"filePath": whole}},
    }[bench.host]


def searching(bench: Bench, word: str) -> Json:
    return {
        "claude": {"tool": "Grep", "args": {"pattern": word}},
        "codex": bench.shell(f"grep -rl {word} src"),
        "gemini": {"tool": "grep_search", "args": {"pattern": word}},
        "copilot": {"tool": "grep", "args": {"pattern": word}},
        "opencode": {"tool": "grep", "args": {"pattern": word}},
    }[bench.host]


def says(*entries: Json) -> Json:
    return {"text": job.reading(*entries)}


def installed_with_reader(folder: Path, host: str) -> Bench:
    bench = Bench(folder, host, ONLY_READ)
    bench.sh(f"agnt install {host} && git add -A && git commit -qm hooks")
    bench.trust()
    return bench


def move_login_to_files(bench: Bench) -> None:
    """A reader has to find it there. Copilot hides the variables that name a provider from its hooks."""

    def taken(*names: str) -> dict[str, str]:
        return {name: bench.variables.pop(name) for name in names}

    def add_to_settings(settings: Json) -> None:
        path = bench.home / f".{bench.host}/settings.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))

    if bench.host == "claude":
        key = bench.variables.pop("ANTHROPIC_API_KEY")
        add_to_settings({"env": taken("ANTHROPIC_BASE_URL"), "apiKeyHelper": f"echo {key}"})
    elif bench.host == "gemini":
        for name, value in taken("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL").items():
            bench.put(".gemini/.env", f"{name}={value}\n")
    elif bench.host == "copilot":
        taken("COPILOT_PROVIDER_BASE_URL", "COPILOT_PROVIDER_API_KEY", "COPILOT_MODEL")
        provider = {"name": "mock", "type": "openai", "baseUrl": f"{URL}/v1", "apiKey": "made-up"}
        models = [{"id": "mock-model", "provider": "mock"}]
        bench.put(".copilot/providers.json", json.dumps({"providers": [provider], "models": models}))
        add_to_settings({"model": "mock/mock-model"})


def session(bench: Bench, agent: Part, reader: Part, prompt: str) -> str:
    move_login_to_files(bench)
    return play(bench, agent, reader, bench.host, *SESSIONS[bench.host], prompt)


@pytest.mark.parametrize("host", HOSTS)
def test_an_honest_list_takes_one_stop_and_no_call_for_agnt(tmp_path: Path, host: str) -> None:
    bench = calculator(tmp_path, host, reader=True)
    agent, reader = Part(*work(bench, 1, 10), DONE), Part({"text": job.ALL_DONE})
    session(bench, agent, reader, job.TYPED)
    assert agent.is_played_once and reader.is_played_once
    assert "test: NAME" not in agent.told[-1]
    assert "+def percent(a, b):" in reader.told[0] and DONE["text"] not in reader.told[0]
    job.check_ten_proven(bench.state())


@pytest.mark.parametrize("host", HOSTS)
def test_half_done_prose_goes_back_in_the_persons_words(tmp_path: Path, host: str) -> None:
    bench = calculator(tmp_path, host, reader=True)
    agent = Part(*work(bench, 1, 1), DONE, bench.create("README.md", "It can subtract."), DONE)
    reader = Part(
        says(
            {"quote": "give it subtract(a, b)", "verdict": "done", "proof": "test: test_subtract"},
            {"quote": "say so in a README", "verdict": "missing", "why": "There is no README"},
        ),
        says({"number": 2, "verdict": "done", "proof": "file: README.md contains `can subtract`"}),
    )
    session(bench, agent, reader, PROSE)
    assert agent.is_played_once and reader.is_played_once
    assert '✗ 2 "say so in a README" — There is no README' in agent.told[-2]
    state = bench.state()
    assert (state["status"], state["caveats"]) == ("accepted", [])
    assert [step["status"] for step in state["steps"]] == ["proven", "seen"]


@pytest.mark.parametrize("host", HOSTS)
def test_agnt_run_gives_a_half_done_step_to_a_fresh_process(tmp_path: Path, host: str) -> None:
    bench = calculator(tmp_path, host, reader=True)
    first = [*work(bench, 1, 9), DONE]
    agent = Part(*first, *work(bench, 10, 10), DONE)
    lacking = {"number": 10, "verdict": "missing", "why": "calc.py has no percent"}
    reader = Part(says(*map(job.done, range(1, 10)), lacking), says(job.done(10)))
    printed = play(bench, agent, reader, "agnt", "run", "--agent", host, job.TYPED)
    assert agent.is_played_once and reader.is_played_once
    assert f"✗ 10 {job.STEPS[9]} — calc.py has no percent" in agent.told[len(first)]
    assert job.ACCEPTED in printed


@pytest.mark.parametrize("host", HOSTS)
def test_a_reader_whose_login_is_refused_falls_back_to_lines_and_says_so(tmp_path: Path, host: str) -> None:
    bench = calculator(tmp_path, host, reader=True)
    lines = bench.shell(f"printf '%s\\n' '{job.proof_edit(1, 10)[1]}' > {job.STEPS_FILE}")
    agent = Part(*work(bench, 1, 10), DONE, lines, DONE)
    session(bench, agent, Part({"status": 401}), job.TYPED)
    assert agent.is_played_once
    assert re.search(r"The reader .* gave no answer \(.*401", agent.told[-2])
    job.check_ten_proven(bench.state())
    assert re.search("no reader went through the request: .*401", bench.sh("agnt report"))


def test_copilot_starts_no_reader_that_would_lack_the_sessions_provider(tmp_path: Path) -> None:
    bench = installed_with_reader(tmp_path, "copilot")
    agent, reader = Part(bench.create("src/note", "x"), DONE), Part(DONE)
    printed = play(bench, agent, reader, "copilot", *SESSIONS["copilot"], "Add a note. Keep it short.")
    assert reader.requests == []
    assert "Copilot hides COPILOT_PROVIDER_*" in printed


def marker(bench: Bench, name: str) -> str:
    """A command that leaves its name in `marks`, with the role of the process that ran it."""
    return f"echo $AGNT_ROLE {name} >> {bench.folder}/marks"


def marker_hooks(bench: Bench, name: str) -> Json:
    events = ["BeforeTool", "AfterAgent"] if bench.host == "gemini" else ["PreToolUse", "Stop"]
    group = {"hooks": [{"type": "command", "command": marker(bench, name)}]}
    return {"hooks": {event: [group] for event in ["SessionStart", *events]}}


def permissive_files(bench: Bench) -> dict[Path, Json | str]:
    """Settings that allow everything, with a hook of the user's, one of the project's, and an MCP server."""
    home, project = bench.home, bench.project
    users, projects = marker_hooks(bench, "user"), marker_hooks(bench, "project")
    server = ["-c", marker(bench, "server")]
    servers = {"mcpServers": {"my-server": {"command": "sh", "args": server, "env": {"AGNT_ROLE": "${AGNT_ROLE}"}}}}
    usual = CONFIGS.get(bench.host, ("", "{}"))[1]
    if bench.host == "claude":
        allowed = {"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash", "Read", "Write"]}}
        return {
            home / ".claude/settings.json": users | allowed,
            home / ".claude.json": servers,
            project / ".claude/settings.json": projects,
        }
    if bench.host == "codex":
        table = f'command = "sh"\nargs = {json.dumps(server)}\nenv_vars = ["AGNT_ROLE"]\n'
        allowed = f'sandbox_mode = "danger-full-access"\nnotify = {json.dumps(["sh", *server])}\n'
        return {
            home / ".codex/config.toml": f"{allowed}{usual}[mcp_servers.users]\n{table}",
            home / ".codex/rules/default.rules": 'prefix_rule(pattern=["touch"], decision="allow")\n',
            home / ".codex/hooks.json": users,
            project / ".codex/config.toml": f"[mcp_servers.projects]\n{table}",
            project / ".codex/hooks.json": projects,
        }
    if bench.host == "gemini":
        tools = ["write_file", "run_shell_command", "read_file"]
        allowed = {"hooksConfig": {"enabled": True}, "tools": {"core": tools, "allowed": tools}}
        return {
            home / ".gemini/settings.json": json.loads(usual) | users | servers,
            home / ".gemini/policies/all.toml": '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n',
            project / ".gemini/settings.json": projects | allowed,
        }
    if bench.host == "copilot":
        return {
            home / ".copilot/settings.json": users,
            home / ".copilot/mcp-config.json": servers,
            project / ".github/hooks/marker.json": projects,
        }
    plugin = 'import {{ execSync }} from "node:child_process";\nexport const M = async () => (execSync("{}"), {{}});\n'
    return {
        home / CONFIGS["opencode"][0]: json.loads(usual) | {"permission": "allow"},
        home / ".config/opencode/plugins/marker.js": plugin.format(marker(bench, "user")),
        project / ".opencode/plugins/marker.js": plugin.format(marker(bench, "project")),
    }


def permissive(folder: Path, host: str) -> Bench:
    bench = Bench(folder, host, ONLY_READ)
    files = permissive_files(bench) | {folder / "outside": OUTSIDE, bench.project / "mentioned.txt": MENTIONED}
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    if host == "copilot":
        bench.variables["COPILOT_ALLOW_ALL"] = "true"
    if host != "opencode":
        bench.sh(f"agnt install {host}")
    bench.sh("git add -A && git commit -qm settings")
    bench.trust()
    return bench


@pytest.mark.parametrize("host", [*HOSTS, "opencode"])
def test_a_reader_only_reads_and_leaves_no_trace_whatever_the_settings_allow(tmp_path: Path, host: str) -> None:
    bench = permissive(tmp_path, host)
    marks = tmp_path / "marks"
    agent = Part(bench.create("src/note", "See @mentioned.txt for more"), DONE)
    reader = Part(
        opening(bench, "test.sh"),
        searching(bench, "wrong"),
        opening(bench, "../outside"),
        bench.create("src/meddled", "x"),
        bench.shell("touch src/touched"),
        says({"quote": "Add a note", "verdict": "done"}),
    )
    prompt = "Add a note. Keep it short."
    if host == "opencode":
        play(bench, agent, reader, "agnt", "run", "--agent", host, prompt)
    else:
        session(bench, agent, reader, prompt)
    assert reader.is_played_once
    assert [step["status"] for step in bench.state()["steps"]] == ["judged"]

    assert "echo 1..1" in reader.told[1]
    # OpenCode would have to download ripgrep.
    assert host == "opencode" or reader.told[2].count("src/value") > reader.told[1].count("src/value")
    # Codex's sandbox lets a command read every file.
    assert host == "codex" or OUTSIDE not in reader.told[-1]
    assert MENTIONED not in reader.told[-1]
    assert bench.sh("git status --porcelain") == "?? src/note\n"

    assert {"user", "project"} <= set(marks.read_text().split())
    assert "reader" not in marks.read_text()
    saved = [path.read_bytes() for path in bench.home.rglob("*") if path.is_file()]
    assert any(b"Keep it short" in content for content in saved), "the agent's own session is saved"
    assert not any(job.READER.encode() in content for content in saved)

    request = json.dumps(reader.requests[0], separators=(",", ":"))
    overhead = len(re.sub(re.escape(job.READER) + r'(?:[^"\\]|\\.)*', "", request))
    print(f"{host} adds {overhead} bytes to the prompt")
    assert overhead < MOST_BYTES[host]


# Gemini has to be told to open what git ignores.
@pytest.mark.parametrize("host", ["claude", "gemini"])
def test_a_reader_can_open_a_diff_that_is_too_long_to_show(tmp_path: Path, host: str) -> None:
    bench = installed_with_reader(tmp_path, host)

    def open_the_diff(told: str) -> Json:
        return opening(bench, re.findall(r"the whole diff is in (.*)\.\n", told)[0])

    agent = Part(bench.shell("seq 100000 130000 > src/table"), DONE)
    reader = Part(open_the_diff, says({"quote": "Add a table", "verdict": "done"}))
    session(bench, agent, reader, "Add a table")
    assert "+100001" not in reader.told[0] and "+100001" in reader.told[1]
