//! One module for each kind of check, apart from `tests` and `steps`, which have folders of their own.

pub mod absent;
pub mod app;
pub mod checklist;
pub mod declared;
pub mod each;
pub mod file;
pub mod git;
pub mod github;
pub mod http;
pub mod judge;
pub mod loosened;
pub mod receipt;
pub mod reviewers;
pub mod run;
