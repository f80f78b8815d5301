//! Where a path in a tool call really leads.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use super::{Project, files};
use crate::parse::shell::Target;
use crate::project::git;
use crate::project::system::{self, environment};
use crate::rules::policy::{Place, Reach, Resolve, Spot, is_hook_settings};

const MOST_LINKS: u32 = 40;
const MOST_MATCHES: usize = 5000;

pub struct Resolver<'a> {
    pub project: &'a Project,
    pub cwd: &'a Utf8Path,
}

impl Resolve for Resolver<'_> {
    fn spots(&self, target: &Target, follow_last_link: bool) -> Vec<Spot> {
        let one = |path: &str, reach| {
            vec![self.spot(&self.absolute(path), Some(reach), follow_last_link)]
        };
        let whole = |path: Utf8PathBuf| self.spot(&path, None, follow_last_link);
        match target {
            Target::File(path) => one(path, Reach::File),
            Target::Folder(path) => one(path, Reach::Folder),
            Target::Tree(path) => {
                vec![self.spot(&self.absolute(path), None, follow_last_link || path.ends_with('/'))]
            }
            Target::Into { path, name } => match self.absolute(path) {
                folder if folder.is_dir() => vec![whole(folder.join(name))],
                file => vec![whole(file)],
            },
            Target::Glob(pattern) => match expand(&self.absolute(pattern)) {
                Some(paths) => paths.into_iter().map(whole).collect(),
                None => vec![Spot::untold(pattern)],
            },
            Target::Scratch => vec![Spot { place: Place::Scratch, reach: Reach::FileOrTree }],
            Target::Unknown(text) => vec![Spot::untold(text)],
        }
    }

    fn is_attended(&self) -> bool {
        environment::is_attended()
    }
}

impl Resolver<'_> {
    fn absolute(&self, path: &str) -> Utf8PathBuf {
        environment::absolute(self.cwd, path)
    }

    /// Without a `reach`, what is there decides it.
    fn spot(&self, path: &Utf8Path, reach: Option<Reach>, follow_last_link: bool) -> Spot {
        let Some(path) = self.real(path, follow_last_link) else {
            return Spot::untold(path.as_str());
        };
        let found = path.symlink_metadata().ok();
        let reach = match (reach, &found) {
            (Some(Reach::Folder), _) => Reach::Folder,
            (_, Some(found)) if found.is_dir() => Reach::Tree,
            (Some(reach), _) => reach,
            (None, Some(_)) => Reach::File,
            (None, None) => Reach::FileOrTree,
        };
        Spot { place: self.place(&path, found.is_some(), reach), reach }
    }

    fn place(&self, path: &Utf8Path, exists: bool, reach: Reach) -> Place {
        let project = self.project;
        let shown = || project.relative(path);
        let holds = |inner: &Utf8Path| reach == Reach::Tree && inner.starts_with(path);
        if holds(&project.root) {
            return Place::Project(String::new());
        }
        if path.starts_with(&project.vault)
            || project.marker().is_some_and(|marker| marker == path)
            || (holds(&project.vault) && project.checkout.is_some())
        {
            return Place::Records(shown());
        }
        let Some(checkout) = &project.checkout else {
            return match path.starts_with(&project.root) {
                true => Place::in_project(shown(), exists),
                false => outside(path),
            };
        };
        let in_git = |name: &str| path.as_str().contains(name);
        if in_git(".git/agnt") || in_git(".git/refs/agnt") {
            return Place::Records(shown());
        }
        match path.strip_prefix(&checkout.top) {
            _ if path.starts_with(&checkout.git_dir) => Place::Outside(shown()),
            Ok(below) => Place::in_project(
                git::relative_to(&project.prefix(), &below.as_str().replace('\\', "/")),
                exists,
            ),
            Err(_) => outside(path),
        }
    }

    /// Resolves as the system will, also where the end of the path does not exist yet.
    /// None for a ring of links.
    fn real(&self, path: &Utf8Path, follow_last_link: bool) -> Option<Utf8PathBuf> {
        // The root is known to be real, which spares a system call for each of its folders.
        let (mut done, rest) = match path.strip_prefix(&self.project.root) {
            Ok(rest) => (self.project.root.clone(), rest),
            Err(_) => (Utf8PathBuf::new(), path),
        };
        walk(&mut done, rest, follow_last_link, &mut 0)?;
        Some(done)
    }
}

fn walk(
    done: &mut Utf8PathBuf,
    rest: &Utf8Path,
    follow_last_link: bool,
    links: &mut u32,
) -> Option<()> {
    let mut parts = rest.components().peekable();
    while let Some(part) = parts.next() {
        match part {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir => drop(done.pop()),
            Utf8Component::Prefix(_) | Utf8Component::RootDir => done.push(part),
            Utf8Component::Normal(name) => {
                done.push(name);
                let follows = follow_last_link || parts.peek().is_some();
                if follows && let Ok(target) = done.read_link_utf8() {
                    *links += 1;
                    done.pop();
                    (*links <= MOST_LINKS).then(|| walk(done, &target, true, links))??;
                }
            }
        }
    }
    Some(())
}

fn outside(path: &Utf8Path) -> Place {
    let below = |folder: Option<Utf8PathBuf>| {
        let folder = folder?;
        let real = system::real(&folder).unwrap_or(folder);
        Some(path.strip_prefix(real).ok()?.as_str().replace('\\', "/"))
    };
    if let Some(rest) = below(environment::claude_config()) {
        // Plan mode's file and the agent's notes to itself are the host's plumbing.
        if rest.starts_with("plans/") || (rest.starts_with("projects/") && rest.contains("/memory"))
        {
            return Place::Scratch;
        }
        if rest.is_empty() || rest.starts_with("settings") || rest.starts_with("plugins") {
            return Place::HookSettings(path.to_string());
        }
    }
    match below(environment::home()) {
        Some(rest) if is_hook_settings(&rest) => return Place::HookSettings(path.to_string()),
        Some(rest)
            if rest.starts_with(".gemini/tmp/") || rest.starts_with(".copilot/session-state/") =>
        {
            return Place::Scratch;
        }
        _ => {}
    }
    let is_temporary =
        environment::temporary_folders().into_iter().any(|folder| below(Some(folder)).is_some());
    match is_temporary || path == "/dev/null" {
        true => Place::Scratch,
        false => Place::Outside(path.to_string()),
    }
}

/// What the shell would make of a glob: its matches, or the pattern itself if there are none.
/// None if that cannot be told.
fn expand(pattern: &Utf8Path) -> Option<Vec<Utf8PathBuf>> {
    let mut paths = vec![Utf8PathBuf::new()];
    for part in pattern.components().map(|part| part.as_str()) {
        if !part.contains(['*', '?', '[']) || paths.iter().any(|path| path.join(part).exists()) {
            paths.iter_mut().for_each(|path| path.push(part));
            continue;
        }
        let matcher = globset::Glob::new(&part.replace("**", "*")).ok()?.compile_matcher();
        let entries = paths.iter().flat_map(|folder| files::entries(folder));
        let is_match = |name: &str| {
            matcher.is_match(name) && (part.starts_with('.') || !name.starts_with('.'))
        };
        let matches =
            entries.filter(|entry| is_match(entry.file_name())).map(|entry| entry.into_path());
        paths = matches.take(MOST_MATCHES + 1).collect();
        if paths.len() > MOST_MATCHES {
            return None;
        }
    }
    paths.retain(|path| path.symlink_metadata().is_ok());
    Some(if paths.is_empty() { vec![pattern.to_owned()] } else { paths })
}
