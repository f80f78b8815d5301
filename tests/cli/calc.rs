//! A shell library, and a job of adding functions to it.

use serde_json::{Value, json};

use crate::sandbox::{Reply, Sandbox, Session};

pub const STEPS: &str = ".agnt/work/steps.md";

const RUNNER: &str = r#". ./src/calc.sh
[ -n "$AGNT_CHECKOUT" ] || echo ran >> "$HOME/runs"
n=0 status=0
expect() {
  n=$((n + 1))
  if [ "$2" = "$3" ]; then echo "ok $n - $1"; else echo "not ok $n - $1"; status=1; fi
}
. ./tests/calc.sh
echo "1..$n"
exit $status
"#;

/// Step 0 is in the project already.
pub fn name(step: usize) -> String {
    let names = [
        "same", "add", "subtract", "multiply", "divide", "square", "negate", "absolute", "maximum",
        "minimum", "average",
    ];
    names.get(step).map_or_else(|| format!("plus{step}x"), |name| (*name).to_owned())
}

pub fn code(done: usize) -> String {
    (0..=done).map(|step| format!("{}() {{ echo $(($1 + {step})); }}\n", name(step))).collect()
}

pub fn tests(done: usize) -> String {
    (0..=done)
        .map(|step| format!("expect test_{0} \"$({0} 1)\" {1}\n", name(step), step + 1))
        .collect()
}

pub fn list(steps: usize) -> String {
    (1..=steps).map(|step| format!("{step}. Add {}()\n", name(step))).collect()
}

pub fn proofs(done: usize) -> String {
    (1..=done).map(|step| format!("{step}. Add {0}()\n   test: test_{0}\n", name(step))).collect()
}

/// Without its reader.
pub fn from_template(template: &str) -> Sandbox {
    let sandbox = Sandbox::bare();
    sandbox.write("test.sh", RUNNER).write("src/calc.sh", code(0)).write("tests/calc.sh", tests(0));
    sandbox.write("README.md", "# Calc\n").sh("git init -q");
    sandbox.sh(&format!("agnt init --template {template} --test 'sh test.sh'"));
    let workflow = sandbox.read(".agnt/workflow.json");
    assert!(workflow.contains(r#", "reader": true"#));
    sandbox.write(".agnt/workflow.json", workflow.replace(r#", "reader": true"#, ""));
    sandbox.sh("agnt trust && git add -A && git commit -qm start");
    sandbox
}

pub fn project() -> Sandbox {
    from_template("default")
}

/// The default workflow, with one value changed.
pub fn amended(change: impl FnOnce(&mut Value)) -> Sandbox {
    let sandbox = project();
    let mut workflow: Value = sandbox.read(".agnt/workflow.json").parse().unwrap();
    change(&mut workflow);
    sandbox.write(".agnt/workflow.json", workflow.to_string()).sh("git commit -qam amended");
    sandbox
}

/// The default workflow, for which no change is too small for the review pass.
pub fn always_reviewed() -> Sandbox {
    amended(|workflow| workflow["states"]["review"]["skip_under"] = json!({ "files": 1 }))
}

pub fn asked<'a>(sandbox: &'a Sandbox, prompt: &str) -> Session<'a> {
    let agent = sandbox.session("owner");
    agent.prompt(prompt);
    agent
}

/// Does the first steps honestly, and adds `other_lines` to the steps file. Gives the reply to the first write.
pub fn work(agent: &Session, done: usize, other_lines: &str) -> Reply {
    let reply = agent.write("src/calc.sh", &code(done));
    agent.write("tests/calc.sh", &tests(done));
    agent.write(STEPS, &(proofs(done) + other_lines));
    reply
}

pub fn field(sandbox: &Sandbox, key: &str) -> Vec<String> {
    let state = sandbox.state();
    state["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step[key].as_str().unwrap_or_default().to_owned())
        .collect()
}

pub fn is_plainly_accepted(sandbox: &Sandbox) -> bool {
    let state = sandbox.state();
    state["status"] == "accepted" && state["caveats"] == json!([])
}
