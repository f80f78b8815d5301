//! What is read: shell lines, source code, test output and lists. Text in, values out.

pub mod code;
pub mod jsonc;
pub mod lists;
pub mod patterns;
pub mod shell;
pub mod suite;
