//! The text of changed files, before and after.

use anyhow::Result;

use super::Context;
use crate::parse::code::FileChange;
use crate::parse::code::paths::language;
use crate::project::git::Blob;
use crate::rules::changes::Change;

const MOST_BYTES: usize = 8 << 20;

/// The files that are text, and the paths of those that are binary or too large.
pub fn read(context: &Context, changes: &[Change]) -> Result<(Vec<FileChange>, Vec<String>)> {
    let (trees, _, _) = context.span()?;
    let contents: Vec<&str> = changes
        .iter()
        .flat_map(|change| [&change.before, &change.after])
        .flatten()
        .map(String::as_str)
        .collect();
    let mut blobs = trees.read(&contents, MOST_BYTES)?.into_iter();
    let mut texts = Vec::new();
    let mut unread = Vec::new();
    for change in changes {
        let sides = [&change.before, &change.after]
            .map(|side| side.as_ref().map(|_| text(&change.path, blobs.next())));
        match sides {
            [Some(None), _] | [_, Some(None)] => unread.push(change.path.clone()),
            [before, after] => {
                texts.push(FileChange {
                    path: change.path.clone(),
                    before: before.flatten(),
                    after: after.flatten(),
                });
            }
        }
    }
    Ok((texts, unread))
}

fn text(path: &str, blob: Option<Blob>) -> Option<String> {
    match blob {
        Some(Blob::Bytes(bytes)) if language(path).is_some() || !bytes.contains(&0) => {
            Some(String::from_utf8_lossy(&bytes).into_owned())
        }
        _ => None,
    }
}
