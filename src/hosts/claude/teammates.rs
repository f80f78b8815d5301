//! Whether a teammate is at work. Claude Code lists one as `running` for as long as it lives, idle
//! or not, so only the lead's transcript tells.

use std::collections::{BTreeMap, BTreeSet};

use super::Payload;
use crate::project::store::transcript;

/// In doubt it is not, since a stop that waited for an idle teammate would never be checked.
pub fn is_working(stop: &Payload, task: &Payload) -> bool {
    let (Some(path), Some(description)) = (stop.text("transcript_path"), task.text("description"))
    else {
        return false;
    };
    transcript::ending(path.as_ref()).is_ok_and(|text| working(&text).contains(&description))
}

/// The descriptions of those that were started or written to, and have not reported back since.
fn working(transcript: &str) -> BTreeSet<String> {
    let mut descriptions = BTreeMap::new();
    let mut names = BTreeSet::new();
    for line in transcript.lines() {
        let Some(entry) = Payload::parse(line) else {
            continue;
        };
        if entry.is("type", "assistant") {
            descriptions
                .extend(entry.object("message").objects("content").iter().filter_map(start));
        } else if entry.has("toolUseResult") {
            names.extend(given_work(&entry.object("toolUseResult")));
        } else if entry.is("type", "user") || entry.is("type", "attachment") {
            names.retain(|name| !line.contains(&idle_notice(name)));
        }
    }
    names.iter().filter_map(|name| descriptions.remove(name)).collect()
}

/// The name and the description in a call that starts a teammate.
fn start(block: &Payload) -> Option<(String, String)> {
    let input = block.object("input");
    input.text("name").zip(input.text("description"))
}

/// By a call's result, since the call may have been refused.
fn given_work(result: &Payload) -> Option<String> {
    if result.is("status", "teammate_spawned") {
        return result.text("name");
    }
    Some(result.object("routing").text("target")?.strip_prefix('@')?.to_owned())
}

/// It is JSON in a string.
fn idle_notice(name: &str) -> String {
    format!(r#"\"type\":\"idle_notification\",\"from\":\"{name}\""#)
}
