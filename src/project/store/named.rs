//! The file that a prompt names.

use camino::{Utf8Path, Utf8PathBuf};

use super::{Project, files};
use crate::project::git::{self, Git};
use crate::project::system::environment;

const MOST_BYTES: u64 = 4 << 20;
const LONGEST_NAME: usize = 255;

impl Project {
    /// Its path and its text.
    pub fn named_file(&self, cwd: &Utf8Path, name: &str) -> Option<(String, String)> {
        let places = |name| [environment::absolute(cwd, name), self.root.join(name)];
        let exact = readings(name).flat_map(places).find(|path| path.is_file());
        let path = exact.or_else(|| self.only_file_called(name))?;
        let text = files::read_text(&path, MOST_BYTES).ok()??;
        Some((self.relative(&path.canonicalize_utf8().unwrap_or(path)), text))
    }

    /// People leave out the folders of a file whose name is unique, and do not mind its capitals.
    fn only_file_called(&self, name: &str) -> Option<Utf8PathBuf> {
        let wanted = format!(":(icase)*{}", readings(name).last()?);
        let listing = Git::at(&self.root).unignored(&[&wanted]).ok()?;
        let paths: Vec<&str> = git::entries(&listing).flat_map(str::from_utf8).collect();
        let found =
            readings(name).map(|name| called(&paths, name)).find(|found| !found.is_empty())?;
        match found[..] {
            [path] => Some(self.root.join(path)),
            _ => None,
        }
    }
}

/// Those with exactly that name, or else with that name in any case.
fn called<'a>(paths: &[&'a str], name: &str) -> Vec<&'a str> {
    let exact: Vec<&str> =
        paths.iter().copied().filter(|path| Utf8Path::new(path).ends_with(name)).collect();
    if !exact.is_empty() {
        return exact;
    }
    let name = name.to_lowercase();
    paths
        .iter()
        .copied()
        .filter(|path| Utf8Path::new(&path.to_lowercase()).ends_with(&name))
        .collect()
}

/// From the longest. Scripts from Thai onwards in Unicode, such as Chinese, put no space before a
/// name.
fn readings(name: &str) -> impl Iterator<Item = &str> {
    let ends_word = |c: char| c >= '\u{e00}' || !(c.is_ascii() || c.is_alphanumeric());
    let endings = name.match_indices(ends_word).map(|(at, mark)| &name[at + mark.len()..]);
    // What follows the last character of `文档/a.md` or `计划.md` is no name of its own.
    let endings = endings
        .filter(|ending| !ending.starts_with('/') && Utf8Path::new(ending).extension().is_some());
    std::iter::once(name).chain(endings.filter(|ending| ending.len() <= LONGEST_NAME))
}
