//! A plan that was approved with "Yes, clear context", of which no event tells.

use anyhow::Result;
use camino::Utf8Path;

use crate::hosts::{Event, EventKind, Payload};
use crate::project::store::{Project, transcript};

/// The transcript does not exist yet as the session starts, so a later event has to look.
pub fn after_clear(
    event: &Event,
    path: &Utf8Path,
    project: &Project,
    via: &str,
) -> Result<Option<String>> {
    let session = &event.session;
    let is_due = match event.kind {
        EventKind::SessionStart { follows_clear: true } => {
            project.mark_cleared(session, via)?;
            false
        }
        // It can come before the session's first message.
        EventKind::SettingsChanged(_) => false,
        EventKind::SessionEnd { .. } => true,
        _ => project.is_marked_cleared(session, via) && has_first_message(path),
    };
    if !is_due || !project.take_cleared_mark(session, via)? {
        return Ok(None);
    }
    // Text that merely looks like the opening message has no such key.
    let opening = transcript::beginning(path)?;
    Ok(Payload::lines_with(&opening, "\"planContent\"").find_map(|entry| entry.text("planContent")))
}

/// The transcript is written in batches, which a quick first event can overtake.
fn has_first_message(path: &Utf8Path) -> bool {
    transcript::beginning(path).map_or(true, |text| {
        Payload::lines_with(&text, "\"user\"").any(|entry| entry.is("type", "user"))
    })
}
