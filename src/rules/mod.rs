//! What is decided. Nothing here touches a file, a process or the clock.

pub mod changes;
pub mod concern;

pub mod machine;
pub mod pages;
pub mod policy;
pub mod reading;
pub mod request;
pub mod run;
pub mod survey;
pub mod test_fates;
pub mod todos;
pub mod workflow;
