//! All wording: what the agent is told, what a person is told, and the reports.

pub mod acceptance;
pub mod brief;
mod checks;
pub mod concerns;
pub mod event;
pub mod evidence;
pub mod exit_code;
pub mod graph;
pub mod halt;
pub mod html;
pub mod markdown;
pub mod notice;
pub mod pages;
pub mod prompt;
pub mod reader;
pub mod refusal;
pub mod runs;
pub mod secrets;
pub mod setup;
pub mod status;
pub mod steps;
pub mod summary;
pub mod svg;
pub mod text;
pub mod unchanged;
pub mod verdict;
pub mod verification;

/// Opens everything that agnt says to a model, which could otherwise take it for the user's word.
pub const TAG: &str = "[agnt]";

/// Hosts cut or file away a longer reason, and the end is where the next step is.
pub const MOST_CHARACTERS: usize = 7_800;
