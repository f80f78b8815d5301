//! The task that `agnt start` and `agnt run` are given.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use camino::Utf8Path;

use super::output;
use crate::engine::runner::batch::Task;
use crate::engine::talk;
use crate::gate;
use crate::hosts::session;
use crate::parse::lists;
use crate::parse::lists::batch::BatchTask;
use crate::parse::lists::json::{self, Syntax};
use crate::project::store::{Project, files};
use crate::project::system::environment;
use crate::report::text::listed;
use crate::rules::request::Talk;
use crate::rules::run::{Part, PartKind};
use crate::rules::workflow::encoding;

fn typed(project: &Project, task: &str) -> Result<Talk> {
    // A `skip:` may quote only a person, so an agent's own words are no prompt.
    let kind = if session::is_agents_shell() { PartKind::TaskFile(None) } else { PartKind::Prompt };
    Ok(talk::said(project, &environment::current_dir()?, Part::new(kind, task)))
}

/// From `--task-file` if that is given, and else from the words.
pub fn one(project: &Project, file: Option<&Utf8Path>, words: &[String]) -> Result<Talk> {
    let Some(file) = file else {
        return typed(project, &words.join(" "));
    };
    let path = file.canonicalize_utf8().ok().filter(|path| path.starts_with(&project.root));
    let kind = PartKind::TaskFile(path.map(|path| project.relative(&path)));
    Ok(talk::said(project, &project.root, Part::new(kind, &read(file)?)))
}

/// The open tasks of a file, each with its details and what stands above it. Only boxes among its
/// details are steps.
pub fn batch(project: &Project, file: &Utf8Path) -> Result<Vec<Task>> {
    let text = read(file)?;
    ensure!(!text.trim().is_empty(), "the task is empty");
    let text = &anstream::adapter::strip_str(&text).to_string();
    let Some(tasks) = lists::batch::tasks(text) else {
        if matches!(json::parse(text), Syntax::Valid(_)) {
            bail!(
                r#"the JSON holds no tasks. Write them as {{"tasks": [{{"title": "what to do"}}]}}"#
            );
        }
        let task = |line: String| {
            Ok(Task { talk: typed(project, &line)?, identity: line.clone(), title: line })
        };
        let open = Vec::from_iter(text.lines().filter(|line| !lists::markdown::is_ticked(line)))
            .join("\n");
        return gate::list_items(&open).into_iter().map(task).collect();
    };
    let beside = lists::batch::lines_beside_bullets(text);
    if !beside.is_empty() {
        output::warn(&format!(
            "the file has bullets, so a line without one is not run as a task: {}",
            listed(beside)
        ));
    }
    tasks.into_iter().map(|task| of_item(project, task)).collect()
}

fn of_item(project: &Project, BatchTask { item, heading, notes }: BatchTask) -> Result<Task> {
    let under = if heading.is_empty() {
        String::new()
    } else {
        format!("This task stands under \"{heading}\".")
    };
    let mut parts = vec![&*item.text, &item.detail, &under, &notes];
    parts.retain(|part| !part.is_empty());
    let whole = parts.join("\n\n");
    let talk = match lists::batch::has_steps(&item) {
        true => talk::said(project, &project.root, Part::new(PartKind::TaskFile(None), &whole)),
        false if item.detail.is_empty() => typed(project, &whole)?,
        false => typed(project, &whole)?.without_steps(),
    };
    // Ticking one of its boxes makes no new task of it.
    let details = item.detail.replace("[x]", "[ ]").replace("[X]", "[ ]");
    let mut identity = vec![&*heading, &item.text];
    identity.extend(details.split_whitespace());
    Ok(Task { identity: identity.join(" "), title: item.text, talk })
}

/// Broken JSON would pass for prose, which has no steps to check.
fn read(file: &Utf8Path) -> Result<String> {
    let text = read_text(file)?;
    if let Syntax::Broken(why) = json::parse(&text) {
        bail!("{} is not valid JSON: {why}", if file == "-" { "stdin" } else { file.as_str() });
    }
    Ok(text)
}

fn read_text(file: &Utf8Path) -> Result<String> {
    if file == "-" {
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes)?;
        return encoding::decode(&bytes).map_err(anyhow::Error::msg).context("cannot read stdin");
    }
    files::read_text(file, 4 << 20)
        .with_context(|| format!("cannot read {file}"))?
        .with_context(|| format!("there is no {file}"))
}
