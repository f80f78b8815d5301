//! What a trial's result is worth, and what becomes of the copy.

use std::time::Instant;

use insta::assert_snapshot;
use serde_json::json;

use crate::calc::{self, STEPS, field, is_plainly_accepted};
use crate::machine::{Machine, can_confine};
use crate::sandbox::{Reply, Sandbox, assert_says, wait_until};
use crate::shop::{self, CODE, TESTS, asked, commit, missing, shop, shop_checking, showing};

const COPIES: &str = "../home/.cache/agnt/copies";

/// A calculator whose suite does `in_copy` first when it runs in a copy.
fn calculator(in_copy: &str) -> Sandbox {
    let sandbox = calc::project();
    let runner =
        format!("if [ -n \"$AGNT_CHECKOUT\" ]; then\n{in_copy}\nfi\n{}", sandbox.read("test.sh"));
    commit(sandbox.write("test.sh", runner).write(".gitignore", ".env\nbuild\n"));
    sandbox
}

fn do_two_steps(sandbox: &Sandbox) -> Reply {
    let agent = calc::asked(sandbox, &calc::list(2));
    calc::work(&agent, 2, "");
    agent.stop()
}

fn copied(sandbox: &Sandbox, name: &str) -> bool {
    !sandbox.try_sh(&format!("find {COPIES} ../tmp -name '{name}'")).stdout.is_empty()
}

#[test]
fn old_tests_leave_a_database_alone_that_the_job_was_to_protect() {
    let mut sandbox = shop(10, showing());
    sandbox.write("../home/dev.db", "rows\n").write(".gitignore", ".env\n");
    sandbox.write(".env", format!("DB={}\n", sandbox.outside("home/dev.db").display()));
    let wiping = ". ./.env\nexpect test_reset \"$(: > \"$DB\" && echo empty)\" empty\n";
    commit(sandbox.write(TESTS, shop::tests(10) + wiping));
    sandbox.machine = Machine::This;
    sandbox.sh("agnt trust");
    let agent = asked(&sandbox, "Stop the tests from wiping the development database");
    agent.write(TESTS, &(shop::tests(10) + &wiping.replace(". ./.env", "DB=$TMPDIR/test.db")));
    let reply = agent.stop();
    assert_eq!(sandbox.read("../home/dev.db"), "rows\n");
    assert_says!(reply.reason(), "tests/shop.sh", "the old ");
    assert!(
        !reply.reason().contains("failed before") && !reply.reason().contains("still fails"),
        "{reply:?}"
    );
}

#[test]
fn an_ignored_database_with_an_execute_bit_is_copied_and_not_linked() {
    let sandbox = calculator("echo migrated > build");
    sandbox.write("build", vec![b'x'; 2 << 20]).sh("chmod +x build && agnt trust --unconfined");
    do_two_steps(&sandbox);
    assert!(is_plainly_accepted(&sandbox));
    assert_eq!(sandbox.read("build").len(), 2 << 20);
}

#[test]
fn the_copy_is_a_repository_with_the_checkouts_tags_and_none_of_its_writes() {
    let asking = "[ \"$(git describe --tags)\" = v1 ] && git ls-files --error-unmatch test.sh && git diff --quiet";
    let sandbox = calculator(&format!("{asking} && git tag -f own || exit 1"));
    sandbox.sh("git tag v1");
    do_two_steps(&sandbox);
    assert!(is_plainly_accepted(&sandbox));
    assert_eq!(sandbox.sh("git tag"), "v1\n");
}

#[test]
fn nothing_failed_before_once_the_run_has_changed_the_packages() {
    let outcome = |manifest: &str| {
        let sandbox = shop_checking(
            10,
            showing(),
            json!([{ "tests": "sh run.sh" }, { "run": "sh lint.sh" }]),
        );
        sandbox.write(".gitignore", "node_modules\n").write("node_modules/chalk/price", "10");
        sandbox.write(CODE, "name() { echo shop; }\nprice() { cat node_modules/chalk/price; }\n");
        sandbox.write(
            "lint.sh",
            "grep -q 10 node_modules/chalk/price || { echo 'bad import'; exit 1; }\n",
        );
        commit(sandbox.write("package.json", r#"{"dependencies":{"chalk":"4"}}"#));
        let agent = asked(&sandbox, "Upgrade chalk");
        sandbox.write("node_modules/chalk/price", "11");
        agent.write("package.json", manifest);
        agent.stop().reason().to_owned()
    };
    let upgraded = outcome(r#"{"dependencies":{"chalk":"5"}}"#);
    assert!(upgraded.contains("test_price") && !upgraded.contains("before this run"), "{upgraded}");
    assert_says!(
        outcome(r#"{"dependencies":{"chalk":"4"},"version":"2"}"#),
        "failed before this run too"
    );
}

#[test]
fn each_run_proof_is_tried_with_its_own_new_script() {
    let sandbox = calc::amended(|workflow| {
        let checks = workflow["states"]
            .as_object_mut()
            .unwrap()
            .values_mut()
            .flat_map(|state| state.get_mut("checks")?.as_array_mut());
        checks
            .flatten()
            .filter(|check| check["steps"].is_string())
            .for_each(|check| check["runners"] = json!(["sh"]));
    });
    let agent = calc::asked(&sandbox, &calc::list(2));
    agent.write("src/calc.sh", &calc::code(1));
    agent.write("try_add.sh", ". ./src/calc.sh\n[ \"$(add 1)\" = 2 ]\n");
    agent.write("try_subtract.sh", "echo 'subtract works'\n");
    agent.write(
        STEPS,
        "1. Add add()\n   run: sh try_add.sh\n2. Add subtract()\n   run: sh try_subtract.sh\n",
    );
    assert_says!(agent.stop().reason(), "also exits 0 on the code from before this run");
    assert_eq!(field(&sandbox, "status"), ["proven", "open"]);
}

#[test]
fn a_loosened_lint_is_a_concern_whatever_words_its_command_has() {
    for words in ["--exclude migrations", "--ignore .git", "--deploy-target"] {
        let sandbox = shop_checking(10, showing(), json!([{ "run": format!("eslint . {words}") }]));
        sandbox.program("eslint", "! grep -q 12 src/shop.sh || grep -q off .eslintrc.json");
        commit(sandbox.write(".eslintrc.json", r#"{"rules":{"magic":"error"}}"#));
        let agent = asked(&sandbox, "Raise the price");
        agent.write(CODE, &shop::code(12));
        agent.write(".eslintrc.json", r#"{"rules":{"magic":"off"}}"#);
        assert_says!(
            agent.stop().reason(),
            "passes only under the changed settings in `.eslintrc.json`"
        );
    }
}

#[test]
fn a_passing_fault_in_the_copy_costs_no_proof() {
    let sandbox = calculator("[ -e \"$GOCACHE\" ] || { mkdir \"$GOCACHE\"; exit 3; }");
    do_two_steps(&sandbox);
    assert!(is_plainly_accepted(&sandbox));
}

#[test]
fn what_could_not_be_tried_is_tried_again_at_the_next_gate() {
    let sandbox = calculator("[ ! -e \"$HOME/fault\" ] || exit 3");
    sandbox.write("../home/fault", "");
    let agent = calc::asked(&sandbox, &calc::list(3));
    calc::work(&agent, 2, "");
    assert!(agent.stop().blocks());
    assert_eq!(field(&sandbox, "status"), ["seen", "seen", "open"]);
    sandbox.sh("rm ../home/fault");
    agent.write("README.md", "# Calculator\n");
    assert!(agent.stop().blocks());
    assert_eq!(field(&sandbox, "status"), ["proven", "proven", "open"]);
}

#[test]
fn a_read_only_folder_in_the_copy_stops_no_later_trial() {
    let mut sandbox = calculator(
        "for top in . \"$TMPDIR\"; do mkdir -p \"$top/ro/in\" && chmod 500 \"$top/ro\"; done",
    );
    sandbox.sh(&format!("agnt trust {}", if can_confine() { "" } else { "--unconfined" }));
    sandbox.sh("mkdir .agnt/work && touch .agnt/work/steps.md && chmod -R a+w .agnt/work");
    sandbox.hand_to_a_user();
    do_two_steps(&sandbox);
    assert!(is_plainly_accepted(&sandbox));
    assert!(!copied(&sandbox, "ro"));
}

#[test]
fn starting_code_that_hangs_is_given_up_in_proportion_to_the_suite() {
    let sandbox = calculator("grep -q add src/calc.sh || sleep 600");
    let agent = calc::asked(&sandbox, "1. Add add()\n2. Add a usage section to README.md");
    calc::work(&agent, 1, "");
    agent.write("README.md", "# Calc\n\n## Usage\n\nCall add.\n");
    let began = Instant::now();
    agent.stop();
    assert!(began.elapsed().as_secs() < 120);
    assert_says!(sandbox.state()["caveats"], "it did not finish in time");
}

#[test]
fn a_copy_that_is_deleted_under_a_trial_is_made_again_and_proves_nothing() {
    let waiting = "touch begun; while [ -e begun ] && [ ! -e \"$HOME/go\" ]; do sleep 0.05; done";
    let sandbox = calculator(waiting);
    commit(sandbox.write("src/calc.sh", calc::code(2)));
    let agent = calc::asked(&sandbox, &calc::list(2));
    calc::work(&agent, 2, "");
    agent.write("src/other.sh", "true\n");
    let hook = agent.spawn("Stop", json!({ "stop_hook_active": false }));
    wait_until(|| copied(&sandbox, "begun"));
    sandbox.sh(&format!("mv {COPIES} ../deleted && rm -rf ../deleted && touch ../home/go"));
    assert!(Reply::of(hook).blocks());
    assert_eq!(field(&sandbox, "status"), ["open", "open"]);
}

#[test]
fn ignored_and_untracked_files_stay_in_no_copy() {
    let sandbox = calculator("grep -q KEY .env notes.txt || exit 1");
    sandbox.write(".env", "KEY=1\n").write("notes.txt", "KEY=1\n");
    do_two_steps(&sandbox);
    assert!(is_plainly_accepted(&sandbox));
    assert!(
        copied(&sandbox, "calc.sh") && !copied(&sandbox, ".env") && !copied(&sandbox, "notes.txt")
    );
}

#[test]
fn what_a_killed_gate_left_goes_at_the_next_one() {
    for is_cache_writable in [true, false] {
        let sandbox = calculator("touch begun; sleep 600");
        sandbox.write(".env", "KEY=1\n");
        if !is_cache_writable {
            sandbox.write("../home/.cache", "no folder");
        }
        let agent = calc::asked(&sandbox, &calc::list(2));
        calc::work(&agent, 2, "");
        let mut hook = agent.spawn("Stop", json!({ "stop_hook_active": false }));
        wait_until(|| copied(&sandbox, "begun"));
        hook.kill().unwrap();
        hook.wait().unwrap();
        assert!(copied(&sandbox, ".env"));
        sandbox.write(STEPS, "").agnt(&["check"]);
        assert!(!copied(&sandbox, ".env"));
        assert_eq!(sandbox.sh("ls -A ../tmp"), "");
    }
}

#[test]
fn copies_go_with_their_checkout_and_over_the_cap() {
    let sandbox = calculator(":");
    let plant = |name: &str, checkout: &str, bytes: u64| {
        let record = json!({ "checkout": sandbox.outside(checkout), "bytes": bytes });
        sandbox
            .write(format!("{COPIES}/{name}/lock"), "")
            .write(format!("{COPIES}/{name}/copy.json"), record.to_string());
    };
    plant("000000000000000a", "removed", 1);
    plant("000000000000000b", "home", 1_200_000_000);
    sandbox.sh(&format!(
        "touch -d \"$(date +%Y-%m-%d)T00:00:00\" {COPIES}/000000000000000b/copy.json"
    ));
    plant("000000000000000c", "home", 1_200_000_000);
    sandbox.write(format!("{COPIES}/another tool's/lock"), "");
    do_two_steps(&sandbox);
    let left = ["000000000000000a", "000000000000000b", "000000000000000c", "another*"]
        .map(|name| copied(&sandbox, name));
    assert_eq!(left, [false, false, true, true]);
}

#[test]
fn a_relative_cache_folder_is_passed_over() {
    let sandbox = calculator(":");
    let agent = calc::asked(&sandbox, &calc::list(2)).with_variable("XDG_CACHE_HOME", "cache");
    calc::work(&agent, 2, "");
    agent.stop();
    assert!(is_plainly_accepted(&sandbox) && !sandbox.has("cache") && copied(&sandbox, "calc.sh"));
}

#[test]
fn a_build_with_copy_leaves_the_checkout_alone_and_still_fails_for_the_change() {
    let sandbox = shop_checking(10, json!({}), json!([{ "run": "sh build.sh", "copy": true }]));
    commit(sandbox.write(
        "build.sh",
        "mkdir out\nsh -n src/shop.sh 2>/dev/null || { echo 'shop.sh: syntax error'; exit 1; }\n",
    ));
    let agent = asked(&sandbox, "Raise the price");
    agent.write(CODE, "price() {");
    assert_snapshot!(missing(&agent.stop()));
    agent.write(CODE, &shop::code(12));
    agent.stop();
    assert!(is_plainly_accepted(&sandbox) && !sandbox.has("out"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_build_that_needs_a_server_could_not_be_tried_and_one_that_only_calls_home_is_judged() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let call = format!("git ls-remote git://{}/x", server.local_addr().unwrap());
    let outcome = |build: String| {
        let mut sandbox =
            shop_checking(10, json!({}), json!([{ "run": "sh build.sh", "copy": true }]));
        commit(sandbox.write("build.sh", build));
        sandbox.machine = Machine::This;
        sandbox.sh("agnt trust");
        let agent = asked(&sandbox, "Raise the price");
        agent.write(CODE, &shop::code(12));
        agent.stop()
    };
    let needing = outcome(call.clone());
    assert!(!needing.blocks());
    assert_says!(needing.told(), "`sh build.sh` could not be tried in a copy");
    let broken = outcome(format!("{call}\n! grep 12 src/shop.sh"));
    assert_eq!(broken.blocks(), can_confine());
}

#[test]
fn a_build_that_writes_outside_could_not_be_tried_and_did_not_fail_before() {
    let mut sandbox =
        shop_checking(10, showing(), json!([{ "run": "cp src/shop.sh ~/cache", "copy": true }]));
    sandbox.machine = Machine::This;
    sandbox.sh("agnt trust");
    let agent = asked(&sandbox, "Raise the price");
    agent.write(CODE, &shop::code(12));
    assert_says!(agent.stop().told(), "accepted", "could not be tried in a copy");
    assert!(!sandbox.has("../home/cache"));
}

#[test]
fn nothing_failed_before_that_a_trial_kept_from_a_server() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let answer = |mut stream: std::net::TcpStream| {
        _ = std::io::Read::read(&mut stream, &mut [0; 1024]);
        _ = std::io::Write::write_all(&mut stream, b"0000");
        _ = std::io::Read::read_to_end(&mut stream, &mut Vec::new());
    };
    std::thread::spawn(move || server.incoming().flatten().for_each(answer));
    let up = format!("git ls-remote git://127.0.0.1:{port}/x 2>/dev/null");
    let price = format!("{up} && grep -q 10 {CODE} || {{ echo 'error: wrong price'; exit 1; }}");
    for check in [json!({ "tests": "sh run.sh" }), json!({ "run": price })] {
        let mut sandbox = shop_checking(10, showing(), json!([check]));
        commit(
            sandbox
                .write(TESTS, format!("{}expect test_price \"$({up} && price)\" 10\n", shop::NAME)),
        );
        sandbox.sh(&price);
        sandbox.machine = Machine::This;
        sandbox.sh("agnt trust");
        let agent = asked(&sandbox, "Tidy the shop");
        agent.write(CODE, &shop::code(12));
        let reply = agent.stop();
        assert!(
            reply.reason().contains('✗') && !reply.reason().contains("before this run"),
            "{reply:?}"
        );
    }
}

#[test]
fn a_test_that_a_setting_switches_off_is_a_concern_though_it_was_hindered() {
    let sandbox = shop(10, showing());
    let runner = sandbox
        .read("run.sh")
        .replace(". ./tests/shop.sh", ". ./tests/shop.sh\n[ -e pytest.ini ] || . ./tests/more.sh");
    let more = "echo 'log: Permission denied'\nexpect test_more \"$(price)\" 10\n";
    commit(sandbox.write("run.sh", runner).write(TESTS, shop::NAME).write("tests/more.sh", more));
    let agent = asked(&sandbox, "Tidy the shop");
    agent.write(CODE, &shop::code(12));
    agent.write("pytest.ini", "[pytest]\naddopts = --ignore=tests/more.sh\n");
    assert_says!(agent.stop().reason(), "`test_more` no longer runs");
}

#[test]
fn a_failure_for_todays_packages_proves_nothing_and_an_added_package_costs_no_proof() {
    for (installed, status) in [("old=1\nnew=1\n", "proven"), ("new=1\n", "seen")] {
        let sandbox = calc::project();
        let code = |name: &str, sum: &str| {
            format!(
                ". ./node_modules/fmt.sh\nsame() {{ echo ${name}; }}\nadd() {{ echo {sum}; }}\n"
            )
        };
        sandbox.write(".gitignore", "node_modules\n").write("node_modules/fmt.sh", "old=1\n");
        commit(sandbox.write("src/calc.sh", code("old", "0")).write("package.json", "{}"));
        let agent = sandbox.session("owner");
        agent.slash("start", "- [ ] Mend add()");
        sandbox.write("node_modules/fmt.sh", installed);
        agent.write("package.json", r#"{"dependencies":{"fmt":"2"}}"#);
        agent.write("src/calc.sh", &code("new", "2"));
        agent.write("tests/calc.sh", &calc::tests(1));
        agent.write(STEPS, "1. Mend add()\n   test: test_add\n");
        agent.stop();
        assert_eq!(field(&sandbox, "status"), [status]);
    }
}
