//! The `absent` check: no line added during the run matches.

use std::collections::HashSet;

use anyhow::Result;

use super::{Bench, Finding};
use crate::report::text::{clip, count};

pub fn check(bench: &Bench, pattern: &str) -> Result<Finding> {
    let (trees, start, now) = bench.span()?;
    let regex = crate::workflow::line_pattern(pattern)?;
    let patch = trees.patch(start, now, &["-U0", "--text"])?;
    let by_products = bench.changes.iter().flatten().filter(|change| bench.is_by_product(change));
    let by_products: HashSet<&String> = by_products.map(|change| &change.path).collect();
    let mut found = Vec::new();
    let (mut path, mut number, mut is_in_hunk) = (String::new(), 0_u64, false);
    for line in patch.split(|byte| *byte == b'\n') {
        match line {
            [b'd', b'i', b'f', b'f', ..] => is_in_hunk = false,
            [b'@', b'@', ..] => (number, is_in_hunk) = (first_added_line(line), true),
            [b'+', b'+', b'+', b' ', name @ ..] if !is_in_hunk => {
                let name = String::from_utf8_lossy(name);
                path = trees.project_path(name.trim_end().trim_matches('"').strip_prefix("b/").unwrap_or_default());
            }
            [b'+', added @ ..] if is_in_hunk => {
                // The workflow holds the pattern itself, and a check's by-products are not the agent's lines.
                let is_own = !path.starts_with(".agnt/") && !by_products.contains(&path);
                if is_own && !added.contains(&0) && regex.is_match(added.strip_suffix(b"\r").unwrap_or(added)) {
                    found.push(format!("{path}:{number}: {}", clip(String::from_utf8_lossy(added).trim(), 120)));
                }
                number += 1;
            }
            _ => {}
        }
    }
    Ok(match found.len() {
        0 => Finding::passed("no added line matches"),
        matches => Finding::failed(format!("found in {}", count(matches as u64, "added line"))).lacking(found),
    })
}

/// From a header such as `@@ -3,0 +4,2 @@`.
fn first_added_line(header: &[u8]) -> u64 {
    let header = String::from_utf8_lossy(header);
    let number = header.split_once(" +").and_then(|(_, rest)| rest.split([',', ' ']).next()?.parse().ok());
    number.unwrap_or(0)
}
