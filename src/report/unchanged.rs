//! A turn that was given work and changed no file.

use super::TAG;
use super::text::count;

pub const PLAN_LEFT: &str =
    "agnt: no file changed after you approved the plan, so nothing was checked.";

pub fn plan_sent_back() -> String {
    format!(
        "{TAG} The user approved a plan, and no file in this project has changed since. Carry the \
         plan out now.\n\
         If you have a question, something is in the way, the user told you to wait, or the plan \
         needs no change here, say so and end your turn. You will not be sent back for this again."
    )
}

pub fn list_left(steps: usize) -> String {
    format!("agnt: no file changed, so your list of {} was not checked.", count(steps, "step"))
}
