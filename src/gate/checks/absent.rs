//! The `absent` check: no line that the agent added matches.

use std::collections::HashSet;

use anyhow::Result;
use indexmap::IndexMap;

use crate::gate::{Context, Finding};
use crate::project::git::Trees;
use crate::report::text::{clip, count};
use crate::rules::changes;
use crate::rules::run::{Edit, Outcome};
use crate::rules::workflow::Globs;

pub fn check(context: &Context, pattern: &str, paths: Option<&Globs>) -> Result<Finding> {
    let (trees, start, now) = context.span()?;
    if let Some(paths) = paths
        && !trees.files(now)?.iter().any(|path| paths.matches(path))
    {
        return Ok(Finding::new(Outcome::Skipped, "no file matches its `paths`"));
    }
    let regex = regex::bytes::Regex::new(pattern)?;
    let patch = trees.patch(start, now, &["-U0", "--text"])?;
    let not_agents = context
        .changes
        .iter()
        .flatten()
        .filter(|change| !context.author(change).may_follow_agent());
    let not_agents: HashSet<&String> = not_agents.map(|change| &change.path).collect();
    // The workflow holds the pattern itself.
    let is_covered = |path: &String| {
        !path.starts_with(".agnt/")
            && !not_agents.contains(path)
            && paths.is_none_or(|paths| paths.matches(path))
    };
    let mut matching: IndexMap<String, Vec<(u64, &[u8])>> = IndexMap::new();
    let mut path = None;
    let mut number = 0_u64;
    let mut is_in_hunk = false;
    for line in patch.split(|byte| *byte == b'\n') {
        match line {
            [b'd', b'i', b'f', b'f', ..] => is_in_hunk = false,
            [b'@', b'@', ..] => (number, is_in_hunk) = (first_added_line(line), true),
            [b'+', b'+', b'+', b' ', name @ ..] if !is_in_hunk => {
                let name = String::from_utf8_lossy(name);
                let name = name.trim_end().trim_matches('"').strip_prefix("b/").unwrap_or_default();
                path = Some(trees.project_path(name)).filter(is_covered);
            }
            [b'+', added @ ..] if is_in_hunk => {
                if let Some(path) = &path
                    && !added.contains(&0)
                    && regex.is_match(added.strip_suffix(b"\r").unwrap_or(added))
                {
                    matching.entry(path.clone()).or_default().push((number, added));
                }
                number += 1;
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    for (path, mut lines) in matching {
        for edits in context.memory.others_edits(&path) {
            drop_added_by(trees, edits, &mut lines)?;
        }
        let shown = |(number, line)| {
            format!("{path}:{number}: {}", clip(String::from_utf8_lossy(line).trim(), 120))
        };
        found.extend(lines.into_iter().map(shown));
    }
    Ok(match found.len() {
        0 => Finding::passed("no added line matches"),
        matches => {
            Finding::failed(format!("found in {}", count(matches, "added line"))).lacking(found)
        }
    })
}

fn drop_added_by(trees: &Trees, edits: &[Edit], lines: &mut Vec<(u64, &[u8])>) -> Result<()> {
    let texts = trees.texts(edits.iter().map(|edit| [&edit.before, &edit.after]))?;
    let mut added =
        changes::lines_added(texts.iter().flatten().map(|[before, after]| [&before[..], after]));
    lines.retain(|(_, line)| {
        let left = added.get_mut(*line).filter(|left| **left > 0);
        left.map(|left| *left -= 1).is_none()
    });
    Ok(())
}

/// From a header such as `@@ -3,0 +4,2 @@`.
fn first_added_line(header: &[u8]) -> u64 {
    let header = String::from_utf8_lossy(header);
    let number =
        header.split_once(" +").and_then(|(_, rest)| rest.split([',', ' ']).next()?.parse().ok());
    number.unwrap_or(0)
}
