//! agnt holds a coding agent to a workflow that only evidence can end.
//!
//! Each module uses only those below it; from `report` down they are pure.

mod cli;

mod hook;
mod runner;

mod engine;

mod gate;

mod agent;

mod store;

mod system;

mod report;

mod host;

mod machine;

mod policy;

mod run;

mod workflow;

mod shell;

fn main() -> std::process::ExitCode {
    cli::main()
}
