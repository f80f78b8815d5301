//! The command that installs a project's packages in a new worktree.

use super::Surroundings;
use super::packages::upwards;
use crate::parse::code::paths::{file_name, join, parent};
use crate::parse::shell;

/// Lock file and command. Of two for one language in one folder, the first counts.
const INSTALLERS: [&[(&str, &str)]; 2] = [
    &[
        ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
        ("yarn.lock", "yarn install"),
        ("bun.lock", "bun install --frozen-lockfile"),
        ("bun.lockb", "bun install --frozen-lockfile"),
        ("package-lock.json", "npm ci"),
        ("npm-shrinkwrap.json", "npm ci"),
        ("package.json", "npm install --no-package-lock"),
    ],
    &[
        ("uv.lock", "uv sync"),
        ("poetry.lock", "poetry install"),
        ("pdm.lock", "pdm install"),
        ("Pipfile.lock", "pipenv sync --dev"),
    ],
];

/// For the root and for `folders`, which have checks. Other languages fetch as they build, or their
/// packages are copied.
pub fn command(project: &dyn Surroundings, folders: &[&str]) -> Option<String> {
    let has = |path: &str| project.files().iter().any(|file| file == path);
    let mut lines = Vec::from_iter(
        has(".gitmodules").then(|| "git submodule update --init --recursive".to_owned()),
    );
    for (folder, installers) in
        [""].iter().chain(folders).flat_map(|folder| INSTALLERS.map(|all| (*folder, all)))
    {
        // The members of a workspace share its lock file.
        let mut candidates = installers.iter().flat_map(|(name, line)| {
            upwards(folder).filter_map(move |dir| Some((join(dir, name)?, *line)))
        });
        let Some((path, line)) =
            candidates.find(|(path, _)| has(path) && has_dependencies(project, path))
        else {
            continue;
        };
        let line = match parent(&path) {
            "" => line.to_owned(),
            dir => format!("(cd {} && {line})", shell::quote(dir)),
        };
        lines.extend((!lines.contains(&line)).then_some(line));
    }
    (!lines.is_empty()).then(|| lines.join(" && "))
}

fn has_dependencies(project: &dyn Surroundings, path: &str) -> bool {
    file_name(path) != "package.json"
        || project.read(path).is_some_and(|text| text.contains("ependencies\""))
}
