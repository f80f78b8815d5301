//! `agnt init`.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{output, verb};
use crate::engine::setup::{self as init, Caller, Request, Trying};
use crate::gate::Watch;
use crate::hosts::session;
use crate::project::store::Project;
use crate::project::system::{environment, signal};
use crate::report::text::one_line;

/// Write .agnt/workflow.json in this folder, with the project's own checks
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  agnt init\n  agnt init --try --known-failures\n  agnt init \
    --template tdd --test 'npm test'\n  agnt init --template pipeline --workflow ship")]
pub struct Arguments {
    /// default, guard, feature, development, strict, fix-loop, seatbelt, tdd, migration, pipeline
    /// or deploy
    #[arg(long, value_name = "NAME")]
    template: Option<String>,
    /// The test command, instead of the one that is detected
    #[arg(long, value_name = "CMD")]
    test: Option<String>,
    /// Write .agnt/workflows/NAME.json instead
    #[arg(long, value_name = "NAME")]
    workflow: Option<String>,
    /// Replace an existing workflow; a copy is kept
    #[arg(long)]
    force: bool,
    /// Run the commands once, and mend the choice by what they show. The default at a terminal
    #[arg(long = "try")]
    tries: bool,
    /// Run nothing, also at a terminal
    #[arg(long, conflicts_with_all = ["tries", "known_failures"])]
    no_try: bool,
    /// As --try, and let the tests that are red already stay so
    #[arg(long)]
    known_failures: bool,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let project = Project::at(&environment::current_dir()?);
        verb::refuse_owning_agent(&project, "init")?;
        let request = Request {
            template: self.template,
            test: self.test,
            workflow: self.workflow,
            force: self.force,
        };
        let is_person = !session::is_agents_shell();
        let is_at_terminal =
            is_person && std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
        let clock = Clock { is_shown: is_at_terminal, ticking: Mutex::default() };
        let watch = Watch { on_check: &|what| clock.start(what), ..Watch::UNWATCHED };
        let trying = Trying {
            watch: &watch,
            on_result: &|result| clock.stop(result),
            excuses: &|question| self.known_failures || is_at_terminal && agrees(question),
        };
        let tries = self.tries || self.known_failures || is_at_terminal && !self.no_try;
        if tries {
            signal::catch();
        }
        let caller = Caller { is_person, is_in_session: false, trying: tries.then_some(trying) };
        output::say(&init::init(&project, request, &caller)?);
        Ok(())
    }
}

/// The line that counts the seconds while a command runs.
struct Clock {
    is_shown: bool,
    ticking: Mutex<Option<(mpsc::Sender<()>, std::thread::JoinHandle<()>)>>,
}

impl Clock {
    fn start(&self, what: &str) {
        if !self.is_shown {
            return output::say(&format!("{what} …"));
        }
        // A line that wraps cannot be drawn over.
        let what = one_line(what, 50);
        let began = Instant::now();
        let (sender, ended) = mpsc::channel();
        let ticker = std::thread::spawn(move || {
            loop {
                draw(&format!("{what} {}s (Ctrl-C skips)", began.elapsed().as_secs()));
                if ended.recv_timeout(Duration::from_secs(1)) != Err(RecvTimeoutError::Timeout) {
                    return draw("");
                }
            }
        });
        self.ticking.lock().map(|mut ticking| *ticking = Some((sender, ticker))).ok();
    }

    fn stop(&self, result: &str) {
        if let Some((sender, ticker)) =
            self.ticking.lock().ok().and_then(|mut ticking| ticking.take())
        {
            drop(sender);
            ticker.join().ok();
        }
        output::say(result);
    }
}

fn draw(line: &str) {
    let mut out = std::io::stdout();
    write!(out, "\r\x1b[K{line}").and_then(|()| out.flush()).ok();
}

fn agrees(question: &str) -> bool {
    draw(&format!("{question} [y/N] "));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).is_ok() && answer.trim_start().starts_with(['y', 'Y'])
}
