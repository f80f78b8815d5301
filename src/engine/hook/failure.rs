//! The reply when agnt cannot do its job.

use crate::hosts::{self, Act, Event, EventKind, Reply};
use crate::parse::shell;
use crate::project::store;
use crate::project::system::environment;
use crate::report::TAG;
use crate::rules::policy::Action;

/// Fails closed, without trapping anyone: changes are refused, while reading and stopping go on.
pub fn respond(event: &Event, error: &str) -> Reply {
    let told = format!(
        "agnt could not do its job: {error}\nThe work is NOT verified. Mend that if you can (agnt \
         must be able to write .agnt/ and the git directory). `agnt doctor` may say more, and \
         `agnt state reset` starts afresh."
    );
    match &event.kind {
        EventKind::Tool(call) if only_reads(&call.action) => Reply::default(),
        EventKind::Tool(_) => Reply::act(Act::Deny(format!(
            "{TAG} Refused, because agnt could not judge this call: {error}\nReading still works. \
             Tell the user, and end your turn."
        )))
        .and_tell(told),
        EventKind::Slash { .. } => Reply::act(Act::Block(format!("agnt: {error}"))),
        EventKind::Permission(_) | EventKind::SessionEnd { .. } | EventKind::TodosEdited => {
            Reply::default()
        }
        _ => Reply::tell(told),
    }
}

fn only_reads(action: &Action) -> bool {
    match action {
        // The parser may be what has just failed.
        Action::Shell { line, dialect } => {
            std::panic::catch_unwind(|| shell::only_reads(line, *dialect)).unwrap_or(false)
        }
        Action::Read
        | Action::Search
        | Action::List
        | Action::Web
        | Action::Plumbing
        | Action::EndProcess => true,
        _ => false,
    }
}

/// The event cannot be read, so this is a guess at its kind, in a shape that the hosts share.
pub fn oversized(input: &[u8]) -> Option<String> {
    std::io::copy(&mut std::io::stdin().lock(), &mut std::io::sink()).ok();
    let head = String::from_utf8_lossy(&input[..16 << 10]);
    let named = head.split_once("\"cwd\"").and_then(|(_, rest)| {
        serde_json::Deserializer::from_str(rest.trim_start_matches([':', ' ']))
            .into_iter::<String>()
            .next()?
            .ok()
    });
    store::projects(&named.map(Into::into).or(environment::current_dir().ok())?).0?;
    let reason = format!(
        "{TAG} This event is larger than 64 MB, so agnt cannot judge it, and nothing was verified. \
         Work in smaller pieces."
    );
    Some(hosts::refuse_unread(&head, &reason))
}
