//! What the agent wrote where git does not look. The checks saw it, and no commit will have it.

use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::Context;
use crate::parse::code::paths::{file_name, language};
use crate::project::git::Blob;
use crate::project::git::Git;
use crate::report::text::listed;
use crate::rules::changes::ignored::{
    is_installed, keyword, looks_like_scratch, may_matter, refers_to,
};
use crate::rules::run::Verdict;

const MOST_USERS_READ: usize = 200;

/// The files that the agent has changed and that no snapshot shows as changed. `when` counts them
/// too.
pub(super) fn edits(context: &Context) -> Vec<String> {
    // What is on record belongs to a stored run.
    let Some(changes) = context.changes.as_ref().filter(|_| context.run.rev > 0) else {
        return Vec::new();
    };
    let project = context.project;
    let mut written = project.authored();
    written.retain(|path, before| {
        may_matter(path)
            && !changes.iter().any(|change| change.path == *path)
            && project.fingerprint(path) != *before
    });
    written.into_keys().collect()
}

/// `said` has the caveats so far, which may name some of the files already.
pub(super) fn caveat(
    context: &Context,
    verdict: &Verdict,
    said: &[String],
) -> Result<Option<String>> {
    let (Ok((trees, _, now)), Some(changes)) = (context.span(), &context.changes) else {
        return Ok(None);
    };
    let project = context.project;
    let mut written = project.authored();
    written.retain(|path, before| {
        !changes.iter().any(|change| camino::Utf8Path::new(path).starts_with(&change.path))
            && project.fingerprint(path).is_some_and(|now| Some(now) != *before)
            && !was_rewritten_by_a_check(context, verdict, path)
            && !said.iter().any(|caveat| caveat.contains(&listed([path])))
    });
    if written.is_empty() {
        return Ok(None);
    }
    let in_tree = trees.files(now)?;
    let mut named = Vec::new();
    for (path, before) in written {
        if in_tree.binary_search(&path).is_err() && holds_work(context, &path, before.is_some())? {
            named.push(path);
        }
    }
    if named.is_empty() {
        return Ok(None);
    }
    Ok(Some(format!(
        "the agent wrote {}, which git ignores, so the checks may fail in another checkout",
        listed(named)
    )))
}

fn holds_work(context: &Context, path: &str, existed: bool) -> Result<bool> {
    let (trees, _, now) = context.span()?;
    if is_installed(path) {
        // As patch-package and pnpm keep such an edit.
        let patches = trees.files_with(now, file_name(path))?;
        return Ok(!context
            .work()
            .any(|change| change.path.ends_with(".patch") && patches.contains(&change.path)));
    }
    if git_sees_now(context, path) {
        return Ok(false);
    }
    if existed && !looks_like_scratch(path) {
        return Ok(true);
    }
    let mut users = trees.files_with(now, keyword(path))?;
    users.retain(|user| language(user).is_some() && !user.starts_with("../"));
    users.truncate(MOST_USERS_READ);
    let objects: Vec<String> = users.iter().map(|user| trees.object_at(now, user)).collect();
    let texts = trees.read(&Vec::from_iter(objects.iter().map(String::as_str)), 1 << 20)?;
    Ok(users.iter().zip(texts).any(|(user, text)| match text {
        Blob::Bytes(bytes) => refers_to(user, &String::from_utf8_lossy(&bytes), path),
        Blob::TooLarge | Blob::Absent => false,
    }))
}

/// Snapshots keep the ignore rules that the run began with, and the agent may have mended those.
fn git_sees_now(context: &Context, path: &str) -> bool {
    Git::at(&context.project.root)
        .unignored(&[&format!(":(literal){path}")])
        .is_ok_and(|listed| !listed.is_empty())
}

/// Then it is that check's output, and nothing of the agent's is left in it.
fn was_rewritten_by_a_check(context: &Context, verdict: &Verdict, path: &str) -> bool {
    let Ok(written) = context.project.root.join(path).metadata().and_then(|file| file.modified())
    else {
        return false;
    };
    let mut commands = verdict
        .evidence
        .iter()
        .chain(&context.run.evidence)
        .filter(|found| found.command.is_some());
    commands.any(|found| {
        SystemTime::try_from(found.time).is_ok_and(|ended| {
            (ended - Duration::from_millis(found.millis)..=ended).contains(&written)
        })
    })
}
