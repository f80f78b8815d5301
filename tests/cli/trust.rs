//! What a person allows a repository's workflows to do.

use insta::assert_snapshot;
use serde_json::json;

use crate::sandbox::{Sandbox, assert_says};

const UNCONFINED: &str = ".git/agnt/unconfined";

#[test]
fn only_a_person_lifts_confinement_and_it_goes_with_trust() {
    let sandbox = Sandbox::with_state(json!({ "checks": [{ "run": "test -d src" }] }));
    let agent = sandbox.session("one");
    assert!(agent.ask_bash("agnt trust --unconfined").denies());
    assert!(agent.write(UNCONFINED, "").denies());
    assert_eq!(agent.shell("agnt trust --unconfined").code, 1);
    assert!(!sandbox.has(UNCONFINED));

    let given = sandbox.sh("git worktree add -q ../tree && cd ../tree && agnt trust --unconfined");
    sandbox.sh("agnt start x && agnt cancel && git clone -q . ../clone");
    assert!(sandbox.has(UNCONFINED) && !sandbox.has("../clone/.git/agnt"));
    let taken_back = sandbox.sh("agnt trust");
    assert!(!sandbox.has(UNCONFINED));
    assert_snapshot!(given + &taken_back);

    assert_says!(agent.slash("trust", "--unconfined").shown(), "Trials now run unconfined");
    sandbox.sh("rm .git/agnt/trusted && agnt start x");
    assert!(!sandbox.has(UNCONFINED));
}
