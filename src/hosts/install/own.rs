//! Whether the hook that is running is one that its repository brought.

use camino::Utf8Path;

use super::{Agent, Layer, Project, Site, Survey, agents, entries, splice};

/// Whether the registration `via` is the repository's own, for a session that began in `project`.
/// A file that merely has the hooks proves nothing, since the host may not have loaded it. That
/// `via` fired does, if nothing else on this machine goes by that name.
pub fn came_with(project: &Project, via: &str) -> bool {
    let Some(host) = host_of(via) else {
        return false;
    };
    !is_taken_outside(project, via)
        && folders(project).any(|folder| {
            let path = Site::of_project(host, &Project::at(folder)).path;
            let settings = project.as_fetched(&path).and_then(|text| splice::value(&text).ok());
            settings.is_some_and(|it| entries::found(&it).iter().any(|hook| hook.via == via))
        })
}

/// The host whose hooks go by that name in a project's settings.
pub fn host_of(via: &str) -> Option<Agent> {
    agents().find(|host| host.name() == via)
}

/// Whether the project's settings hold a registration other than `via`, which may be running now.
pub fn has_another(project: &Project, via: &str) -> bool {
    agents().filter(|host| host.name() != via).any(|host| {
        let text = super::text_or_nothing(&Site::of_project(host, project).path);
        text.contains(&format!("--via {}", host.name()))
    })
}

/// As when a person has copied a project's hooks into their own settings.
fn is_taken_outside(project: &Project, via: &str) -> bool {
    agents().flat_map(|host| Survey::of(host, project).files).any(|file| {
        !matches!(file.layer, Layer::Project | Layer::Borrowed)
            && file.hooks.iter().any(|hook| hook.via == via)
    })
}

/// Some hosts look for settings up to the top of the checkout.
fn folders(project: &Project) -> impl Iterator<Item = &Utf8Path> {
    let is_inside = |folder: &&Utf8Path| {
        project.checkout.as_ref().is_some_and(|it| folder.starts_with(&it.top))
    };
    project.root.ancestors().take_while(is_inside)
}
