//! Random workflows, driven by a random agent, gate and person.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::rules::run::{Breach, Claim, ClaimKind, Contract, Evidence, StrayKind};
use crate::rules::workflow::{Check, CheckId};

/// The choices of one run, made up front so that a failure shrinks.
struct Dice<'a>(std::iter::Cycle<std::slice::Iter<'a, u8>>);

impl Dice<'_> {
    fn roll(&mut self, sides: usize) -> usize {
        usize::from(*self.0.next().unwrap()) % sides
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.roll(choices.len())].clone()
    }
}

fn workflow(dice: &mut Dice) -> Option<Workflow> {
    let working = 1 + dice.roll(5);
    let names: Vec<String> = (0..working)
        .map(|index| format!("s{index}"))
        .chain(["done".into(), "failed".into()])
        .collect();
    let mut states = serde_json::Map::new();
    for index in 0..working {
        let checks = [
            json!({ "run": "make" }),
            json!({ "file": "a", "once": true }),
            json!({ "approval": "it" }),
            json!({ "tests": "t" }),
        ];
        let mut state = json!({
            "type": dice.pick(&["work", "work", "fix", "gate", "review"]),
            "on_complete": if dice.roll(8) == 0 { dice.pick(&names) } else { names[index + 1].clone() },
            "checks": (0..dice.roll(3)).map(|_| dice.pick(&checks)).collect::<Vec<Value>>(),
        });
        for (key, value) in [
            ("prompt", json!("Go.")),
            ("on_fail", json!(dice.pick(&names))),
            ("retries", json!(dice.roll(3))),
        ] {
            if dice.roll(2) == 0 {
                state[key] = value;
            }
        }
        states.insert(names[index].clone(), state);
    }
    states.extend([
        ("done".to_owned(), json!({ "type": "final" })),
        ("failed".to_owned(), json!({ "type": "failure" })),
    ]);
    Workflow::parse(
        &json!({ "budget": { "stops": 1 + dice.roll(40) }, "states": states }).to_string(),
    )
    .ok()
}

/// A gate that may fail, not know, find a stray, or leave a check out altogether.
fn verdict(dice: &mut Dice, checks: Vec<&Check>, mark: &Mark, last_look: bool) -> Verdict {
    use Outcome::{AwaitingApproval, Failed, NotRun, Passed, Skipped, Undetermined};
    let evidence = |check: &Check| {
        let outcome = if dice.roll(3) > 0 {
            Passed
        } else {
            dice.pick(&[Failed, Failed, Undetermined, Skipped, NotRun, AwaitingApproval])
        };
        (dice.roll(25) > 0).then(|| Evidence {
            check: check.id.clone(),
            name: check.label(),
            basis: check.kind.row().basis,
            outcome,
            summary: String::new(),
            missing: Vec::new(),
            missing_count: dice.roll(4) as u64,
            advice: None,
            notes: Vec::new(),
            caveats: Vec::new(),
            has_only_concerns: false,
            excerpt: None,
            command: None,
            log: None,
            tests_passed: None,
            halt: None,
            mark: mark.clone(),
            time: Timestamp::UNIX_EPOCH,
            millis: 0,
        })
    };
    let evidence = checks.into_iter().filter_map(evidence).collect();
    let stray = Breach::Stray { path: "x".into(), kind: StrayKind::OutsideScope, content: None };
    Verdict {
        mark: mark.clone(),
        evidence,
        breaches: Vec::from_iter((dice.roll(15) == 0).then_some(stray)),
        fault: (dice.roll(40) == 0).then(|| "git broke".into()),
        last_look,
    }
}

/// Plays one run, with the properties asserted at every step, and returns how it stood at the end.
fn play(bytes: &[u8]) -> Option<Status> {
    let dice = &mut Dice(bytes.iter().cycle());
    let workflow = &workflow(dice)?;
    let contract =
        Contract { name: String::new(), version: 1, hash: String::new(), file: String::new() };
    let mut run = Run::new("id".into(), contract, workflow, Timestamp::UNIX_EPOCH);
    let (mut next, mut tree, mut verbs_left, mut stops, mut steps) =
        (Next::Work(Cue::Entered), 0, dice.roll(6), 0, 0);
    // What the gates reported, kept apart from the machine's own books: the latest result and its
    // tree.
    let mut reported: BTreeMap<CheckId, (Outcome, u32)> = BTreeMap::new();
    let mut has_passed: Vec<CheckId> = Vec::new();
    while !run.status.is_ended() {
        tree += u32::from(matches!(next, Next::Work(_) | Next::Rest) && dice.roll(3) > 0);
        let mark = Mark { tree: Some(tree.to_string()), ..Mark::default() };
        let mut gate = |checks, last_look| {
            Input::Verdict(Box::new(verdict(dice, checks, &mark, last_look)), Box::default())
        };
        let input = match next {
            Next::Gate => gate(run.state(workflow).checks.iter().collect(), false),
            Next::GateBreachesOnly => gate(Vec::new(), false),
            Next::LastLook => gate(run.due(workflow), true),
            Next::Rest if run.status.is_halted() && verbs_left == 0 => break,
            Next::Rest if run.status.is_halted() => {
                (verbs_left, stops, steps) = (verbs_left - 1, 0, 0);
                Input::Verb(Verb {
                    kind: dice.pick(&VerbKind::ALL),
                    by: "a person".into(),
                    note: Some("why".into()),
                    steps: Vec::new(),
                    mark,
                })
            }
            Next::Work(_) | Next::Rest => {
                use ClaimKind::{Blocked, Done, Issues, Waiting};
                stops += 1;
                let kind = if dice.roll(30) == 0 {
                    Some(Blocked)
                } else {
                    dice.pick(&[
                        None,
                        None,
                        Some(Done),
                        Some(Done),
                        Some(Done),
                        Some(Issues),
                        Some(Waiting),
                    ])
                };
                let claim =
                    kind.map(|kind| Claim { kind, text: None, test: None, answers: Vec::new() });
                Input::Stop(Stop {
                    claim,
                    mark,
                    follows_block: true,
                    cap: dice.pick(&[None, None, Some(8)]),
                    ..Stop::default()
                })
            }
        };
        let given =
            if let Input::Verdict(verdict, _) = &input { Some((**verdict).clone()) } else { None };
        for evidence in given.iter().flat_map(|verdict| &verdict.evidence) {
            reported.insert(evidence.check.clone(), (evidence.outcome, tree));
            has_passed
                .extend((evidence.outcome == Outcome::Passed).then(|| evidence.check.clone()));
        }
        let step = step(workflow, &run, input, Timestamp::UNIX_EPOCH);

        let moves = &step.run.history[run.history.len()..];
        assert_eq!(
            moves.last().map_or(&run.current_state, |step| &step.to),
            &step.run.current_state
        );
        for step in moves {
            let is_in_table = workflow.table().iter().any(|edge| {
                workflow[edge.from].name == step.from && workflow[edge.to].name == step.to
            });
            assert!(step.from == run.current_state && is_in_table, "{step:?} is not in the table");
            assert!(
                given.as_ref().is_some_and(|verdict| verdict.breaches.is_empty()),
                "a move without a clean gate"
            );
        }
        if step.run.status == Status::Accepted {
            for check in workflow.checks().filter(|check| run.has_visited(&check.id.state)) {
                let holds_now = reported
                    .get(&check.id)
                    .is_some_and(|(outcome, on)| outcome.holds() && *on == tree);
                let is_exempt = run.waiver(&check.id).is_some()
                    || (check.is_settled_by_one_pass() && has_passed.contains(&check.id));
                assert!(holds_now || is_exempt, "accepted past {:?}", check.id);
            }
        }
        steps += 1;
        let budget = workflow.budget.stops as usize;
        assert!(
            stops <= budget + 1 && step.run.spent.stops as usize <= budget,
            "the budget of stops was overrun"
        );
        assert!(steps <= 3 * (budget + workflow.states().len() + 1), "gates went on without end");
        (run, next) = (step.run, step.next);
    }
    Some(run.status)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(4000))]

    #[test]
    fn moves_are_in_the_table_acceptance_is_earned_and_every_run_halts(bytes in proptest::collection::vec(any::<u8>(), 50..400)) {
        play(&bytes);
    }
}

/// The properties would hold trivially if the random runs never got anywhere.
#[test]
fn the_random_runs_reach_every_ending() {
    let bytes = |seed: u32| {
        (0..300_u32)
            .map(|index| ((seed * 300 + index).pow(2).wrapping_mul(2_654_435_761) >> 24) as u8)
            .collect::<Vec<u8>>()
    };
    let endings: Vec<Status> = (0..200).filter_map(|seed| play(&bytes(seed))).collect();
    let share = |status| endings.iter().filter(|ending| **ending == status).count();
    assert!(share(Status::Accepted) >= 10, "{}", share(Status::Accepted));
    for status in [
        Status::Rejected,
        Status::Escalated,
        Status::Blocked,
        Status::Undetermined,
        Status::Cancelled,
    ] {
        assert!(share(status) > 0, "{status:?}");
    }
}
