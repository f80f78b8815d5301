//! Whether a trial may have failed only because it was confined.
//!
//! Linux tells which servers it was kept from. No system tells of a refused write, so that is known
//! by the words that programs print for one.

use std::collections::BTreeSet;

use crate::parse::patterns::pattern;
use crate::parse::suite::{Case, Complaints, Outcome};
use crate::report::concerns::{kept_from, refused};
use crate::rules::pages::{tells_of_a_server, tells_of_a_write};
use crate::rules::run::TrialRun;

/// All that a run was kept from, in words. Tools call home and write caches on any tree, and do
/// without, so this says something only beside another run's.
pub fn all(refusals: &BTreeSet<String>, complaints: &Complaints) -> BTreeSet<String> {
    let denials = complaints
        .lines()
        .filter(|line| tells_of_a_write(line) || !NAMES_SERVERS && tells_of_a_server(line));
    refusals.iter().map(|server| kept_from(server)).chain(denials.map(refused)).collect()
}

pub fn of_run(run: &TrialRun) -> BTreeSet<String> {
    all(&run.refusals, &run.complaints)
}

/// What a failed test says that it was kept from.
pub fn in_message(run: &TrialRun, case: &Case) -> Option<String> {
    let message = case.message.as_deref()?;
    if tells_of_a_server(message) && (!NAMES_SERVERS || !run.refusals.is_empty()) {
        return Some(
            run.refusals.first().map_or_else(|| refused(message), |server| kept_from(server)),
        );
    }
    tells_of_a_write(message).then(|| refused(message))
}

pub fn may_explain(run: &TrialRun, case: &Case) -> bool {
    match &case.message {
        _ if case.outcome != Outcome::Fail => false,
        Some(_) => in_message(run, case).is_some(),
        None => !of_run(run).is_empty(),
    }
}

/// Whether the run lacked something that the command had in the checkout, where it printed
/// `in_checkout`. Its failure is then no sign of a fault.
pub fn sets_apart(run: &TrialRun, in_checkout: &Complaints) -> bool {
    let nothing = BTreeSet::new();
    run.refusals.iter().any(|server| is_the_persons(server))
        || !all(&nothing, &run.complaints).is_subset(&all(&nothing, in_checkout))
}

const NAMES_SERVERS: bool = cfg!(target_os = "linux");

/// As a database or a dev server is. Any program may ask the system's for a name, or write to its
/// log.
fn is_the_persons(server: &str) -> bool {
    let is_local =
        pattern!(r"^(?:/|127\.|0\.0\.0\.0:|\[::(?:1|ffff:127\.[\d.]+)?\])").is_match(server);
    is_local
        && !pattern!(r":53$|/(?:nscd|systemd|dbus|sss|avahi-daemon)/|/bus$|^/dev/log$")
            .is_match(server)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_systems_words_for_a_refused_write_are_told_from_a_products() {
        for text in [
            "PermissionError: [Errno 13] Permission denied: '/home/a/calc.log'",
            "open /home/a/x: permission denied",
            "java.io.FileNotFoundException: /x (Permission denied)",
            "Error: EACCES: permission denied, mkdir '/x'",
            "sqlite3.OperationalError: attempt to write a readonly database",
        ] {
            assert!(tells_of_a_write(text), "{text}");
        }
        for text in [
            "ValueError: field is read-only",
            "Failed: DID NOT RAISE <class 'PermissionError'>",
            "assert 'ok' == 'Permission denied'",
        ] {
            assert!(!tells_of_a_write(text), "{text}");
        }
    }

    #[test]
    fn a_persons_server_is_on_this_machine_and_not_the_systems() {
        for server in ["127.0.0.1:5432", "[::1]:3000", "/run/postgresql/.s.PGSQL.5432"] {
            assert!(is_the_persons(server), "{server}");
        }
        for server in [
            "127.0.0.53:53",
            "203.0.113.7:443",
            "/run/systemd/journal/dev-log",
            "/run/user/1000/bus",
        ] {
            assert!(!is_the_persons(server), "{server}");
        }
    }
}
