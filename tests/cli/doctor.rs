//! `agnt doctor`.

use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox, assert_says, scrub};

/// What Codex 0.177.3 gives as the hash of the hook in [`CODEX_HOOKS`], for `Stop`.
const STOP_HASH: &str = "sha256:6d504ee09e4e225c86512f26e99acb102c02ab04e98f022763586fef9b8d44de";
const CODEX_HOOKS: &str = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "agnt hook", "timeout": 3600}]}]}}"#;

fn project() -> Sandbox {
    Sandbox::with_state(json!({ "checks": [{ "tests": "sh test.sh" }] }))
}

/// With a PATH of its own, since the system's folders may hold agents.
fn doctor(sandbox: &Sandbox, flags: &str) -> Output {
    sandbox.try_sh(&format!(
        "bin=${{HOME%/*}}/bin; for name in git sh; do [ -e $bin/$name ] || ln -s $(command -v $name) $bin; done; PATH=$bin agnt doctor {flags}"
    ))
}

/// What is said about one subject, under a heading.
fn about(sandbox: &Sandbox, subject: &str, heading: &str) -> String {
    let output = doctor(sandbox, "--json");
    let report = output.json();
    let findings = report["findings"].as_array().unwrap();
    let is_sound = findings.iter().all(|finding| finding["level"] != "fault");
    assert_eq!((&report["ok"], output.code), (&json!(is_sound), i32::from(!is_sound)));
    let line = |finding: &Value| {
        let [level, text, cure] =
            ["level", "text", "cure"].map(|key| finding[key].as_str().unwrap_or_default());
        assert_eq!(level == "ok", cure.is_empty());
        format!(
            "{level}: {text}\n{}",
            if cure.is_empty() { String::new() } else { format!("    {cure}\n") }
        )
    };
    let lines: String =
        findings.iter().filter(|finding| finding["subject"] == subject).map(line).collect();
    scrub(&format!("# {heading}\n{lines}\n"))
}

fn edit(sandbox: &Sandbox, file: &str, from: &str, to: &str) {
    assert_says!(sandbox.read(file), from);
    sandbox.write(file, sandbox.read(file).replace(from, to));
}

#[test]
fn from_nothing_to_a_sound_set_up() {
    let sandbox = Sandbox::bare();
    let nothing = doctor(&sandbox, "").shown();
    let sandbox = project();
    sandbox.program("claude", "touch ../launched").sh("agnt install claude");
    let installed = doctor(&sandbox, "").shown();
    sandbox
        .session("one")
        .with_flag("--via", "claude")
        .send("SessionStart", json!({ "source": "startup" }));
    insta::assert_snapshot!([nothing, installed, doctor(&sandbox, "").shown()].join("\n\n"));
    assert!(!sandbox.has("../launched"));
}

#[test]
fn faults_of_the_project() {
    let sandbox = Sandbox::with_state(json!({ "agent": "codex", "checks": [
        { "tests": "cd src && CI=1 no-such-runner --all" },
        { "run": "sh scripts/lint.sh" },
        { "run": "PATH=.venv/bin ruff check" },
        { "pr": "open" },
    ]}));
    sandbox.started();
    sandbox.write(".agnt/workflows/typo.json", "{\"name\": \"typo\", \"stats\": {}}");
    sandbox.sh("rm .git/agnt/trusted && echo damaged > .git/agnt/witness.json");
    let shown = doctor(&sandbox, "").shown();
    if crate::machine::can_confine() {
        insta::assert_snapshot!(shown);
    } else {
        assert_says!(shown, "! trials: they cannot be confined here", "7 faults, 3 warnings.");
    }
}

#[test]
fn a_binary_that_the_hooks_cannot_find() {
    let sandbox = project();
    let output = sandbox
        .command(crate::sandbox::AGNT)
        .arg("doctor")
        .env("PATH", "/nowhere")
        .output()
        .unwrap();
    assert_says!(
        Output::from(output).stdout,
        "✗ binary: `agnt` is not on PATH",
        "✗ git: it is not on PATH"
    );
}

/// Runs a copy of the binary from where npm would put it, below `folder`.
fn packaged_doctor(sandbox: &Sandbox, folder: &str, path: &str) -> String {
    let (agnt, bin) =
        (crate::sandbox::AGNT, format!("{folder}/node_modules/agnt-workflow-linux-x64/bin"));
    sandbox.sh(&format!(
        "mkdir -p {bin} && {{ ln -f '{agnt}' {bin}/agnt || cp '{agnt}' {bin}/agnt; }}"
    ));
    sandbox.try_sh(&format!("PATH={path} {bin}/agnt doctor")).stdout
}

#[test]
fn the_plugins_binary_serves_only_the_plugins_hooks() {
    let sandbox = project();
    sandbox.write("../plugin/.claude-plugin/plugin.json", "{}").write("../plugin/bin/agnt", "");
    sandbox.write("../home/.claude/settings.json", r#"{"enabledPlugins": {"agnt@agnt": true}}"#);
    sandbox.sh("chmod +x ../plugin/bin/agnt");
    for path in ["/nowhere", "../plugin/bin"] {
        assert_says!(
            packaged_doctor(&sandbox, "../plugin", path),
            "✓ binary: the plugin brought it"
        );
    }
    sandbox.sh("agnt install codex");
    assert_says!(
        packaged_doctor(&sandbox, "../plugin", "../plugin/bin"),
        "✗ binary: only the plugin",
        "for codex"
    );
    let with_another = packaged_doctor(&sandbox, "../plugin", "$HOME/../bin");
    assert_says!(with_another, "✓ binary: the plugin brought it, and other hooks run ");
}

#[test]
fn npms_launcher_is_named_as_slow() {
    let sandbox = project();
    sandbox.write("../npm/agnt-workflow/bin/agnt.js", "");
    sandbox.sh(
        "cd ../npm && chmod +x agnt-workflow/bin/agnt.js && ln -s agnt-workflow/bin/agnt.js agnt",
    );
    let said = packaged_doctor(&sandbox, "../npm/agnt-workflow", "../npm");
    assert_says!(
        said,
        "starts Node before each tool call",
        "npm install -g agnt-workflow-linux-x64"
    );
}

#[test]
fn ways_in_which_claude_is_off() {
    let (sandbox, file) = (project(), ".claude/settings.json");
    let said = |heading| about(&sandbox, "claude", heading);
    sandbox.write(
        "../home/.claude/settings.json",
        r#"{"enabledPlugins": {"agnt@agnt": true}, "disableAllHooks": true}"#,
    );
    let mut all = said("switched off");
    sandbox
        .write(".claude/settings.local.json", r#"{"disableAllHooks": false}"#)
        .sh("agnt install claude");
    all += &said("on again, with the plugin and hooks");
    sandbox.session("one").send("SessionStart", json!({ "source": "startup" }));
    sandbox.sh(r#"agnt uninstall; for file in .git/agnt/session-*; do sed 's/"time":"[0-9]*/"time":"2020/' $file > ../old; mv ../old $file; done"#);
    all += &said("long silent");
    sandbox.write(
        file,
        r#"{"hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "/opt/agnt hook"}]}],
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "agnt hook"}]}]}}"#,
    );
    all += &said("written by hand");
    edit(&sandbox, file, "/opt/agnt hook", "agnt hook --via mine --timeout 10m");
    edit(&sandbox, file, "Bash", "*");
    all += &said("told its time-out");
    sandbox.write(file, "{").write(
        ".claude/settings.local.json",
        r#"{"enabledPlugins": {"agnt@agnt": false}, "disableAllHooks": false}"#,
    );
    insta::assert_snapshot!(all + &said("broken, with the plugin disabled"));
}

#[test]
fn ways_in_which_codex_is_off() {
    let (sandbox, file, config) = (project(), ".codex/hooks.json", "../home/.codex/config.toml");
    let (said, root) = (|heading| about(&sandbox, "codex", heading), sandbox.root.display());
    let trust = format!("[projects.\"{root}\"]\ntrust_level = \"trusted\"\n");
    let approval =
        format!("[hooks.state.\"{root}/{file}:stop:0:0\"]\ntrusted_hash = \"{STOP_HASH}\"\n");
    sandbox.sh("agnt install codex");
    sandbox.write(".codex/config.toml", &trust);
    let mut all = said("trusted only by itself");
    sandbox.write(config, &trust);
    all += &said("not approved");
    sandbox.write(config, format!("{trust}{approval}")).write(file, CODEX_HOOKS);
    all += &said("approved, but half of it");
    edit(&sandbox, file, "3600", "7200");
    all += &said("changed");
    sandbox.write(file, CODEX_HOOKS.replacen('{', "{\"version\": 1, ", 1));
    all += &said("with a version");
    sandbox.write(file, format!("// Mine.\n{CODEX_HOOKS}"));
    all += &said("with a comment");
    sandbox
        .write(config, "[features]\nhooks = false\n[plugins.\"agnt@agnt\"]\nenabled = true\n")
        .sh("rm -r .codex");
    insta::assert_snapshot!(all + &said("the plugin, switched off"));
}

#[test]
fn ways_in_which_gemini_is_off() {
    let (sandbox, file) = (project(), ".gemini/settings.json");
    let (said, root) =
        (|heading| about(&sandbox, "gemini", heading), sandbox.root.to_str().unwrap());
    let trust =
        |rules: Value| sandbox.write("../home/.gemini/trustedFolders.json", rules.to_string());
    trust(json!({ "/": "TRUST_FOLDER", root: "DO_NOT_TRUST" })).sh("agnt install gemini");
    let mut all = said("distrusted");
    trust(json!({ format!("{root}/src"): "TRUST_PARENT" }));
    all += &said("trusted");
    edit(&sandbox, file, "3600000", "3600");
    all += &said("seconds for milliseconds");
    sandbox.sh("agnt install gemini");
    let settings: Value = serde_json::from_str(&sandbox.read(file)).unwrap();
    let command = &settings["hooks"]["BeforeTool"][0]["hooks"][0]["command"];
    sandbox.write(
        "../home/.gemini/settings.json",
        json!({ "hooksConfig": { "disabled": [command] } }).to_string(),
    );
    insta::assert_snapshot!(all + &said("disabled"));
}

#[test]
fn ways_in_which_copilot_and_cursor_are_off() {
    let sandbox = project();
    sandbox.sh("agnt install copilot cursor");
    let mut all = about(&sandbox, "copilot", "not trusted");
    sandbox.sh("agnt install copilot --user");
    all += &about(&sandbox, "copilot", "the user's own hooks need no trust");
    edit(&sandbox, ".cursor/hooks.json", "\"loop_limit\": null", "\"loop_limit\": 3");
    insta::assert_snapshot!(all + &about(&sandbox, "cursor", "a loop limit"));
}
