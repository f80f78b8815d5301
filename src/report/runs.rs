//! Handed-off runs in words: the list of `agnt runs`, a worktree's verdict, and its commit.

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Serialize;

use super::text::{columns, count, files_and_lines, one_line, short};
use super::{checks, halt, steps, verdict};
use crate::parse::lists::markdown;
use crate::parse::shell;
use crate::rules::run::{Diff, Run, Status};
use crate::rules::workflow::Workflow;

const MOST_DETAILS: usize = 3;

#[derive(Serialize)]
pub struct Row {
    pub id: String,
    #[serde(skip)]
    short_id: String,
    pub status: Status,
    pub label: String,
    pub task: String,
    pub started: Timestamp,
    pub steps_held: usize,
    pub steps: usize,
    pub size: Option<Size>,
    pub branch: Option<String>,
    pub commit: Option<String>,
    pub folder: String,
    pub caveats: Vec<String>,
    pub needs: Option<Needs>,
}

#[derive(Serialize)]
pub struct Size {
    pub files: usize,
    pub added: u64,
    pub removed: u64,
}

/// What a person has to do.
#[derive(Serialize)]
pub struct Needs {
    pub why: String,
    pub unmet: Vec<String>,
    pub next: String,
}

impl Size {
    pub fn of(diff: &Diff) -> Self {
        let (added, removed) = diff.lines();
        Self { files: diff.files.len(), added, removed }
    }
}

impl std::fmt::Display for Size {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.files == 0 {
            return out.write_str("no change");
        }
        out.write_str(&files_and_lines(self.files, self.added, self.removed))
    }
}

impl Row {
    /// `is_abandoned` says that it seems to be running, and whatever ran it is gone.
    pub fn new(
        workflow: &Workflow,
        run: &Run,
        diff: Option<&Diff>,
        root: &Utf8Path,
        is_abandoned: bool,
    ) -> Self {
        Self {
            id: run.id.clone(),
            short_id: run.short_id().to_owned(),
            status: run.status,
            label: if is_abandoned { "stopped".into() } else { verdict::label(workflow, run) },
            task: title(run),
            started: run.started,
            steps_held: run.job.held().count(),
            steps: run.job.counted().count(),
            size: diff.map(Size::of),
            branch: branch(run, diff).map(str::to_owned),
            commit: diff.and_then(|diff| diff.commit.clone()),
            folder: root.to_string(),
            caveats: verdict::caveats(workflow, run),
            needs: needs(workflow, run, diff, root, is_abandoned),
        }
    }

    /// Nothing can be done about such a run any more.
    pub fn of_removed_worktree(mut self) -> Self {
        if self.needs.take().is_some() {
            self.label += ", worktree removed";
        }
        self
    }

    fn cells(&self) -> [String; 6] {
        let steps = if self.steps == 0 {
            "–".into()
        } else {
            format!("{}/{}", self.steps_held, self.steps)
        };
        let size = self.size.as_ref().map_or("–".into(), ToString::to_string);
        let branch = one_line(self.branch.as_deref().unwrap_or("–"), 50);
        [self.short_id.clone(), self.label.clone(), steps, size, branch, one_line(&self.task, 40)]
    }
}

fn branch<'a>(run: &'a Run, diff: Option<&'a Diff>) -> Option<&'a str> {
    diff.and_then(|diff| diff.branch.as_deref())
        .or(run.worktree().map(|worktree| worktree.branch.as_str()))
}

fn needs(
    workflow: &Workflow,
    run: &Run,
    diff: Option<&Diff>,
    root: &Utf8Path,
    is_abandoned: bool,
) -> Option<Needs> {
    if is_abandoned {
        let why = if run.is_driven() {
            "`agnt run` is no longer running"
        } else {
            "its session has ended"
        };
        let id = run.short_id();
        let next = format!("`agnt run --resume {id}` goes on; `agnt cancel --run {id}` ends it.");
        return Some(Needs { why: why.into(), unmet: Vec::new(), next });
    }
    if run.status == Status::Accepted
        && run.worktree().is_some()
        && diff.is_none_or(|diff| diff.commit.is_none())
    {
        let why = "the accepted work is not committed".into();
        return Some(Needs { why, unmet: Vec::new(), next: format!("commit it in {root}.") });
    }
    let of_steps = run.job.lacking().filter(|step| step.standing.finding.is_some());
    let of_steps = of_steps.map(|step| format!("✗ {}", steps::line(step)));
    let unmet = checks::unmet(&checks::rows(workflow, run), run).into_iter().chain(of_steps);
    Some(Needs {
        why: halt::why(workflow, run)?,
        next: halt::next(run)?,
        unmet: unmet.take(MOST_DETAILS).collect(),
    })
}

/// `unbegun` has the task file of each task that no batch has begun.
pub fn table(
    rows: &[Row],
    older: usize,
    unbegun: &[String],
    without_run: &[Utf8PathBuf],
) -> String {
    let heading = ["RUN", "VERDICT", "STEPS", "SIZE", "BRANCH", "TASK"].map(str::to_owned);
    let cells = Vec::from_iter([heading].into_iter().chain(rows.iter().map(Row::cells)));
    let mut parts =
        vec![if rows.is_empty() { "There has been no run yet.".into() } else { columns(&cells) }];
    if older > 0 {
        parts.push(format!("`--all` also shows {}.", count(older, "older run")));
    }
    for row in rows {
        let Some(Needs { why, unmet, next }) = &row.needs else {
            continue;
        };
        let unmet: String =
            unmet.iter().map(|line| format!("\n  {}", one_line(line, 300))).collect();
        parts.push(format!(
            "{} needs you: {}\n  Why: {why}{unmet}\n  Next: {next}",
            row.short_id,
            one_line(&row.task, 80)
        ));
    }
    for tasks in unbegun.chunk_by(|one, other| one == other) {
        let list = shell::quote(&tasks[0]);
        let tasks = count(tasks.len(), "task");
        parts.push(format!(
            "Not begun: {tasks}. Unless it is still running, `agnt run --tasks {list}` goes on."
        ));
    }
    parts.extend(without_run.iter().map(|top| worktree_without_run(top)));
    if !rows.is_empty() {
        parts.push("`agnt report RUN` shows one in full.".into());
    }
    parts.join("\n\n")
}

pub fn worktree_without_run(top: &Utf8Path) -> String {
    format!(
        "`agnt run` was cut off before a run began in this worktree. Unless you have work in it: \
         git worktree remove --force {}",
        shell::quote(top.as_str())
    )
}

/// For `agnt state`, which knows only this checkout's run.
pub fn elsewhere(runs: usize, halted: usize) -> String {
    let halted = if halted == 0 { String::new() } else { format!(", {halted} of them halted") };
    format!("Other worktrees have {}{halted}; `agnt runs` lists them.", count(runs, "run"))
}

/// How a run stands, and where its work is if that is a worktree.
pub fn verdict(workflow: &Workflow, run: &Run, diff: Option<&Diff>, root: &Utf8Path) -> String {
    let outcome = verdict::outcome(workflow, run);
    let Some(branch) = run.worktree().and(branch(run, diff)) else {
        return outcome;
    };
    let place = match (run.status, diff.and_then(|diff| diff.commit.as_ref())) {
        (_, Some(_)) if diff.is_some_and(|diff| diff.files.is_empty()) => {
            format!("Branch {branch} has nothing to merge.")
        }
        (_, Some(commit)) => format!(
            "The work is on branch {branch}. Its commit is {}; `git merge {}` brings it here.",
            short(commit),
            shell::quote(branch)
        ),
        (Status::Accepted, None) => {
            format!("The work could NOT be committed to branch {branch}; commit it yourself.")
        }
        _ => format!("The work so far is in the worktree of branch {branch}."),
    };
    format!(
        "{outcome}\n{place}\nThe paths above are in its worktree: cd {}",
        shell::quote(root.as_str())
    )
}

/// The request, without the talk that led to it.
pub(super) fn task(run: &Run) -> Option<String> {
    run.job.text_from(run.job.lead_in)
}

pub fn title(run: &Run) -> String {
    title_of(&task(run).unwrap_or_default())
}

/// The first line that says something, without its marks.
pub fn title_of(task: &str) -> String {
    let task = task
        .strip_prefix("---\n")
        .and_then(|rest| rest.split_once("\n---"))
        .map_or(task, |(_, body)| body);
    let mut lines = task.lines().map(|line| {
        let line = line.trim().trim_start_matches(['#', ' ']);
        let line = markdown::after_bullet(line).unwrap_or(line);
        markdown::after_box(line).map_or(line, |(_, text)| text).trim_end_matches(':')
    });
    one_line(lines.find(|line| line.contains(char::is_alphanumeric)).unwrap_or_default(), 200)
}

pub fn commit_message(workflow: &Workflow, run: &Run) -> String {
    let steps: String = steps::rows(&run.job)
        .iter()
        .map(|step| format!("{}. {} ({})\n", step.number, step.title(), step.status.name()))
        .collect();
    let caveats: String = verdict::caveats_apart(workflow, run)
        .iter()
        .map(|caveat| format!("\nCaveat: {caveat}."))
        .collect();
    format!(
        "{}\n\n{steps}\nagnt: {}{caveats}\n\nAgnt-Run: {}\n",
        one_line(&title(run), 72),
        verdict::headline(workflow, run),
        run.id
    )
}
