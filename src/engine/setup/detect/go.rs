//! Go's modules, and the workspace that a `go.work` makes of them.

use super::Surroundings;
use super::packages::{Package, upwards};
use super::reach::Reach;
use crate::parse::code::paths::join;
use crate::parse::patterns::pattern;

/// Whether the nearest `go.work` uses the module in `dir`. None if there is no such file.
pub fn is_in_workspace(project: &dyn Surroundings, dir: &str) -> Option<bool> {
    let (top, text) =
        upwards(dir).find_map(|top| Some((top, project.read(&join(top, "go.work")?)?)))?;
    let mut used =
        pattern!(r#"(?m)^\s*(?:use\s+)?"?([\w./-]+)"?\s*(?://.*)?$"#).captures_iter(&text);
    Some(used.any(|module| join(top, &module[1]).as_deref() == Some(dir)))
}

/// Whether `line` takes in all of a module by its import path. Unlike `./...`, that may reach
/// across a workspace.
pub fn names_module(line: &str, module: &Package) -> bool {
    let manifest = module.read("go.mod").unwrap_or_default();
    let Some(name) = pattern!(r#"(?m)^module\s+"?([^\s"]+)"#).captures(&manifest) else {
        return false;
    };
    let is_match = |word: &str| {
        word == "work"
            || word
                .strip_suffix("...")
                .is_some_and(|head| format!("{}/", &name[1]).starts_with(head))
    };
    pattern!(r"\b(go test|gotestsum)\b").is_match(line) && line.split_whitespace().any(is_match)
}

pub fn runs_tests_of(inner: &Package, reach: &Reach) -> bool {
    is_in_workspace(inner.project, &inner.dir) == Some(true)
        && reach.running().any(|line| names_module(line, inner))
}

/// Go refuses to work in a module that the workspace around it leaves out.
pub fn command(package: &Package, arguments: &str) -> String {
    let variable = if is_in_workspace(package.project, &package.dir) == Some(false) {
        "GOWORK=off "
    } else {
        ""
    };
    format!("{variable}go {arguments}")
}
