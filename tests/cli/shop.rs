//! A shell library with a TAP suite, in which a test can pass, fail or be skipped on either side of a change.

use serde_json::{Value, json};

use crate::sandbox::{Reply, Sandbox, Session};

pub const CODE: &str = "src/shop.sh";
pub const TESTS: &str = "tests/shop.sh";

/// Each run in the checkout adds its folder to `~/runs`.
const RUNNER: &str = r#". ./src/shop.sh
[ -n "$AGNT_CHECKOUT" ] || pwd >> "$HOME/runs"
n=0 status=0
expect() {
  n=$((n + 1))
  if [ "$2" = "$3" ]; then echo "ok $n - $1"; else echo "not ok $n - $1"; status=1; fi
}
skip() { n=$((n + 1)); echo "ok $n - $2 # SKIP"; }
. ./tests/shop.sh
echo "1..$n"
exit $status
"#;

pub fn code(price: u32) -> String {
    format!("name() {{ echo shop; }}\nprice() {{ echo {price}; }}\n")
}

pub const NAME: &str = "expect test_name \"$(name)\" shop\n";

pub fn tests(price: u32) -> String {
    format!("{NAME}expect test_price \"$(price)\" {price}\n")
}

/// Its test expects 10, so with another `price` it fails from the start. `keys` go into the workflow.
pub fn shop(price: u32, keys: Value) -> Sandbox {
    shop_checking(price, keys, json!([{ "tests": "sh run.sh" }]))
}

pub fn shop_checking(price: u32, mut keys: Value, checks: Value) -> Sandbox {
    keys["states"] = json!({
        "work": { "prompt": "Do the work.", "checks": checks, "on_complete": "done" },
        "done": { "type": "final" },
    });
    let sandbox = Sandbox::bare();
    sandbox.write("run.sh", RUNNER).write(CODE, code(price)).write(TESTS, tests(10));
    sandbox.write(".agnt/workflow.json", keys.to_string()).sh("git init -q && agnt trust");
    commit(&sandbox);
    sandbox
}

pub fn showing() -> Value {
    json!({ "unproven": "show" })
}

pub fn commit(sandbox: &Sandbox) {
    sandbox.sh("git add -A && git commit -qm more");
}

pub fn asked<'a>(sandbox: &'a Sandbox, task: &str) -> Session<'a> {
    let agent = sandbox.session("owner");
    agent.slash("start", task);
    agent
}

pub fn runs(sandbox: &Sandbox) -> usize {
    sandbox.read("../home/runs").lines().count() + sandbox.trials()
}

/// The part of a reply that is about the checks, or all of one that accepts.
pub fn missing(reply: &Reply) -> String {
    let shown = reply.shown();
    shown
        .split("\n\n")
        .find(|part| part.contains("Missing:"))
        .unwrap_or(&shown)
        .trim_end()
        .to_owned()
        + "\n"
}

pub fn caveats(sandbox: &Sandbox) -> String {
    sandbox.state()["caveats"].to_string()
}
