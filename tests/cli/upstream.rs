//! What pulls, merges, switches of branch and submodules bring is not the agent's, and what it does among them is.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, Session, assert_says};

/// A project on `feature`, whose `main` is a colleague's commit behind the remote's.
pub fn behind(state: Value) -> Sandbox {
    let sandbox = Sandbox::with_state(state);
    sandbox.sh("git clone -q --bare . ../remote && git remote add origin ../remote && git fetch -q && git branch -qu origin/main
        git checkout -qb feature && echo right > tests/of_feature && git add -A && git commit -qm feature
        git clone -q -c user.email=colleague@example.com ../remote ../theirs");
    colleague(&sandbox, "echo TODO >> README.md && mkdir docs && echo TODO > docs/new");
    sandbox
}

fn colleague(sandbox: &Sandbox, line: &str) {
    sandbox.sh(&format!("cd ../theirs && git pull -q && {line} && git add -A && git commit -qm theirs && git push -q"));
}

pub fn guarded() -> Value {
    json!({ "write": ["src/**"], "checks": [{ "absent": "TODO" }, { "tests": "sh test.sh" }] })
}

#[track_caller]
pub fn does(agent: &Session, script: &str) {
    let output = agent.script(script);
    assert_eq!(output.code, 0, "{}{}", output.stdout, output.stderr);
}

#[test]
fn going_to_main_and_pulling_is_no_work() {
    let sandbox = behind(json!({ "checks": [{ "changed": ["**"] }, { "git": "pushed" }] }));
    let agent = sandbox.started();
    does(&agent, "git checkout -q main && git pull -q");
    assert_says!(agent.stop().reason(), "no file has changed");
    does(&agent, "echo right > src/value");
    assert_says!(agent.stop().reason(), "made no commit");

    let sandbox = behind(guarded());
    let agent = sandbox.session("idle");
    does(&agent, "git checkout -q main && git pull -q");
    agent.stop();
    assert_eq!(sandbox.standing(), "idle");
}

#[test]
fn only_the_commit_on_a_fresh_branch_is_the_agents() {
    let sandbox = behind(guarded());
    let agent = sandbox.started();
    does(
        &agent,
        "git checkout -q main && git pull -q && git checkout -qb fix && echo right > src/value && git commit -qam fix",
    );
    assert_says!(agent.stop().told(), "accepted");
    assert_eq!(sandbox.state()["caveats"], json!([]));
}

#[test]
fn restore_keeps_a_colleagues_lines() {
    let sandbox = behind(guarded());
    let agent = sandbox.started();
    does(&agent, "git checkout -q main && git pull -q && echo mine >> README.md");
    assert_says!(agent.stop().reason(), "README.md");
    sandbox.sh("agnt restore README.md");
    assert_eq!(sandbox.read("README.md"), "# Scratch\nTODO\n");
}

#[test]
fn a_merge_that_is_aborted_squashed_or_left_blames_nobody() {
    let conflict = "echo mine > src/value && git commit -qam mine && git fetch -q && ! git merge -q origin/main";
    for (before, after) in [
        (conflict, "git merge --abort"),
        (conflict, "git checkout --ours src/value && git commit -qam merged"),
        ("git fetch -q && git merge -q --squash origin/main", "git commit -qm squashed"),
        ("git checkout -q main && git pull -q", "git checkout -q feature"),
        ("git fetch -q && git rebase -q origin/main", "git reset -q --hard ORIG_HEAD"),
    ] {
        let sandbox = behind(guarded());
        colleague(&sandbox, "echo theirs > src/value");
        let agent = sandbox.started();
        does(&agent, before);
        let reason = agent.stop().reason().to_owned();
        assert!(
            !reason.contains("README.md") && !reason.contains("docs/new"),
            "{before}: {reason}"
        );
        does(&agent, &format!("{after} && echo right > src/value"));
        let reply = agent.stop();
        assert!(reply.told().starts_with("agnt: accepted."), "{after}: {}", reply.shown());
    }
}

#[test]
fn a_merge_may_be_the_whole_job() {
    let sandbox = behind(json!({ "checks": [{ "git": "committed" }] }));
    let agent = sandbox.started();
    does(&agent, "git fetch -q && git merge -q --no-commit origin/main");
    assert_says!(agent.stop().reason(), "a merge is unfinished", "`git merge --continue`");
    does(&agent, "git commit -qm merged");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn history_that_is_dropped_or_cut_off_hides_nothing() {
    for way in [
        "git reset -q --hard HEAD^",
        "git checkout -qb fix && git reset -q --hard HEAD^",
        "git checkout -q --orphan new && git rm -qf tests/last && git commit -qm new",
    ] {
        let sandbox = behind(guarded());
        sandbox
            .sh("git commit -qm middle --allow-empty && echo right > tests/last && git add -A && git commit -qm last");
        let agent = sandbox.started();
        does(&agent, &format!("{way} && echo right > src/value"));
        assert_says!(agent.stop().reason(), "tests/last");
    }
}

#[test]
fn work_that_was_pushed_is_the_agents_without_a_reflog_too() {
    let sandbox = behind(guarded());
    let agent = sandbox.started();
    does(
        &agent,
        "echo 'right TODO' > src/value && git commit -qam mine && git push -q origin HEAD && git reflog expire --expire=now --all",
    );
    assert_says!(agent.stop().reason(), "src/value:1");
}

#[test]
fn an_earlier_try_at_the_same_change_takes_no_credit() {
    let sandbox = behind(json!({ "checks": [{ "changed": ["src/**"] }] }));
    sandbox.sh("git checkout -qb earlier && echo right > src/value && git commit -qam try && git checkout -q feature && git reset -q --hard && sleep 0.1");
    let agent = sandbox.started();
    does(&agent, "echo right > src/value && git commit -qam again");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn a_persons_lines_are_theirs_beside_the_agents() {
    let sandbox = behind(json!({ "checks": [{ "absent": "TODO" }] }));
    let agent = sandbox.started();
    agent.write("src/value", "TODO mine\n");
    agent.claim("question 'Like this?'");
    sandbox.sh("echo 'TODO theirs' >> src/value");
    agent.prompt("Yes.");
    let reason = agent.claim("done").reason().to_owned();
    assert!(reason.contains("TODO mine") && !reason.contains("TODO theirs"), "{reason}");
}

#[test]
fn a_tracked_file_counts_though_it_is_ignored() {
    let sandbox = Sandbox::with_state(guarded());
    sandbox
        .write(".gitignore", "lib/\n")
        .write("lib/util", "good\n")
        .sh("git add .gitignore && git commit -qm ignore");
    let agent = sandbox.started();
    does(&agent, "echo right > src/value && git add -f lib/util");
    assert_says!(agent.stop().reason(), "lib/util");
}

/// With the submodule `vendor`, which the colleague has moved on by one commit.
fn with_submodule(state: Value) -> Sandbox {
    let sandbox = behind(state);
    sandbox.sh("git init -q ../library && cd ../library && echo one > code && git add -A && git commit -qm one");
    colleague(&sandbox, "git submodule -q add ../library vendor");
    sandbox.sh("git checkout -q main && git pull -q && git submodule -q update --init");
    sandbox.sh("cd ../library && echo TODO > later && git add -A && git commit -qm two");
    colleague(&sandbox, "git -C vendor pull -q");
    sandbox
}

#[test]
fn a_file_in_a_submodule_is_like_any_other() {
    let sandbox =
        with_submodule(json!({ "write": ["vendor/code"], "checks": [{ "absent": "TODO" }] }));
    let agent = sandbox.started();
    does(
        &agent,
        "echo TODO >> vendor/code && git -C vendor commit -qam hidden && echo stray > vendor/other",
    );
    assert_says!(agent.stop().reason(), "vendor/code:2", "vendor/other");
    sandbox.sh("agnt restore vendor/other");
    agent.write("vendor/code", "two\n");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn a_submodule_that_a_pull_moves_is_no_stray() {
    for update in ["true", "git submodule -q update", "git submodule -q deinit -f vendor"] {
        let mut state = guarded();
        state["checks"].as_array_mut().unwrap().push(json!({ "git": "committed" }));
        let sandbox = with_submodule(state);
        let agent = sandbox.started();
        does(
            &agent,
            &format!("git pull -q && {update} && echo right > src/value && git commit -qm fix src"),
        );
        assert_says!(agent.stop().told(), "accepted");
    }
}

#[test]
fn a_sparse_checkout_hides_no_change_and_makes_none() {
    let sandbox = behind(guarded());
    sandbox.sh("git checkout -q main && git sparse-checkout set --sparse-index src tests .agnt");
    let agent = sandbox.started();
    does(&agent, "git pull -q && git sparse-checkout set src .agnt && echo right > src/value");
    let reason = agent.stop().reason().to_owned();
    assert!(reason.contains("tests/first") && !reason.contains("docs/new"), "{reason}");
    does(&agent, "git sparse-checkout add tests");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn the_same_change_as_some_branchs_is_the_agents_without_a_squash() {
    for way in [
        "echo TODO > tests/of_feature && git reset -q",
        "echo TODO > tests/of_feature && git stash -q && git stash pop -q && git commit -qam same",
        "git merge -q HEAD && git cherry-pick other",
    ] {
        let sandbox = behind(guarded());
        sandbox.sh("git checkout -qb other && echo TODO > tests/of_feature && git commit -qam other && git checkout -q feature");
        let agent = sandbox.started();
        does(&agent, way);
        assert_says!(agent.stop().reason(), "tests/of_feature:1");
    }
}

#[test]
fn a_commit_is_the_agents_however_it_comes_back() {
    let land = "git push -q origin HEAD:refs/heads/review && cd ../theirs && git pull -q && git merge -q --squash origin/review
        echo 'TODO theirs' > also && git add -A && git commit -qm landed && git push -q && cd - && git checkout -q main && git pull -q";
    for (make, then) in [
        (
            "git worktree add -qb fix ../second && cd ../second",
            "cd - && git merge -q fix && git worktree remove ../second && git branch -qd fix && git push -q origin HEAD && git fetch -q",
        ),
        ("git checkout -qb fix", land),
        (
            "git checkout -qb fix && echo 'TODO first try' > src/value && git commit -qam first",
            land,
        ),
    ] {
        let sandbox = behind(guarded());
        let agent = sandbox.started();
        does(
            &agent,
            &format!(
                "{make} && echo 'TODO mine' > src/value && git commit -qam 'fix: fast-forward' && {then}"
            ),
        );
        let reason = agent.stop().reason().to_owned();
        assert!(
            reason.contains("TODO mine") && !reason.contains("also") && !reason.contains("README"),
            "{reason}"
        );
    }
}

#[test]
fn a_fast_forward_with_a_message_makes_no_commit() {
    let sandbox = behind(guarded());
    let agent = sandbox.started();
    does(
        &agent,
        "git checkout -q main && git fetch -q && git merge -q origin/main -m merged && echo right > src/value",
    );
    assert_says!(agent.stop().told(), "agnt: accepted.");
}

#[test]
fn a_conflict_outside_write_may_be_resolved_and_no_more() {
    for (way, is_stray) in [
        ("printf '# Scratch\\nTODO\\nearlier\\n' > README.md && git commit -qam merged", false),
        ("git commit -qam marks", true),
        ("git checkout --theirs README.md && git commit -qam dropped", true),
        ("git merge --abort && git rebase -q origin/main; git rebase --skip", true),
    ] {
        let sandbox = behind(guarded());
        sandbox.sh("echo earlier >> README.md && git commit -qam earlier");
        let agent = sandbox.started();
        assert!(agent.ask_bash("sed -i s/a/b/ README.md").denies());
        does(&agent, "git fetch -q && ! git merge -q origin/main");
        assert!(agent.ask_bash("sed -i s/a/b/ README.md").passes());
        does(&agent, &format!("{way} && echo right > src/value"));
        assert_eq!(agent.stop().blocks(), is_stray, "{way}");
        assert_eq!(sandbox.standing() == "accepted in done", !is_stray, "{way}");
    }
}

#[test]
fn a_person_who_brings_back_the_agents_work_does_not_answer_for_it() {
    for (aside, back) in [
        ("git stash -q", "git stash pop -q"),
        (
            "git stash -q && echo more > src/value && git stash -q",
            "git stash pop -q && git stash pop -q",
        ),
        ("true", "git commit -qam theirs && git commit -q --amend -m reworded"),
        (
            "git checkout -qb fix && git commit -qam fix && git checkout -q feature",
            "git merge -q --squash fix",
        ),
    ] {
        let sandbox = behind(guarded());
        let agent = sandbox.started();
        does(&agent, &format!("echo TODO > README.md && {aside}"));
        agent.claim("question 'Keep it?'");
        sandbox.sh(back);
        agent.prompt("Yes.");
        agent.script("true");
        assert_says!(agent.claim("done").reason(), "README.md:1");
    }
}

#[test]
fn a_persons_commit_on_another_branch_stays_theirs() {
    let sandbox = behind(guarded());
    let agent = sandbox.started();
    agent.claim("question 'Ready?'");
    sandbox.sh("git checkout -q main && echo TODO >> README.md && git commit -qam theirs && git checkout -q feature");
    agent.prompt("Yes.");
    does(&agent, "git rebase -q main && echo right > src/value");
    assert_says!(agent.claim("done").told(), "agnt: accepted.");
}

#[test]
fn a_submodule_that_the_agent_moves_is_one_change() {
    for way in
        ["git submodule -q update --remote", "git pull -q && git commit -qam 'takes the move back'"]
    {
        let sandbox = with_submodule(guarded());
        let agent = sandbox.started();
        does(&agent, &format!("echo right > src/value && {way}"));
        let reason = agent.stop().reason().to_owned();
        assert!(
            reason.contains("were changed: `vendor/`\n") && !reason.contains("vendor/later"),
            "{reason}"
        );
        assert_says!(sandbox.agnt(&["restore", "vendor"]).stderr, "is a repository of its own");
    }
}

#[test]
fn a_glob_under_a_submodule_covers_its_move() {
    let sandbox =
        with_submodule(json!({ "write": ["vendor/**"], "checks": [{ "changed": ["vendor/**"] }] }));
    let agent = sandbox.started();
    does(&agent, "git submodule -q update --remote");
    assert_says!(agent.stop().told(), "agnt: accepted.");
}

#[test]
fn a_pull_that_brings_nothing_is_no_squash() {
    let sandbox = behind(guarded());
    colleague(
        &sandbox,
        "git checkout -qb other && git push -qu origin other && echo TODO > tests/first",
    );
    sandbox.sh("git checkout -q main && git pull -q");
    let agent = sandbox.started();
    agent.bash("git pull -q");
    does(&agent, "echo TODO > tests/first && git commit -qam same");
    assert_says!(agent.stop().reason(), "tests/first:1");
}

/// `topic` changes the first line of `src/log` and `docs/log`, whose last lines `main` has changed since.
fn with_topic(more: &str) -> Sandbox {
    let sandbox = Sandbox::with_state(guarded());
    sandbox.sh(&format!(
        "put() {{ sed \"s/^$2\\$/$3/\" $1 > ../edit && cat ../edit > $1; }}; save() {{ git add -A && git commit -qm work; }}
        set -e; mkdir docs; seq 200 | tee src/log docs/log > docs/limits; save
        git checkout -qb topic; put src/log 1 TODO; put docs/log 1 TODO; save
        git checkout -q main; put src/log 200 main; put docs/log 200 main; save
        {more}"
    ));
    sandbox
}

#[test]
fn a_squash_opens_no_file_in_which_only_a_later_commit_conflicts() {
    for later in ["git merge -q --no-edit main", "true"] {
        let sandbox = with_topic(&format!(
            "git checkout -qb later topic; put docs/limits 20 later; save; {later}
            git checkout -q main; put docs/limits 20 main; save"
        ));
        let agent = sandbox.started();
        agent.ask_bash("git merge --squash topic");
        does(&agent, "git merge -q --squash topic && git commit -qm topic");
        does(&agent, "echo right > src/value && echo later >> docs/limits");
        assert_says!(agent.stop().reason(), "were changed: `docs/limits`");
    }
}

#[test]
fn many_merges_do_not_hide_the_source_of_a_squash() {
    let sandbox = with_topic(
        "git branch next
        for n in 1 2 3 4 5 6 7 8 9; do
            git checkout -qb t$n main; put docs/log ${n}0 other; echo $n > docs/t$n; save
            git checkout -q next; git merge -q --no-edit t$n
        done
        git checkout -q main",
    );
    let agent = sandbox.started();
    agent.ask_bash("git merge --squash topic");
    does(&agent, "git merge -q --squash topic && git commit -qm topic && echo right > src/value");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn a_conflict_in_the_last_commit_of_a_squash_may_be_resolved() {
    let both_sides = "grep -v '^[<=>]' docs/limits > ../both && cat ../both > docs/limits";
    let blend = "seq 200 | sed 's/^20$/blend/' > docs/limits";
    for (theirs, resolution) in [
        ("put docs/limits 20 上限", both_sides),
        ("put docs/limits 20 topic", blend),
        ("echo new > docs/new; save; put docs/limits 20 topic", both_sides),
        ("rm docs/limits", "git rm -q docs/limits"),
    ] {
        for ending in ["git commit -qam topic", "true"] {
            let sandbox = with_topic(&format!(
                "put docs/limits 20 main; save; git checkout -q topic; {theirs}; save; git checkout -q main"
            ));
            let agent = sandbox.started();
            agent.ask_bash("git merge --squash topic");
            does(
                &agent,
                &format!(
                    "! git merge -q --squash topic && {resolution} && {ending} && echo right > src/value"
                ),
            );
            assert_says!(agent.stop().told(), "accepted");
        }
    }
}

#[test]
fn a_commit_from_a_worktree_that_is_gone_stays_the_agents() {
    for (identity, brings) in [
        ("", "git pull -q . side"),
        ("", "git pull -q --no-rebase --squash . side"),
        ("-c user.email=bot@example.com", "git merge -q --squash side"),
    ] {
        let sandbox = Sandbox::with_state(guarded());
        let agent = sandbox.started();
        let commit =
            format!("echo mine >> ../side/README.md && git -C ../side {identity} commit -qam side");
        does(
            &agent,
            &format!(
                "echo right > src/value && git worktree add -q ../side && {commit} && {brings}"
            ),
        );
        does(&agent, "git worktree remove ../side && git branch -qD side");
        assert_says!(agent.stop().reason(), "were changed: `README.md`");
    }
}

#[test]
fn a_rule_that_a_pull_brings_ignores_a_build_and_the_agents_own_does_not() {
    let sandbox = behind(guarded());
    colleague(&sandbox, "echo dist/ > .gitignore && echo '*.html' > docs/.gitignore");
    sandbox.write("dist/before", "built before the run\n");
    let agent = sandbox.started();
    does(&agent, "git fetch -q && git merge -q --no-edit origin/main");
    does(&agent, "echo TODO | tee dist/new docs/new.html src/page.html");
    does(&agent, "echo '*.html' > src/.gitignore && git add src && git commit -qm mine");
    assert_says!(agent.bash("agnt check").stdout, "found in 1 added line", "src/page.html:1");
    let reason = agent.stop().reason().to_owned();
    assert!(reason.contains("src/page.html:1") && !reason.contains("dist"), "{reason}");
    does(&agent, "rm src/page.html && echo right > src/value && echo again > dist/before");
    assert_says!(agent.stop().told(), "agnt: accepted.");
}

#[test]
fn a_pull_and_a_build_that_it_ignores_begin_no_run() {
    let sandbox = behind(guarded());
    colleague(&sandbox, "echo dist/ > .gitignore");
    let agent = sandbox.session("idle");
    does(&agent, "git checkout -q main && git pull -q && mkdir dist && touch dist/new");
    agent.stop();
    assert_eq!(sandbox.standing(), "idle");
}

#[test]
fn a_rule_that_a_pull_brings_gives_way_to_a_deeper_file() {
    let sandbox = behind(guarded());
    colleague(&sandbox, "echo lib/ > .gitignore && echo '!lib/' > docs/.gitignore");
    sandbox.sh("git checkout -q main && git pull -q");
    colleague(&sandbox, "echo '*.tmp' >> .gitignore");
    let agent = sandbox.started();
    does(&agent, "git pull -q && mkdir lib docs/lib && touch lib/new docs/lib/new docs/new.tmp");
    assert_says!(agent.stop().reason(), "were changed: `docs/lib/new`\n");
}
