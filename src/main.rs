//! agnt holds a coding agent to a workflow that only evidence can end.
//!
//! Each room uses only those below it; from `report` down they are pure.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod cli;

mod engine;

mod gate;

mod hosts;

mod project;

#[cfg_attr(
    not(test),
    deny(clippy::disallowed_macros, clippy::disallowed_methods, clippy::disallowed_types)
)]
mod report;

#[cfg_attr(
    not(test),
    deny(clippy::disallowed_macros, clippy::disallowed_methods, clippy::disallowed_types)
)]
mod rules;

#[cfg_attr(
    not(test),
    deny(clippy::disallowed_macros, clippy::disallowed_methods, clippy::disallowed_types)
)]
mod parse;

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
fn main() -> std::process::ExitCode {
    run().into()
}

fn run() -> u8 {
    engine::logging::start();
    cli::main()
}

/// With glibc, Rust's own start-up parses `/proc/self/maps` only to word a stack overflow nicely,
/// and every tool call would pay for that. What else it does is done here.
#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    // SAFETY: no other thread exists yet. A closed pipe must be an error, and not a signal.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    // Leaving this way flushes stdout.
    std::process::exit(std::panic::catch_unwind(run).map_or(101, i32::from))
}
