//! No setting of a person's git changes a verdict.

use serde_json::json;

use crate::calc::{self, asked, project};
use crate::sandbox::{Sandbox, Session, assert_says};

const TASTES: &str = "
[color]\nui = always\ngrep = always\ndiff = always\nbranch = always\nstatus = always
[column]\nui = always
[core]\nquotePath = true\nabbrev = 4\npager = false\nbigFileThreshold = 1\nuntrackedCache = true\nsplitIndex = true
[diff]\nnoprefix = true\nmnemonicPrefix = true\nexternal = false\ncontext = 9\ninterHunkContext = 9\nrelative = true
renames = copies\nrenameLimit = 1\nsuppressBlankEmpty = true\nalgorithm = histogram\nignoreSubmodules = all
[grep]\nlineNumber = true\ncolumn = true\nfullName = true\npatternType = perl
[log]\nshowSignature = true\ndate = relative\ndecorate = full\nabbrevCommit = true\nfollow = true\nshowRoot = false
[format]\npretty = oneline
[i18n]\nlogOutputEncoding = UTF-16
[status]\nshowUntrackedFiles = no\nshort = true\nbranch = true
[submodule]\nrecurse = true
[merge]\nconflictStyle = diff3
";

fn with_tastes(sandbox: Sandbox) -> Sandbox {
    sandbox.write("../home/.gitconfig", sandbox.read("../home/.gitconfig") + TASTES);
    sandbox
}

fn in_an_editor(session: Session) -> Session {
    session
        .with_variable("GIT_LITERAL_PATHSPECS", "1")
        .with_variable("GIT_DIFF_OPTS", "--unified=5")
}

#[test]
fn a_gone_that_is_false_stays_open() {
    let sandbox = with_tastes(project());
    sandbox
        .write("src/old.sh", "legacy\n")
        .write("src/older.sh", "legacy\n")
        .sh("git add -A && git commit -qm old");
    let agent = in_an_editor(asked(&sandbox, "1. Add add()\n2. Remove legacy everywhere\n"));
    agent.write("src/old.sh", "new\n");
    calc::work(&agent, 1, "2. Remove legacy everywhere\n   gone: legacy from src/**\n");
    assert_says!(agent.stop().reason(), "1 of 2 steps hold", "src/older.sh");
    agent.write("src/older.sh", "new\n");
    assert_says!(agent.stop().told(), "accepted. 2 of 2 steps");
}

/// Lists, added lines, limits, commits and a pull, each of which rests on what git prints.
fn replies(sandbox: Sandbox, has_tastes: bool) -> Vec<String> {
    sandbox.write("src/é", "one\n\ntwo\nwrong\n").sh("git add -A && git commit -qm more");
    sandbox.sh("git clone -q . ../other && cd ../other && echo TODO >> README.md && git commit -qam theirs");
    let sandbox = if has_tastes { with_tastes(sandbox) } else { sandbox };
    let agent =
        if has_tastes { in_an_editor(sandbox.session("owner")) } else { sandbox.session("owner") };
    agent.slash("start", "Make the values right");
    agent.write("src/é", "one\n\ntwo\nTODO\n");
    let mut replies = vec![agent.stop().shown()];
    agent.write("src/é", "one\n\ntwo\nneither\n");
    agent.script("git commit -qam mine && git pull -q --no-rebase --no-edit ../other main");
    replies.push(agent.stop().shown());
    agent.script("echo right > src/value; echo right > src/é; git commit -qam right");
    replies.push(agent.stop().shown());
    replies
}

#[test]
fn every_reply_is_the_same_as_under_gits_defaults() {
    let checks = json!([
        { "absent": "TODO" },
        { "git": "committed" },
        { "each_from": "git grep -l wrong -- src", "run": "grep -q right \"$AGNT_ITEM\"" },
    ]);
    let sandbox = || Sandbox::with_state(json!({ "write": ["src/**"], "checks": checks }));
    let usual = replies(sandbox(), false);
    assert_says!(usual[0], "src/é:4: TODO");
    assert_says!(usual[1], "0 of 2 items");
    assert_says!(usual[2], "accepted.");
    assert_eq!(replies(sandbox(), true), usual);
}

#[test]
fn a_workflow_from_a_clone_is_untrusted_however_git_reads_paths() {
    let sandbox = project();
    sandbox.sh("git clone -q . ../clone");
    let agent = in_an_editor(sandbox.session("owner").in_folder(sandbox.outside("clone")));
    agent.write("src/calc.sh", "");
    assert_says!(agent.stop().told(), "may have come with a clone");
}

#[test]
fn a_filter_that_installs_hooks_as_git_lfs_does_finds_no_place_for_them() {
    let sandbox = project();
    sandbox.program("lfs", "git config core.hooksPath >> ~/places; cat");
    sandbox
        .write(".git/info/attributes", "*.bin filter=lfs\n")
        .sh("git config filter.lfs.clean lfs");
    let agent = asked(&sandbox, "Add a picture");
    agent.write("picture.bin", "x");
    agent.stop();
    let places = sandbox.read("../home/places");
    assert!(
        !places.is_empty() && places.lines().all(|place| std::path::Path::new(place).is_file()),
        "{places}"
    );
}

#[test]
fn a_git_that_is_too_old_is_named() {
    let sandbox = project();
    let git = sandbox.sh("command -v git");
    let old = r#"case "$*" in *" version") echo git version 2.25.1; exit;; *--end-of-options*) exit 1;; esac"#;
    sandbox.program("git", &format!("{old}\nexec {} \"$@\"", git.trim()));
    let said = "agnt needs git 2.30 or later, and PATH has git version 2.25.1";
    assert_says!(asked(&sandbox, "Break it").write("src/calc.sh", "").told(), said);
    for line in ["check", "verify", "doctor", "start Work"] {
        assert_says!(sandbox.try_sh(&format!("agnt {line}")).shown(), said);
    }
}
