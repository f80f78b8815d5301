//! Which project an event concerns.

use camino::{Utf8Path, Utf8PathBuf};

use crate::hosts::{Event, EventKind, session};
use crate::project::store::{Found, Project, projects};
use crate::project::system::environment;
use crate::rules::policy::{Action, ToolCall};

pub fn folder(event: &Event) -> Option<Utf8PathBuf> {
    event.cwd.as_ref().map(Into::into).or_else(|| environment::current_dir().ok())
}

pub fn project(event: &Event, cwd: &Utf8Path) -> Option<Project> {
    let (nearest, mut others) = projects(cwd);
    let home = session::starting_folder().filter(|home| !cwd.starts_with(home));
    others.extend(home.and_then(|home| projects(&home).0));
    // A run follows its owner, so one that this session owns comes before the project that it
    // stands in.
    let owned = others.iter().find(|project| is_owned_by(project, &event.session));
    owned.cloned().or(nearest).or_else(|| edited(event, cwd, &others))
}

fn is_owned_by(project: &Project, session: &str) -> bool {
    matches!(project.load_without_job(), Ok(Found::Run(held))
        if !held.run.status.is_ended() && held.run.session.as_deref() == Some(session))
}

/// For an edit from a folder that is in no project.
fn edited(event: &Event, cwd: &Utf8Path, others: &[Project]) -> Option<Project> {
    let EventKind::Tool(ToolCall { action: Action::Edit(paths), .. }) = &event.kind else {
        return None;
    };
    let path = cwd.join(paths.first()?);
    let folder = path.parent()?;
    let mut below_cwd = folder.ancestors().take_while(|above| *above != cwd);
    let is_in_package =
        folder.starts_with(cwd) && below_cwd.any(|above| above.join(".agnt").exists());
    if others.is_empty() && !is_in_package {
        return None;
    }
    let project = projects(folder).0?;
    // From a submodule, an edit of the outer project's own files concerns that project.
    let is_outer = others.iter().any(|other| other.root == project.root);
    // From the top of a monorepo it concerns the package, if a stop in `cwd` can find the run
    // again.
    let shares_checkout = project.checkout.as_ref().is_some_and(|it| cwd.starts_with(&it.top));
    (is_outer || (is_in_package && shares_checkout)).then_some(project)
}
