//! agnt holds a coding agent to a workflow that only evidence can end.
//!
//! Each module uses only those below it; from `report` down they are pure.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod cli;

mod hook;
mod runner;

mod engine;

mod gate;

mod tour;
mod workspace;

mod agent;

mod store;

mod system;

mod report;

mod host;

mod detect;

mod machine;

mod evidence;

mod reading;

mod old_tests;
mod proof;

mod request;

mod pages;

mod policy;

mod changes;

mod run;

mod doubt;
mod survey;
mod test_fates;

mod suite;

mod code;

mod lists;

mod todos;

mod workflow;

mod shell;

mod jsonc;
mod patterns;

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
fn main() -> std::process::ExitCode {
    cli::main().into()
}

/// With glibc, Rust's own start-up parses `/proc/self/maps` only to word a stack overflow nicely,
/// and every tool call would pay for that. What else it does is done here.
#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    // SAFETY: no other thread exists yet. A closed pipe must be an error, and not a signal.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    // Leaving this way flushes stdout.
    std::process::exit(std::panic::catch_unwind(cli::main).map_or(101, i32::from))
}
