//! The file that a prompt names.

use camino::{Utf8Path, Utf8PathBuf};

use super::{Project, files};
use crate::system::environment;
use crate::system::git::{self, Git};

const MOST_BYTES: u64 = 4 << 20;

impl Project {
    /// Its path and its text. People leave out the folders of a file whose name is unique.
    pub fn named_file(&self, cwd: &Utf8Path, name: &str) -> Option<(String, String)> {
        let in_home =
            name.strip_prefix("~/").and_then(|rest| Some(Utf8PathBuf::from(environment::var("HOME")?).join(rest)));
        let places = [in_home, Some(cwd.join(name)), Some(self.root.join(name))];
        let path = places.into_iter().flatten().find(|path| path.is_file()).or_else(|| self.only_file_called(name))?;
        let text = files::read_text(&path, MOST_BYTES).ok()??;
        Some((self.relative(&path.canonicalize_utf8().unwrap_or(path)), text))
    }

    fn only_file_called(&self, name: &str) -> Option<Utf8PathBuf> {
        let arguments = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", &format!("*/{name}")];
        let listing = Git::at(&self.root).bytes(&arguments).ok()?;
        match git::entries(&listing).collect::<Vec<_>>()[..] {
            [path] => Some(self.root.join(str::from_utf8(path).ok()?)),
            _ => None,
        }
    }
}
