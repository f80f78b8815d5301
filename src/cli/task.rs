//! The task that `agnt start` and `agnt run` are given.

use std::io::Read;

use anyhow::{Context, Result};
use camino::Utf8Path;

use crate::engine::talk;
use crate::request::Talk;
use crate::run::{Part, PartKind};
use crate::store::{Project, files};
use crate::system::environment;
use crate::workflow::encoding;

pub fn typed(project: &Project, task: &str) -> Result<Talk> {
    // A `skip:` may quote only a person, so an agent's own words are no prompt.
    let kind = if environment::is_agents_shell() { PartKind::TaskFile(None) } else { PartKind::Prompt };
    Ok(talk::said(project, &environment::current_dir()?, Part::new(kind, task)))
}

pub fn in_file(project: &Project, file: &Utf8Path) -> Result<Talk> {
    let path = file.canonicalize_utf8().ok().filter(|path| path.starts_with(&project.root));
    let kind = PartKind::TaskFile(path.map(|path| project.relative(&path)));
    Ok(talk::said(project, &project.root, Part::new(kind, &read(file)?)))
}

pub fn read(file: &Utf8Path) -> Result<String> {
    if file == "-" {
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes)?;
        return encoding::decode(&bytes).map_err(anyhow::Error::msg).context("cannot read stdin");
    }
    files::read_text(file, 4 << 20)
        .with_context(|| format!("cannot read {file}"))?
        .with_context(|| format!("there is no {file}"))
}
