//! An agent, a colleague and a person use real git at random. Each line that one of them writes bears
//! its author's letter, so the files themselves say whose change is whose, and agnt has to agree.
//! `AGNT_SEQUENCES=FIRST..END` picks the seeds.

use std::collections::BTreeSet;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, Session};

const FILES: [&str; 6] = ["app/a", "app/b", "app/c", "lib/d", "lib/e", "f"];
/// `main` and `shared` have remote branches; `mine` has a commit from before the run.
const BRANCHES: [&str; 3] = ["main", "shared", "mine"];
const MOVES: usize = 12;

/// A step that git refuses, or that ends in a conflict, is taken back whole.
const TOOLS: &str = r#"
put() { sed "s/^slot $2\$/mark $3/" "$1" >../tmp/edit && cat ../tmp/edit >"$1"; }
undo() { git merge --abort; git rebase --abort; true; }
clean() { git diff --quiet HEAD && [ -z "$(git ls-files --others --exclude-standard)" ]; }
save() { git add -A && git commit -qm work; }
"#;

struct Play<'a> {
    sandbox: &'a Sandbox,
    agent: Session<'a>,
    random: TestRng,
    /// Numbers each line, each slot and each second, so that none is used twice.
    count: usize,
    log: Vec<String>,
    /// A person who edits a file answers for all of it.
    touched_by_person: BTreeSet<String>,
    in_conflict: Option<String>,
}

fn project() -> Sandbox {
    let checks = json!([{ "absent": "^mark " }, { "file": "never" }]);
    let work =
        json!({ "prompt": "Work.", "write": ["never"], "checks": checks, "on_complete": "done" });
    let sandbox = Sandbox::with(json!({ "states": { "work": work, "done": { "type": "final" } } }));
    for file in FILES {
        let slot =
            |slot| format!("slot {slot}\n{file} {slot} a\n{file} {slot} b\n{file} {slot} c\n");
        sandbox.write(file, (0..60).map(slot).collect::<String>());
    }
    sandbox.sh(&format!(
        "{TOOLS} export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
        save && git checkout -qb shared && put app/a 57 O1 && save && git checkout -q main && put lib/d 58 O2 && save
        git clone -q --bare . ../remote && git remote add origin ../remote && git fetch -q
        git branch -qu origin/main main && git branch -qu origin/shared shared
        git checkout -qb mine && git branch -qu origin/main && put app/b 59 O3 && save
        git clone -q -c user.email=colleague@example.com ../remote ../theirs"
    ));
    sandbox
}

impl Play<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.next_u32() as usize % choices.len()]
    }

    fn run(&mut self, who: &str, line: &str) -> bool {
        self.count += 1;
        let date = format!("'{} +0000'", 1_700_000_000 + self.count * 10);
        let script = format!(
            "{TOOLS} export GIT_EDITOR=true GIT_AUTHOR_DATE={date} GIT_COMMITTER_DATE={date}\n{line}"
        );
        let output = match who {
            "agent" => self.agent.script(&script),
            "colleague" => self.sandbox.try_sh(&format!("cd ../theirs && git fetch -q\n{script}")),
            _ => self.sandbox.try_sh(&script),
        };
        self.log.push(format!("{who}: {line}  # exit {}", output.code));
        output.code == 0
    }

    /// The file, and the line that edits or makes it.
    fn edit(&mut self, letter: char) -> (String, String) {
        let number = self.count;
        if self.pick(&[true, false, false, false]) {
            let file = format!("{}/new{number}", self.pick(&["app", "lib"]));
            return (
                file.clone(),
                format!("[ -d {} ] && echo 'mark {letter}{number}' >{file}", &file[..3]),
            );
        }
        let file = self.pick(&FILES);
        (file.to_owned(), format!("[ -f {file} ] && put {file} {number} {letter}{number}"))
    }

    fn colleague(&mut self) {
        let (branch, (_, edit)) = (self.pick(&["main", "shared"]), self.edit('C'));
        let only_theirs = "[ \"$(git log -1 --format=%ae)\" = colleague@example.com ]";
        let line = match self.pick(&[0, 0, 0, 0, 1, 2, 3, 4]) {
            0 => format!("{edit} && save"),
            1 => format!("{only_theirs} && {edit} && git commit -qa --amend --no-edit"),
            2 => format!("{only_theirs} && git reset -q --hard HEAD^ && {edit} && save"),
            3 => "git merge -q --no-edit origin/shared".to_owned(),
            _ => format!("git mv lib/e lib/moved && {edit} && save"),
        };
        let fresh = format!("undo; git checkout -qfB {branch} origin/{branch} && git clean -qfd");
        self.run("colleague", &format!("{fresh} && {line} && git push -qf origin {branch}"));
    }

    /// What the agent and the person both do.
    fn everyday(&mut self, who: &str) {
        let branch = self.pick(&BRANCHES);
        let other = self.pick(&["origin/main", "origin/shared", "mine", "main"]);
        let line = match self.pick(&[0, 0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8]) {
            choice @ (0 | 1) => {
                let (file, edit) = self.edit(if who == "agent" { 'A' } else { 'P' });
                if who != "agent" {
                    self.touched_by_person.extend([file.replace("lib/e", "lib/moved"), file]);
                }
                if choice == 0 { edit } else { format!("{edit} && save") }
            }
            2 => format!("git checkout -q {branch}"),
            3 => format!(
                "git pull -q --autostash {} || undo",
                self.pick(&["--rebase", "--no-rebase", "--ff-only"])
            ),
            4 => format!("git fetch -q && git merge -q --autostash --no-edit {other} || undo"),
            5 => format!("git fetch -q && git rebase -q --autostash {other} || undo"),
            6 => format!(
                "! clean && git stash -qu && {{ git checkout -q {branch}; git pull -q --rebase || undo; git stash pop -q; }}"
            ),
            7 => self
                .pick(&[
                    "git sparse-checkout set app .agnt src tests",
                    "git sparse-checkout disable",
                ])
                .to_owned(),
            _ => "save".to_owned(),
        };
        self.run(who, &line);
    }

    fn agent(&mut self) {
        match self.pick(&[0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5]) {
            0 => self.everyday("agent"),
            1 => {
                let other = self.pick(&["origin/main", "origin/shared"]);
                let squash = format!("git merge -q --squash {other} || git reset -q --hard");
                self.agent.ask_bash(&format!("git merge --squash {other}"));
                if self.run("agent", &format!("clean && git fetch -q && {{ {squash}; }}")) {
                    let (is_gated, end) = (
                        self.pick(&[true, false]),
                        self.pick(&["save", "save", "git reset -q --hard"]),
                    );
                    is_gated.then(|| self.gate());
                    self.run("agent", end);
                }
            }
            2 => {
                let force = self.pick(&["", "--force-with-lease"]);
                self.run("agent", &format!("git push -q {force} origin shared"));
            }
            // Its branch is squashed into main on the server.
            3 if self.run("agent", "git push -qf origin HEAD:refs/heads/review") => {
                let squash = "git merge -q --squash origin/review && git commit -qm landed --author='Dev <dev@example.com>'";
                self.run(
                    "colleague",
                    &format!("undo; git checkout -qfB main origin/main && {squash} && git push -q"),
                );
            }
            4 if self.run("agent", "! clean && git stash -qu") => {
                self.gate();
                self.run("agent", "git stash pop -q");
            }
            3 | 4 => {}
            _ => self.conflict(),
        }
    }

    fn conflict(&mut self) {
        let (number, how) = (self.count, self.pick(&["merge", "rebase"]));
        let (_, other_edit) = self.edit('C');
        let theirs = format!(
            "undo; git checkout -qfB main origin/main && {other_edit}; put f {number} C{number}x && save && git push -q origin main"
        );
        if !self.run("agent", &format!("put f {number} A{number} && save"))
            || !self.run("colleague", &theirs)
        {
            return;
        }
        self.run("agent", &format!("git fetch -q && git {how} -q origin/main"));
        self.in_conflict = Some("f".into());
        self.gate();
        self.in_conflict = None;
        self.run("agent", "undo");
    }

    fn person(&mut self) {
        let is_paused = self.pick(&[true, false]);
        if is_paused {
            self.agent.slash("pause", "");
        } else {
            self.agent.claim("question 'Which way?'");
        }
        self.log.push(format!(
            "(the run {})",
            if is_paused { "is paused" } else { "waits for an answer" }
        ));
        for _ in 0..self.pick(&[1, 2]) {
            self.everyday("person");
        }
        if !is_paused {
            self.agent.prompt("This way.");
        }
        self.agent.slash("resume", "");
    }

    fn gate(&mut self) {
        self.log.push("(gate)".into());
        self.agent.script("true");
        let reply = self.agent.stop();
        let state = self.sandbox.state();
        let story = format!("{}\n\n{}", self.log.join("\n"), reply.shown());
        let verdict = &state["verdict"];
        assert!(verdict["fault"].is_null() && verdict["evidence"].is_array(), "{story}");

        // What a sparse checkout leaves out is in the index.
        let marks = self.sandbox.sh("git grep --untracked '^mark A'; git ls-files -t | sed -n 's/^S //p' | while read -r f; do git grep --cached '^mark A' -- \"$f\"; done; true");
        let written: BTreeSet<(&str, &str)> =
            marks.lines().filter_map(|line| line.split_once(':')).collect();
        let found = texts(&verdict["evidence"][0]["missing"], |line| line);
        let found: BTreeSet<(&str, &str)> = found
            .iter()
            .filter_map(|line| Some((line.split_once(':')?.0, line.split_once(": ")?.1)))
            .collect();
        assert_eq!(found, written, "lines, after:\n{story}");

        let strays = texts(&verdict["breaches"], |breach| &breach["path"]);
        let changed: BTreeSet<&str> = written.iter().map(|(file, _)| *file).collect();
        let is_free = |file: &&str| self.in_conflict.as_deref() == Some(*file);
        assert_eq!(
            strays.difference(&changed).copied().find(|file| !is_free(file)),
            None,
            "blamed, after:\n{story}"
        );
        let is_answered = |file: &&str| is_free(file) || self.touched_by_person.contains(*file);
        assert_eq!(
            changed.difference(&strays).copied().find(|file| !is_answered(file)),
            None,
            "unseen, after:\n{story}"
        );
        if state["status"] == "halted" {
            self.agent.slash("resume", "");
        }
    }
}

fn texts(list: &Value, field: fn(&Value) -> &Value) -> BTreeSet<&str> {
    list.as_array().unwrap().iter().map(|entry| field(entry).as_str().unwrap()).collect()
}

fn play(seed: u64) {
    let sandbox = project();
    let mut bytes = [0; 32];
    bytes[..8].copy_from_slice(&seed.to_le_bytes());
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &bytes);
    let branch = BRANCHES[random.next_u32() as usize % BRANCHES.len()];
    sandbox.sh(&format!("git checkout -q {branch}"));
    let log = vec![format!("seed {seed}, from `{branch}`")];
    let (agent, touched_by_person) = (sandbox.started(), BTreeSet::new());
    let mut play = Play {
        sandbox: &sandbox,
        agent,
        random,
        count: 0,
        log,
        touched_by_person,
        in_conflict: None,
    };
    for _ in 0..MOVES {
        match play.pick(&[0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 3]) {
            0 => play.agent(),
            1 => play.colleague(),
            2 => play.person(),
            _ => play.gate(),
        }
    }
    play.gate();
}

#[test]
fn agnt_agrees_on_who_made_each_change() {
    // Each of the later seeds shows a kind that few sequences reach.
    let seeds: Vec<u64> = match std::env::var("AGNT_SEQUENCES")
        .ok()
        .as_ref()
        .and_then(|seeds| seeds.split_once(".."))
    {
        Some((first, end)) => (first.parse().unwrap()..end.parse().unwrap()).collect(),
        None => (0..10).chain([328, 495, 1079, 3093, 3700, 3760, 3925, 4410, 4444]).collect(),
    };
    let failed: Vec<u64> = seeds
        .into_iter()
        .filter(|seed| std::panic::catch_unwind(|| play(*seed)).is_err())
        .collect();
    assert_eq!(failed, [0; 0], "these seeds failed");
}
