//! What it is worth that the product did, or did not do, what a line says.

use super::{Held, LineResult};
use crate::parse::patterns::pattern;
use crate::rules::pages::comparison::hindrance_in;
use crate::rules::run::{Attempt, Before, Failing, Shown, Start, StepStatus, Tour, Tried, View};

const OTHER_PACKAGES: &str =
    "the run changed the packages, and the starting code has errors with today's";

/// What a line did on the starting code.
pub struct Earlier {
    pub result: Before,
    pub view: Option<View>,
    /// The line names a program that the run wrote, so it could only fail there.
    pub lacks_its_program: bool,
}

/// What a line did on today's code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Now {
    Holds {
        view: View,
        was_so_already: bool,
    },
    /// `is_the_products_fault` if that is so whoever wrote the line, and however badly.
    Fails {
        why: String,
        is_the_products_fault: bool,
    },
    Untried(String),
}

/// What a failed attempt was kept from.
fn hindrance(attempt: &Attempt) -> Option<String> {
    let outside = attempt.lacks.scripts.iter().chain(&attempt.lacks.data).next();
    let outside = outside.map(|url| format!("the page needs {url}, and a trial has no network"));
    outside.or_else(|| {
        hindrance_in(&attempt.log)
            .map(|line| format!("the app needs something outside the copy: {line}"))
    })
}

pub fn in_app(today: &Tour, index: usize) -> Now {
    let attempt = match (&today.start, today.attempts.get(index)) {
        (Start::Served, Some(attempt)) => attempt,
        (Start::Served, None) => return Now::Untried("the time ran out".into()),
        (Start::Crashed { how, .. }, _) => {
            return Now::Untried(format!("the app does not start: {how}"));
        }
        (Start::TimedOut { why } | Start::Untried { why }, _) => return Now::Untried(why.clone()),
    };
    match (&attempt.result, hindrance(attempt)) {
        (Tried::Held { was_so_already }, _) => {
            Now::Holds { view: attempt.view.clone(), was_so_already: *was_so_already }
        }
        (Tried::TimedOut, _) => Now::Untried("it did not end in time".into()),
        (Tried::Failed { .. }, Some(why)) => {
            Now::Untried(format!("{why}; without that, {}", attempt.view.caption))
        }
        (Tried::Failed { stage }, None) => Now::Fails {
            why: failure(&attempt.view),
            is_the_products_fault: *stage == Failing::ByTheApp,
        },
    }
}

/// With the last words of a command.
pub fn failure(view: &View) -> String {
    let lines: Vec<&str> = view.output.as_deref().unwrap_or_default().lines().collect();
    match lines[lines.len().saturating_sub(4)..].join(" ") {
        words if words.trim().is_empty() => view.caption.clone(),
        words => format!("{}, after printing \"{words}\"", view.caption),
    }
}

/// Of a command that failed on the starting code.
pub fn by_packages(output: &str) -> Option<Before> {
    let has_crashed =
        pattern!(r"(?m)^Traceback|^\s+at .*:\d+|panicked at|^panic:|Cannot find|error\[E\d")
            .is_match(output);
    has_crashed.then(|| Before::Untried(OTHER_PACKAGES.into()))
}

/// `was_so_already` says that today the line's last action made no difference to what it expects.
pub fn before_in_app(
    start: &Tour,
    index: usize,
    was_so_already: bool,
    has_own_packages: bool,
) -> Earlier {
    let earlier = |result, view| Earlier { result, view, lacks_its_program: false };
    let untried = |why: &str| earlier(Before::Untried(why.to_owned()), None);
    let attempt = match (&start.start, start.attempts.get(index)) {
        (Start::Served, Some(attempt)) => attempt,
        (Start::Served, None) => return untried("the time ran out"),
        (Start::Crashed { .. }, _) if !has_own_packages => return untried(OTHER_PACKAGES),
        (Start::Crashed { log, .. }, _) if hindrance_in(log).is_some() => {
            return untried("it needs something outside the copy");
        }
        (Start::Crashed { how, .. }, _) => {
            return earlier(
                Before::Fails,
                Some(View { caption: format!("the app did not start: {how}"), ..View::default() }),
            );
        }
        (Start::TimedOut { why } | Start::Untried { why }, _) => return untried(why),
    };
    let before = match attempt.result {
        Tried::Held { .. } => Before::Passes,
        Tried::TimedOut => Before::Untried("it did not end in time".into()),
        // All that it shows is that there is a new button.
        Tried::Failed { stage: Failing::OnTheWay } if was_so_already => Before::Passes,
        Tried::Failed { .. } if attempt.met_errors && !has_own_packages => {
            Before::Untried(OTHER_PACKAGES.into())
        }
        Tried::Failed { .. } => match hindrance_in(&attempt.log) {
            Some(line) => Before::Untried(format!("it needs something outside the copy: {line}")),
            None => Before::Fails,
        },
    };
    earlier(before, Some(attempt.view.clone()))
}

/// `before` is given for a line that holds.
pub fn result(now: Now, before: Option<Earlier>, ground: String) -> LineResult {
    let (after, was_so_already) = match now {
        Now::Holds { view, was_so_already } => (view, was_so_already),
        Now::Fails { why, is_the_products_fault: true } => return LineResult::Fails(why),
        Now::Fails { why, .. } => return LineResult::Misses(why),
        Now::Untried(why) => {
            return LineResult::Idle(format!("its line could not be tried: {why}"));
        }
    };
    let Some(Earlier { result, view, lacks_its_program }) = before else {
        return LineResult::Idle("its line was not tried on the starting code".into());
    };
    let shown = Some(Box::new(Shown { before: view, after }));
    let held = |status, finding| Held { shown, ..Held::new(status, finding, vec![ground]) };
    match result {
        Before::Fails if lacks_its_program => {
            LineResult::Holds(held(StepStatus::Seen, "it works now, and its program is new"))
        }
        Before::Fails => LineResult::Holds(held(
            StepStatus::Proven,
            "it works now, and did not on the starting code",
        )),
        Before::Passes if was_so_already => LineResult::Idle(
            "what its line expects is so before the last action too; name something that the \
             action changes"
                .into(),
        ),
        Before::Passes => {
            LineResult::Idle("its line also holds on the code from before this run".into())
        }
        Before::Untried(why) => held(StepStatus::Seen, "it works now").untried(&why),
    }
}
