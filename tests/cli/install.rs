//! `agnt install` and `agnt uninstall`.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_says};

const FILES: [(&str, &str, &str, u64); 4] = [
    ("claude", ".claude/settings.json", "Stop", 3600),
    ("codex", ".codex/hooks.json", "Stop", 3600),
    ("gemini", ".gemini/settings.json", "AfterAgent", 3_600_000),
    ("copilot", ".github/hooks/agnt.json", "Stop", 3600),
];

fn project() -> Sandbox {
    Sandbox::with_state(json!({ "checks": [{ "tests": "sh test.sh" }] }))
}

fn settings(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str(&sandbox.read(file)).unwrap()
}

#[test]
fn each_host_gets_its_hooks_and_is_left_clean() {
    let sandbox = project();
    let installed = sandbox
        .try_sh("cd src && agnt install claude codex gemini copilot cursor opencode")
        .shown();
    for (host, file, stop, timeout) in FILES {
        let hook = &settings(&sandbox, file)["hooks"][stop][0]["hooks"][0];
        assert_eq!(hook["timeout"], timeout);
        assert_says!(hook["command"], format!("exec agnt hook --via {host}"));
    }
    assert_eq!(settings(&sandbox, ".codex/hooks.json").get("version"), None);
    let cursor = settings(&sandbox, ".cursor/hooks.json");
    assert_eq!(
        (&cursor["version"], cursor["hooks"]["stop"][0].get("loop_limit")),
        (&json!(1), Some(&Value::Null))
    );
    let later = ["agnt install claude", "agnt uninstall", "agnt uninstall"]
        .map(|line| sandbox.try_sh(line).shown());
    insta::assert_snapshot!(format!("{installed}\n\n{}", later.join("\n\n")));
    assert_eq!(sandbox.sh("git clean -nd"), "");
}

#[test]
fn other_settings_keep_their_comments_order_and_line_endings() {
    let original = "\u{feff}{\r\n\t// Mine.\r\n\t\"theme\": \"dark\",\r\n\t\"hooks\": {\r\n\t\t\"AfterAgent\": [\r\n\
        \t\t\t{ \"hooks\": [{ \"type\": \"command\", \"command\": \"say done\" }] } // loud\r\n\t\t]\r\n\t},\r\n\t\"a\": 1\r\n}\r\n";
    let sandbox = project();
    sandbox
        .write(".gemini/settings.json", original)
        .sh("chmod 640 .gemini/settings.json && agnt install gemini");
    let text = sandbox.read(".gemini/settings.json");
    assert!(text.starts_with('\u{feff}') && !text.replace("\r\n", "").contains('\n'));
    insta::assert_snapshot!(text[3..].replace("\r\n", "\n"));
    assert!(sandbox.sh("ls -l .gemini/settings.json").starts_with("-rw-r-----"));
    sandbox.sh("agnt uninstall gemini");
    assert_eq!(sandbox.read(".gemini/settings.json"), original);
}

#[test]
fn a_malformed_file_is_named_and_left_alone() {
    let sandbox = project();
    let cases: [&[u8]; 6] = [
        b"{\n  \"a\": 1\n  \"b\": 2\n}",
        b"[]",
        b"{\"hooks\": []}",
        b"{\"hooks\": {\"Stop\": 1}}",
        b"\xff\xfe{\0}\0",
        b"{",
    ];
    let shown = cases.map(|text| {
        let output =
            sandbox.write(".claude/settings.json", text).agnt(&["install", "claude", "codex"]);
        assert_eq!(std::fs::read(sandbox.root.join(".claude/settings.json")).unwrap(), text);
        assert_eq!(output.code, 1);
        output.stderr
    });
    insta::assert_snapshot!(shown.concat());
    assert!(sandbox.has(".codex/hooks.json"));
}

#[test]
fn with_no_name_it_takes_the_hosts_that_it_finds() {
    let sandbox = project();
    // The system's own folders may hold agents.
    let install = || sandbox.try_sh("PATH=$HOME/../bin agnt install");
    assert_says!(install().stderr, "no agent was found");
    sandbox.program("codex", "exit 1").sh("mkdir ~/.gemini");
    assert_eq!(install().code, 0);
    assert_eq!(sandbox.sh("git status --porcelain"), "?? .codex/\n?? .gemini/\n");
}

#[test]
fn user_settings_are_found_where_the_host_keeps_them_and_stay_linked() {
    let sandbox = project();
    sandbox.write("../dotfiles/claude.json", "{\"a\": 1}");
    sandbox.sh("mkdir ~/.claude && ln -s ../../dotfiles/claude.json ~/.claude/settings.json");
    sandbox.sh("CODEX_HOME=~/elsewhere agnt install --user claude codex copilot");
    assert_says!(sandbox.read("../dotfiles/claude.json"), "--via claude-user");
    assert_says!(sandbox.read("../home/elsewhere/hooks.json"), "--via codex-user");
    assert_says!(sandbox.read("../home/.copilot/hooks/agnt.json"), "--via copilot-user");
    assert_eq!(sandbox.sh("git status --porcelain"), "");
    sandbox.sh("agnt uninstall --user");
    assert_eq!(sandbox.read("../dotfiles/claude.json"), "{\"a\": 1}");
}

#[test]
fn a_projects_link_does_not_lead_the_write_outside() {
    let sandbox = project();
    sandbox.sh("ln -s ../home .codex");
    assert_says!(sandbox.agnt(&["install", "codex"]).stderr, "outside the project");
    assert!(!sandbox.has("../home/hooks.json"));
}

#[test]
fn a_shortened_time_out_is_put_right() {
    let sandbox = project();
    sandbox.sh("agnt install codex");
    let sound = sandbox.read(".codex/hooks.json");
    sandbox.write(".codex/hooks.json", sound.replace("3600", "60")).sh("agnt install codex");
    assert_eq!(sandbox.read(".codex/hooks.json"), sound);
}

#[test]
fn without_the_binary_the_hooks_exit_zero_and_say_so() {
    let sandbox = project();
    sandbox.sh("agnt install gemini");
    for (event, list) in settings(&sandbox, ".gemini/settings.json")["hooks"].as_object().unwrap() {
        let output = sandbox.try_sh(&format!(
            "PATH=/nowhere; {}",
            list[0]["hooks"][0]["command"].as_str().unwrap()
        ));
        assert_eq!((output.code, &*output.stderr), (0, ""));
        match event.as_str() {
            "SessionStart" | "AfterAgent" => {
                assert_says!(output.json()["systemMessage"], "NOTHING IS ENFORCED")
            }
            _ => assert_eq!(output.stdout, ""),
        }
    }
}

#[test]
fn the_owning_agent_can_do_neither() {
    let sandbox = project();
    sandbox.sh("agnt install claude");
    let session = sandbox.started();
    for line in ["agnt uninstall", "agnt install codex"] {
        assert!(session.ask_bash(line).denies());
        assert_says!(session.shell(line).stderr, "is for a person");
    }
    assert!(sandbox.has(".claude/settings.json") && !sandbox.has(".codex"));
}
