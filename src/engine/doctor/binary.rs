//! Which `agnt` the hooks run.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use crate::hosts::doctor::{self, Finding};
use crate::project::store::Project;
use crate::project::system::{self, environment};

const PACKAGE: &str = env!("CARGO_PKG_NAME");

pub fn examine(project: &Project) -> Result<Finding> {
    let own = environment::own_program()?;
    let own_file = real(&own);
    let found = environment::find_program("agnt");
    let package = npm_package(&own_file);
    // A plugin has it as `node_modules/PACKAGE/bin/agnt`.
    if package.is_some() && own_file.ancestors().nth(4).is_some_and(is_plugin) {
        return Ok(brought_by_plugin(found, project));
    }
    let put_first = format!(
        "put {} at the front of the PATH that your agent starts with.",
        own.parent().unwrap_or(&own)
    );
    Ok(match (found, package) {
        (None, _) => {
            Finding::fault("binary", "`agnt` is not on PATH, so the hooks do nothing", put_first)
        }
        (Some(found), _) if real(&found) == own_file => {
            Finding::ok("binary", format!("on PATH as {found}"))
        }
        (Some(found), Some(package)) if is_npm_launcher(&found) => Finding::warning(
            "binary",
            format!("the hooks run {found}, which starts Node before each tool call"),
            format!(
                "`npm uninstall -g {PACKAGE}`, then `npm install -g {package}`, which is the \
                 binary alone."
            ),
        ),
        (Some(found), _) => Finding::warning(
            "binary",
            format!("the hooks run {found}, which is not this file"),
            put_first,
        ),
    })
}

fn brought_by_plugin(found: Option<Utf8PathBuf>, project: &Project) -> Finding {
    // The plugin's `bin/` is on PATH in the agent's shell, and not where hooks run.
    if let Some(found) = found.filter(|found| !found.ancestors().nth(2).is_some_and(is_plugin)) {
        return Finding::ok(
            "binary",
            format!("the plugin brought it, and other hooks run {found}"),
        );
    }
    let hosts = doctor::needing_agnt_on_path(project);
    if hosts.is_empty() {
        let text = format!(
            "the plugin brought it, and only Claude Code has it: there, `agnt init` is /agnt:init, \
             and so on.\n\
             For your terminal and for other agents, `uv tool install {PACKAGE}` puts `agnt` on \
             PATH."
        );
        return Finding::ok("binary", text);
    }
    Finding::fault(
        "binary",
        format!(
            "only the plugin has it, so the hooks for {} that look on PATH do nothing",
            hosts.join(" and ")
        ),
        format!("`uv tool install {PACKAGE}` puts `agnt` on PATH."),
    )
}

/// The name of the platform's npm package, if this file is its `bin/agnt`.
fn npm_package(program: &Utf8Path) -> Option<&str> {
    let folder = program.ancestors().nth(2)?;
    folder.file_name().filter(|name| {
        name.starts_with(PACKAGE) && folder.with_file_name("").ends_with("node_modules")
    })
}

fn is_plugin(folder: &Utf8Path) -> bool {
    folder.join(".claude-plugin/plugin.json").is_file()
}

/// On Windows npm writes a `.cmd` file in place of a link.
fn is_npm_launcher(program: &Utf8Path) -> bool {
    let launcher = Utf8Path::new(PACKAGE).join("bin/agnt.js");
    real(program).ends_with(&launcher)
        || (program.extension() == Some("cmd")
            && program.with_file_name("node_modules").join(&launcher).is_file())
}

fn real(path: &Utf8Path) -> Utf8PathBuf {
    system::real(path).unwrap_or_else(|| path.to_owned())
}
