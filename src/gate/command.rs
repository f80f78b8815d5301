//! How every check's command is run and logged.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::process::Command;

use anyhow::Result;
use camino::Utf8Path;

use super::trial::workspace::worktree;
use super::{Context, Finding, Watch, effects};
use crate::parse::shell;
use crate::parse::suite::{strip_colour, telling};
use crate::project::system::environment;
use crate::project::system::process::{self, Ending, Job};
use crate::project::system::secrets::Masking;
use crate::report::text;
use crate::rules::workflow::{Check, Launch, Span};

pub const AGAIN_ALONE: &str = "\n[agnt] Again, with no other check running:\n";
/// A log keeps this much of the beginning, and then the end.
const MOST_LOGGED: u64 = 10 << 20;
const END_LOGGED: usize = 64 << 10;
/// A runner may name thousands of passes after the error that the excerpt is for.
const TAIL: usize = 2 << 20;
const LONGEST_LINE: usize = 64 << 10;
/// A task runner that is not told of a file would replay an old pass after that file has changed.
const NO_TASK_CACHE: [(&str, &str); 4] = [
    ("TURBO_FORCE", "true"),
    ("NX_SKIP_NX_CACHE", "true"),
    ("MOON_CACHE", "off"),
    ("WIREIT_CACHE", "none"),
];

pub struct Ran {
    pub ending: Ending,
    pub excerpt: String,
    /// The `contains` texts that the output lacked.
    pub lacks: Vec<String>,
    timeout: Span,
}

pub struct Log {
    pub path: String,
    file: Masking<File>,
    written: u64,
}

impl Context<'_> {
    pub fn log(&self, check: &Check) -> Result<Log> {
        self.log_ending_in(check, "log")
    }

    pub fn log_ending_in(&self, check: &Check, ending: &str) -> Result<Log> {
        let project = self.project;
        let state: String = check
            .id
            .state
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
            .take(40)
            .collect();
        let name = format!("{state}.{}.{ending}", check.kind.key());
        let (path, file) = project.create_log(self.run, &name)?;
        Ok(Log { path, file, written: 0 })
    }

    /// Runs a line in the checkout.
    pub fn execute(
        &self,
        line: &str,
        launch: &Launch,
        log: &mut Log,
        on_line: &mut dyn FnMut(&str),
    ) -> Ran {
        self.watch.execute(
            self.command(line, launch, &self.project.root),
            launch,
            Some(log),
            on_line,
        )
    }

    pub fn command(&self, line: &str, launch: &Launch, root: &Utf8Path) -> Command {
        let mut command = outside_a_run(line, launch, root);
        let may_read = || {
            !self.memory.tests_ignore_trees
                || effects::may_read_trees(line, launch, &|path| self.document(path).ok())
        };
        let trees = self.trees.filter(|_| root == self.project.root && may_read());
        let start = self.memory.origin.as_ref().map(|origin| &origin.start_tree);
        for (name, tree) in [("AGNT_TREE", self.mark.tree.as_ref()), ("AGNT_BASE", start)] {
            command.env(name, tree.map_or("", String::as_str));
            if let Some((trees, tree)) = trees.zip(tree) {
                command.envs([trees
                    .share(tree)
                    .map_or_else(|_| trees.borrowed_objects(), |shared| (name, shared))]);
            }
        }
        command
            .env("AGNT_COMMIT", self.mark.commit.as_deref().unwrap_or_default())
            .envs(&launch.env);
        if let Some(made) = self.run.worktree() {
            worktree::redirect(&mut command, self.project, &made.checkout);
        }
        command
    }
}

pub fn outside_a_run(line: &str, launch: &Launch, root: &Utf8Path) -> Command {
    let mut command = process::shell_with(line, &launch.env);
    command
        .current_dir(launch.dir.as_ref().map_or(root.to_owned(), |dir| root.join(dir)))
        .envs([("CI", "true"), (environment::GATE, "1")])
        .envs(NO_TASK_CACHE)
        .envs(&launch.env);
    command
}

impl Watch<'_> {
    pub fn job(&self, command: Command, timeout: Span) -> Job<'_> {
        Job {
            command,
            stdin: None,
            deadline: self.deadline_after(timeout.0),
            should_stop: self.should_stop,
        }
    }

    pub fn execute(
        &self,
        command: Command,
        launch: &Launch,
        mut log: Option<&mut Log>,
        on_line: &mut dyn FnMut(&str),
    ) -> Ran {
        let mut tail = VecDeque::new();
        let mut line = Vec::new();
        let mut total = 0;
        let mut search = Search { lacks: launch.contains.clone(), window: String::new() };
        let mut finish_line = |line: &[u8]| {
            let line = String::from_utf8_lossy(line.strip_suffix(b"\r").unwrap_or(line));
            search.line(&line);
            on_line(&line);
        };
        let ending = self.job(command, launch.timeout).stream(&mut |bytes| {
            total += bytes.len() as u64;
            log.iter_mut().for_each(|log| log.write(bytes));
            tail.extend(bytes);
            tail.drain(..tail.len().saturating_sub(TAIL));
            for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
                line.extend_from_slice(piece.strip_suffix(b"\n").unwrap_or(piece));
                if piece.ends_with(b"\n") || line.len() > LONGEST_LINE {
                    finish_line(&line);
                    line.clear();
                }
            }
        });
        if !line.is_empty() {
            finish_line(&line);
        }
        let tail = tail.make_contiguous();
        if let Some(log) = log.filter(|_| total > MOST_LOGGED) {
            log.close_with(&tail[tail.len() - END_LOGGED..], total);
        }
        let tail = String::from_utf8_lossy(tail)
            .lines()
            .fold(String::new(), |text, line| text + &strip_colour(line) + "\n");
        Ran {
            ending,
            excerpt: text::ending(&telling(tail.trim_end())),
            lacks: search.lacks,
            timeout: launch.timeout,
        }
    }
}

/// Looks for texts in output that is too long to keep.
struct Search {
    lacks: Vec<String>,
    window: String,
}

impl Search {
    fn line(&mut self, line: &str) {
        let Some(longest) = self.lacks.iter().map(String::len).max() else {
            return;
        };
        self.window
            .drain(..self.window.floor_char_boundary(self.window.len().saturating_sub(longest)));
        self.window.push_str(&strip_colour(line));
        self.window.push('\n');
        self.lacks.retain(|wanted| !self.window.contains(wanted));
    }
}

/// A full disk must not turn a result into a different one, so a failed write is let go.
impl Log {
    pub fn write(&mut self, bytes: &[u8]) {
        let room = MOST_LOGGED.saturating_sub(self.written).min(bytes.len() as u64);
        self.file.write_all(&bytes[..room as usize]).ok();
        self.written += room;
    }

    fn close_with(&mut self, tail: &[u8], total: u64) {
        let note = format!(
            "\n[agnt] The output had {total} bytes. The middle is left out; this is its end:\n"
        );
        self.file.write_all(&[note.as_bytes(), tail].concat()).ok();
    }
}

impl Ran {
    /// An ending that says nothing about the work.
    pub fn inconclusive(&self) -> Option<Finding> {
        Some(match &self.ending {
            Ending::Exited(126 | 127) => Finding::undetermined(
                "a program or script that it needs is missing or cannot be run",
            )
            .advise("Install it or put it on PATH; the output names it."),
            Ending::TimedOut => Finding::undetermined(format!(
                "it did not finish in time (limit: {})",
                self.timeout
            ))
            .advise(
                "Look for a hang or a watch mode. If it is only slow, a person must raise the \
                 check's `timeout`.",
            ),
            Ending::NotStarted(why) => {
                Finding::undetermined(format!("it could not be started: {why}"))
                    .advise("See that its `dir` exists and that a shell is on PATH.")
            }
            Ending::Stopped => Finding::undetermined("it was stopped"),
            Ending::Exited(_) | Ending::Signalled => return None,
        })
    }

    pub fn was_not_found(&self) -> bool {
        matches!(self.ending, Ending::Exited(126 | 127))
    }

    pub fn has_timed_out(&self) -> bool {
        self.ending == Ending::TimedOut
    }

    pub fn has_succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    pub fn verdict(&self) -> Finding {
        self.inconclusive().unwrap_or_else(|| match self.has_succeeded() {
            true => self.lacking_text().unwrap_or_else(|| Finding::passed("it exited 0")),
            false => Finding::failed(format!("it {}", self.ending)),
        })
    }

    pub fn lacking_text(&self) -> Option<Finding> {
        let lacking = Finding::failed("its output lacks what it must contain")
            .lacking(self.lacks.iter().cloned());
        (!self.lacks.is_empty()).then_some(lacking)
    }
}

impl Finding {
    pub fn sourced(self, command: &str, ran: &Ran, log: &Log) -> Self {
        Self {
            command: Some(command.to_owned()),
            excerpt: Some(ran.excerpt.clone()).filter(|excerpt| !excerpt.is_empty()),
            log: Some(log.path.clone()),
            ..self
        }
    }
}

/// The line as it would be typed at the project's root.
pub fn from_root(command: &str, launch: &Launch) -> String {
    match &launch.dir {
        Some(dir) => format!("cd {} && {command}", shell::quote(dir)),
        None => command.to_owned(),
    }
}
