//! Yarn's Plug'n'Play keeps no packages in the project, only a map of relative paths to them.

use std::fs;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use regex::Captures;

use crate::parse::patterns::pattern;
use crate::project::git::relative_to;

pub fn is_package_map(file: &Utf8Path) -> bool {
    matches!(file.file_name(), Some(".pnp.cjs" | ".pnp.data.json"))
}

pub fn copy_package_map(from: &Utf8Path, to: &Utf8Path) -> Result<()> {
    let [project, copy] = [from, to].map(|file| file.parent().unwrap_or(file));
    fs::write(to, moved(&fs::read_to_string(from)?, project, copy))?;
    Ok(fs::set_permissions(to, from.metadata()?.permissions())?)
}

/// The project's own packages are the copy's. All others are found where Yarn has put them.
fn moved(map: &str, project: &Utf8Path, copy: &Utf8Path) -> String {
    // A virtual path goes up from `.yarn` by the number in it.
    let location =
        pattern!(r#"("packageLocation": ?")(\./\.yarn/__virtual__/[^/"]+/(\d+)/)?([^"]*)"#);
    let moved = location.replace_all(map, |found: &Captures| {
        let path = match found.get(3).and_then(|levels| levels.as_str().parse().ok()) {
            Some(levels) => resolved(&project.join(".yarn"), &("../".repeat(levels) + &found[4])),
            None => resolved(project, &found[4]),
        };
        if path.starts_with(project) && !path.starts_with(project.join(".yarn")) {
            return found[0].to_owned();
        }
        let (Some(start), Some(levels)) = (found.get(2), found.get(3)) else {
            return format!("{}{}/", &found[1], relative_to(copy.as_str(), path.as_str()));
        };
        let relative = relative_to(copy.join(".yarn").as_str(), path.as_str());
        let rest = relative.trim_start_matches("../");
        let instance = &map[start.start()..levels.start()];
        format!("{}{instance}{}/{rest}/", &found[1], (relative.len() - rest.len()) / "../".len())
    });
    moved.into_owned()
}

fn resolved(folder: &Utf8Path, relative: &str) -> Utf8PathBuf {
    let mut path = folder.to_owned();
    for name in relative.split('/') {
        match name {
            ".." => _ = path.pop(),
            "." | "" => {}
            name => path.push(name),
        }
    }
    path
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_copy_finds_other_peoples_packages_where_they_are_and_its_own_in_itself() {
        for (location, expected) in [
            ("./", "./"),
            ("./packages/a/", "./packages/a/"),
            ("./.yarn/__virtual__/a-1/1/packages/a/", "./.yarn/__virtual__/a-1/1/packages/a/"),
            ("../.yarn/berry/b.zip/node_modules/b/", "../../.yarn/berry/b.zip/node_modules/b/"),
            ("./.yarn/unplugged/c/node_modules/c/", "../../shop/.yarn/unplugged/c/node_modules/c/"),
            (
                "./.yarn/__virtual__/d-1/2/.yarn/berry/d.zip/",
                "./.yarn/__virtual__/d-1/3/.yarn/berry/d.zip/",
            ),
        ] {
            let entry = |location: &str| format!(r#"{{"packageLocation": "{location}"}}"#);
            assert_eq!(
                super::moved(&entry(location), "/u/shop".into(), "/u/copies/shop".into()),
                entry(expected)
            );
        }
    }
}
