//! Reads what is in trees, and what differs between two.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;

use super::{LINK, Trees};
use crate::project::git;

#[derive(Debug, PartialEq, Eq)]
pub enum Blob {
    Bytes(Vec<u8>),
    TooLarge,
    /// A repository, a file that was not copied, or an object that git has lost.
    Absent,
}

const PATCH: [&str; 6] = ["diff-tree", "-r", "-p", "-M", "--no-ext-diff", "--no-textconv"];

impl Trees {
    /// The bytes behind each content of a change, or each `TREE:PATH`.
    pub fn read(&self, objects: &[&str], most: usize) -> Result<Vec<Blob>> {
        if objects.is_empty() {
            return Ok(Vec::new());
        }
        let ids: String = objects.iter().flat_map(|object| [object_name(object), "\n"]).collect();
        let output = self.batch(ids)?;
        let mut rest = output.as_slice();
        let mut next = || {
            let (header, body) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
            rest = body;
            let size: usize =
                str::from_utf8(header).ok()?.trim_end().rsplit(' ').next()?.parse().ok()?;
            rest = body.get(size + 1..)?;
            Some(if size <= most { Blob::Bytes(body[..size].to_vec()) } else { Blob::TooLarge })
        };
        let blob = |object: &&str| match next() {
            Some(blob) if !object.starts_with(&format!("{LINK} ")) => blob,
            _ => Blob::Absent,
        };
        Ok(objects.iter().map(blob).collect())
    }

    /// Each check of a gate asks for the same changed files, so the last answer is kept.
    fn batch(&self, ids: String) -> Result<Arc<Vec<u8>>> {
        if let Some((_, answer)) = self.known().last_read.as_ref().filter(|(last, _)| *last == ids)
        {
            return Ok(answer.clone());
        }
        let answer = Arc::new(self.store()?.feed(&["cat-file", "--batch"], ids.as_bytes())?);
        // What a name such as `HEAD:PATH` stands for may change.
        if !ids.contains(':') {
            self.known().last_read = Some((ids, answer.clone()));
        }
        Ok(answer)
    }

    /// Both sides of each change, if both can be read. A file that is not there is empty.
    pub fn texts<'a>(
        &self,
        changes: impl Iterator<Item = [&'a Option<String>; 2]>,
    ) -> Result<Vec<Option<[Vec<u8>; 2]>>> {
        let changes: Vec<_> = changes.collect();
        let contents: Vec<&str> =
            changes.iter().flatten().copied().flatten().map(String::as_str).collect();
        let mut blobs = self.read(&contents, 8 << 20)?.into_iter();
        let mut text = |side: &Option<String>| match side.as_ref().map(|_| blobs.next()) {
            Some(Some(Blob::Bytes(bytes))) => Some(bytes),
            Some(_) => None,
            None => Some(Vec::new()),
        };
        Ok(changes
            .into_iter()
            .map(|[before, after]| text(before).zip(text(after)).map(Into::into))
            .collect())
    }

    /// Every file, from the project's root and in order.
    pub fn files(&self, tree: &str) -> Result<Vec<String>> {
        let listing = self.store()?.bytes(&["ls-tree", "-r", "-z", "--name-only", tree])?;
        let mut paths: Vec<String> =
            git::entries(&listing).map(|path| self.path_of(path)).collect();
        paths.sort();
        Ok(paths)
    }

    pub fn files_with(&self, tree: &str, text: &str) -> Result<Vec<String>> {
        let found = self
            .store()?
            .command(&["grep", "--no-recurse-submodules", "-l", "-z", "-F", "-e", text, tree])
            .output()?;
        // It exits 1 when nothing matches.
        anyhow::ensure!(
            matches!(found.status.code(), Some(0 | 1)),
            "{}",
            String::from_utf8_lossy(&found.stderr)
        );
        Ok(git::entries(&found.stdout)
            .map(|entry| self.path_of(&entry[tree.len() + 1..]))
            .collect())
    }

    /// A unified diff in which a moved file shows only what changed in it.
    pub fn patch(&self, from: &str, to: &str, options: &[&str]) -> Result<Vec<u8>> {
        self.store()?.bytes(&[&PATCH[..], options, &[from, to]].concat())
    }

    /// As [`Self::patch`], without the files that git calls `left_out`.
    pub fn patch_without(&self, from: &str, to: &str, left_out: &[&[u8]]) -> Result<Vec<u8>> {
        let excluded = left_out
            .iter()
            .map(|path| format!(":(exclude,literal){}", String::from_utf8_lossy(path)));
        let excluded: Vec<String> = excluded.collect();
        let mut arguments = [&PATCH[..], &[from, to, "--"]].concat();
        arguments.extend(excluded.iter().map(String::as_str));
        self.store()?.bytes(&arguments)
    }

    /// The hunks of each of these files, by git's path. A binary one has none.
    pub fn hunks(&self, from: &str, to: &str, paths: &[&str]) -> Result<HashMap<String, String>> {
        let arguments =
            [&["--literal-pathspecs"], &PATCH[..], &["--no-renames", from, to, "--"], paths];
        let patch = self.store()?.bytes(&arguments.concat())?;
        let patch = format!("\n{}", String::from_utf8_lossy(&patch));
        let file = |section: &str| {
            let path =
                paths.iter().find(|path| section.starts_with(&format!("a/{path} b/{path}\n")))?;
            Some((
                (*path).to_owned(),
                section[section.find("\n@@")? + 1..].trim_end_matches('\n').to_owned(),
            ))
        };
        Ok(patch.split("\ndiff --git ").filter_map(file).collect())
    }

    /// Lines added and lines removed, by file.
    pub fn line_counts(&self, from: &str, to: &str) -> Result<Vec<(String, u64, u64)>> {
        let stats =
            self.compare(&["diff-tree", "-r", "-z", "--no-renames", "--numstat", from, to])?;
        let count = |entry: &[u8]| {
            let entry = String::from_utf8_lossy(entry);
            let mut fields = entry.splitn(3, '\t');
            // A binary file has dashes for its counts.
            let added = fields.next()?.parse().unwrap_or(0);
            let removed = fields.next()?.parse().unwrap_or(0);
            Some((self.project_path(fields.next()?), added, removed))
        };
        Ok(git::entries(&stats).filter_map(count).collect())
    }
}

/// A change's content has the file's mode before its id.
fn object_name(object: &str) -> &str {
    if object.contains(':') { object } else { object.rsplit(' ').next().unwrap_or(object) }
}
