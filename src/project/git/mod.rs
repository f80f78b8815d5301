//! What git holds. [`Git`] runs it, [`Trees`] keeps snapshots of the work tree, and
//! [`follow_upstream`] and [`note_edits`] take other people's changes out of what is held against
//! the agent.

mod baselines;
mod checkout;
mod command;
mod ground;
mod history;
mod ignore;
mod jj;
mod people;
mod trees;

pub use self::baselines::{Baseline, MOST_LISTED, follow_upstream, start_of_steps};
pub use self::checkout::Checkout;
use self::command::content;
pub use self::command::{Git, REDIRECTING, entries};
pub use self::ignore::{is_of_an_editor, literal_pattern};
pub use self::people::{note_edits, rest};
pub use self::trees::{
    Blob, Committing, CopyFolder, Sent, Trees, Unrecorded, is_copied, relative_to,
};
