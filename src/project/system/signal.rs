//! Turns a request to end into a flag, so that running commands can be ended first.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

static ASKED: OnceLock<Arc<AtomicBool>> = OnceLock::new();

pub fn catch() {
    ASKED.get_or_init(|| {
        let flag = Arc::new(AtomicBool::new(false));
        for signal in super::platform::ENDING_SIGNALS {
            // If this fails the signal keeps its default, and the children's watchers end them.
            signal_hook::flag::register(*signal, Arc::clone(&flag)).ok();
        }
        flag
    });
}

/// For `agnt run`, which goes on when its terminal is closed.
pub fn catch_all_but_hangup() {
    catch();
    super::platform::ignore_hangup();
}

pub fn was_asked_to_end() -> bool {
    ASKED.get().is_some_and(|flag| flag.load(Ordering::Relaxed))
}
