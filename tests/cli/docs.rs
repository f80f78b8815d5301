//! What the manual and the plugin say stays true.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::machine::can_confine;
use crate::sandbox::{Sandbox, assert_says};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<(PathBuf, String)> {
    let manual = fs::read_dir(root().join("docs")).unwrap().map(|file| file.unwrap().path());
    let paths = manual
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain([root().join("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The fenced blocks of a page, each with its language on the first line.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

fn is_workflow(json: &str) -> bool {
    let is_whole = json.trim_start().starts_with('{');
    is_whole
        && (json.contains("\"states\"")
            || (json.contains("\"checks\"") && !json.contains("\"on_complete\"")))
}

/// A `console` block's commands as one script, and the lines that it shows as their output.
fn session(block: &str) -> (String, Vec<&str>) {
    let (mut script, mut shown, mut lines) = (String::new(), Vec::new(), block.lines());
    while let Some(line) = lines.next() {
        let Some(command) = line.strip_prefix("$ ") else {
            shown.extend(Some(line.trim()).filter(|line| !line.is_empty()));
            continue;
        };
        let mut command = command.to_owned();
        let is_open = |command: &str| {
            command.ends_with('\\')
                || (command.contains("<<")
                    && command.contains("EOF")
                    && !command.ends_with("\nEOF"))
        };
        while is_open(&command) {
            command = format!("{command}\n{}", lines.next().unwrap());
        }
        script += &(command + "\n");
    }
    (script, shown)
}

/// The blocks of one page share a folder. `…` stands for any text.
#[test]
fn every_session_in_the_manual_prints_what_it_shows() {
    let mut tried = 0;
    // The manual shows a machine on which trials run.
    let lift = if can_confine() {
        ""
    } else {
        "for it in */.git/agnt; do touch $it/unconfined; done 2>/dev/null"
    };
    for (path, page) in pages() {
        let sandbox = Sandbox::bare();
        for (script, shown) in blocks(&page)
            .filter(|(language, _)| *language == "console")
            .map(|(_, text)| session(text))
        {
            let output = sandbox.try_sh(&format!("exec 2>&1\n{lift}\n{script}")).stdout;
            let mut rest = output.as_str();
            for piece in shown.iter().flat_map(|line| line.split('…')) {
                let found = rest.split_once(piece);
                rest = found
                    .unwrap_or_else(|| {
                        panic!("{}: `{piece}` is not next in:\n{output}", path.display())
                    })
                    .1;
            }
            tried += shown.len();
        }
    }
    assert!(tried > 20);
}

#[test]
fn every_workflow_in_the_manual_loads() {
    let (sandbox, pages) = (Sandbox::bare(), pages());
    let workflows: Vec<_> = pages
        .iter()
        .flat_map(|(_, page)| blocks(page))
        .filter(|(language, text)| language.starts_with("json") && is_workflow(text))
        .collect();
    assert!(workflows.len() >= 3);
    for (_, text) in workflows {
        sandbox.write("shown.json", text).sh("agnt validate shown.json");
    }
}

#[test]
fn the_readmes_three_lines_show_a_block() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let (_, lines) = blocks(&readme).find(|(_, text)| text.contains("| agnt hook")).unwrap();
    assert_eq!(lines.lines().count(), 3);
    assert_says!(Sandbox::bare().sh(lines), r#"{"decision":"block""#, "test -f done.txt");
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    for (path, page) in pages() {
        for link in page
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target =
                if file.is_empty() { path.clone() } else { path.parent().unwrap().join(file) };
            assert!(target.exists(), "{link} in {}", path.display());
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace([',', '`', '\''], "")
            };
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(anchor.is_empty() || has_heading(), "{link} in {}", path.display());
        }
    }
}

#[test]
fn the_plugins_two_manifests_agree_with_the_crate() {
    let [outer, inner] = ["plugin.json", ".claude-plugin/plugin.json"]
        .map(|path| fs::read_to_string(root().join(path)).unwrap());
    assert_eq!(outer, inner);
    assert_eq!(
        serde_json::from_str::<Value>(&outer).unwrap()["version"],
        env!("CARGO_PKG_VERSION")
    );
}

#[test]
fn every_template_is_valid_once_filled_in() {
    for file in fs::read_dir(root().join(".agnt-templates")).unwrap() {
        let name = file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned();
        let sandbox = Sandbox::bare();
        sandbox.sh(&format!("agnt init --template {name} --test 'go test ./...' && agnt validate"));
        assert!(!sandbox.read(".agnt/workflow.json").contains("{{"), "{name}");
        assert_says!(
            fs::read_to_string(root().join("docs/workflows.md")).unwrap(),
            format!("`{name}`")
        );
    }
}
