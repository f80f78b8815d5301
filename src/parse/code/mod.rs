//! Reads source code: a file's language, what in it is code, and which tests it defines.

pub mod catalogue;
pub mod definitions;
mod imports;
pub mod inline;
pub mod manifests;
pub mod names;
pub mod outline;
pub mod overlay;
pub mod paths;
pub mod prose;
pub mod recipes;
pub mod settings;
pub mod signs;
pub mod source;
pub mod stubs;
pub mod tool_settings;

/// A project-relative file that differs from the run's start. `None` means it does not exist.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl FileChange {
    /// Both sides, with nothing for a file that does not exist.
    pub fn texts(&self) -> [&str; 2] {
        [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default())
    }

    /// An empty text is a file that does not exist.
    #[cfg(test)]
    pub fn of(path: &str, before: &str, after: &str) -> Self {
        let [before, after] =
            [before, after].map(|text| (!text.is_empty()).then(|| text.to_owned()));
        Self { path: path.into(), before, after }
    }
}

#[cfg(test)]
mod tests {
    use camino::{Utf8Path, Utf8PathBuf};

    use super::paths::Language;
    use super::source::Source;
    use crate::parse::patterns::Pattern;

    fn rust_files(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
        let entries = folder.read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path());
        let files =
            entries.flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] });
        files.filter(|path| path.extension() == Some("rs")).collect()
    }

    /// One that no other test reaches would panic in a user's gate.
    #[test]
    fn every_pattern_compiles() {
        let (piece, mut patterns) =
            (regex::Regex::new(r###"r#"(.*?)"#|r?"([^"]*)""###).unwrap(), 0);
        for file in rust_files(&Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("src")) {
            let text = std::fs::read_to_string(&file).unwrap();
            let source = Source::new(&text, Language::Rust);
            for (at, call) in source.code.match_indices("pattern!(") {
                let arguments = &source.bare[at..source.close(at + call.len() - 1)];
                let pattern: String =
                    piece.captures_iter(arguments).map(|found| found.extract::<1>().1[0]).collect();
                let pattern = Pattern::new(pattern.leak());
                pattern.for_text("ASCII");
                pattern.for_text("größer");
                patterns += 1;
            }
        }
        assert!(patterns > 100);
    }
}
