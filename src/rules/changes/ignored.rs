//! Which files that git ignores may hold part of the work, and which are only scratch.

use crate::parse::code::paths::{directories, file_name, language, parent};

const INSTALLED: [&str; 5] = ["node_modules", "site-packages", "vendor", "deps", "Pods"];
const SCRATCH_FOLDERS: [&str; 7] = ["tmp", "temp", "scratch", "cache", "log", "logs", "coverage"];
const SCRATCH_ENDINGS: [&str; 10] =
    ["log", "out", "txt", "md", "tmp", "bak", "orig", "pid", "diff", "patch"];

/// Whether it is part of an installed package. Tools keep their caches in the hidden folders beside
/// those.
pub fn is_installed(path: &str) -> bool {
    let mut folders = directories(path).skip_while(|folder| !INSTALLED.contains(folder));
    folders.next().is_some()
        && folders.next().is_some_and(|package| package == ".pnpm" || !package.starts_with('.'))
}

pub fn looks_like_scratch(path: &str) -> bool {
    let is_scratch = |name: &str| SCRATCH_FOLDERS.contains(&name.trim_start_matches(['.', '_']));
    let ending = file_name(path).rsplit_once('.').map_or("", |(_, ending)| ending);
    directories(path).any(is_scratch) || is_scratch(stem(path)) || SCRATCH_ENDINGS.contains(&ending)
}

/// Whether an edit of it may change what the checks find.
pub fn may_matter(path: &str) -> bool {
    is_installed(path) || !looks_like_scratch(path)
}

/// The word that any reference to the file has in it: its name, or its folder's if it is loaded
/// with that.
pub fn keyword(path: &str) -> &str {
    let is_loaded_by_folder =
        ["index", "__init__", "mod"].contains(&stem(path)) || path.ends_with(".go");
    match language(path) {
        Some(_) if is_loaded_by_folder && !parent(path).is_empty() => file_name(parent(path)),
        Some(_) => stem(path),
        None => file_name(path),
    }
}

/// Whether `text`, which is the file `user`, refers to the file `path`.
pub fn refers_to(user: &str, text: &str, path: &str) -> bool {
    let keyword = keyword(path);
    let folder =
        if keyword == file_name(parent(path)) { parent(parent(path)) } else { parent(path) };
    let refers = |line: &str| {
        let loads = ["import", "require", "from", "use", "mod", "source"]
            .iter()
            .any(|verb| has_word(line, verb));
        if parent(user) == folder || folder.is_empty() {
            return has_word(line, file_name(path)) || (loads && has_word(line, keyword));
        }
        has_word(line, keyword) && has_word(line, file_name(folder))
    };
    text.lines().any(refers)
}

fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

fn has_word(line: &str, word: &str) -> bool {
    let is_part = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '-';
    line.match_indices(word).any(|(at, _)| {
        !line[..at].ends_with(is_part) && !line[at + word.len()..].starts_with(is_part)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cache_beside_the_packages_is_no_package() {
        for path in [
            "node_modules/a/i.js",
            "node_modules/.pnpm/a@1/node_modules/a/i.js",
            ".venv/lib/site-packages/a/b.py",
        ] {
            assert!(is_installed(path), "{path}");
        }
        for path in ["node_modules/.cache/a.js", "node_modules/try.js", "src/vendor.js"] {
            assert!(!is_installed(path), "{path}");
        }
    }

    #[test]
    fn a_reference_names_the_file_and_its_place() {
        for (user, line, path, expected) in [
            ("src/app.js", "import { a } from './lib/util'", "src/lib/util.js", true),
            ("src/app.js", "const lib = require('./lib')", "src/lib/index.js", true),
            ("app/main.py", "from app.lib import util", "app/lib/util.py", true),
            ("app/main.py", "import local_settings", "app/local_settings.py", true),
            ("src/app.js", "read('config.local.json')", "config.local.json", true),
            ("src/app.js", "const debug = require('debug')", "tmp/debug.js", false),
            ("app/main.py", "# a scratch value", "app/scratch.py", false),
            ("src/app.js", "import './lib/utilities'", "src/lib/util.js", false),
        ] {
            assert_eq!(refers_to(user, line, path), expected, "{line}");
        }
    }
}
