//! The disk: what agnt stores, what git holds, and the doors to the system.

pub mod git;
pub mod store;
pub mod system;
