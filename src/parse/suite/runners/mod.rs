//! All that is particular to a test runner. docs/development.md says how to add one.
//! Each file takes what it needs from the imports below.

mod ava;
mod bun;
mod cargo;
mod ctest;
mod dotnet;
mod exunit;
mod go;
mod gotestsum;
pub mod gradle;
mod gtest;
mod jasmine;
mod jest;
mod maven;
mod minitest;
mod mocha;
mod nextest;
mod node;
mod phpunit;
mod playwright;
pub mod pytest;
mod rspec;
mod tap;
mod unittest;
mod vitest;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem::take;

use anyhow::Result;
use roxmltree::Node;
use serde::Deserialize;

use super::Reader;
use super::case::Outcome::{Fail, Pass, Skip};
use super::case::{Case, Cases, Message, Outcome};
use super::junit::{BuildReports, child, elements, with_document};
use super::launch::{Launch, Role};
use super::probes::{
    Change, Process, STOPS_EARLY, Selection, Surroundings, asks_to_stop_early, file_prefix,
};
use super::results::{Results, is_script_path};
use super::tally::{Tally, Total, raise};
use super::text::*;
use crate::parse::patterns::pattern;

pub static RUNNERS: &[Runner] = &[
    go::RUNNER,
    cargo::RUNNER,
    nextest::RUNNER,
    ctest::RUNNER,
    gtest::RUNNER,
    dotnet::RUNNER,
    exunit::RUNNER,
    // Maven before Gradle: it takes its reports for the counts only if nothing else gave any.
    maven::RUNNER,
    gradle::RUNNER,
    ava::RUNNER,
    bun::RUNNER,
    jasmine::RUNNER,
    jest::RUNNER,
    mocha::RUNNER,
    node::RUNNER,
    playwright::RUNNER,
    vitest::RUNNER,
    phpunit::RUNNER,
    pytest::RUNNER,
    unittest::RUNNER,
    minitest::RUNNER,
    rspec::RUNNER,
    // Last, because an uncertain piece of TAP counts only when no other runner spoke.
    tap::RUNNER,
];

pub struct Runner {
    pub reader: fn() -> Box<dyn Output>,
    /// Has it name every test. This is done for every test command, whichever runner that starts.
    pub prepare: fn(&Surroundings) -> Vec<Change>,
    /// A variable that `prepare` sets, which would hide options stored elsewhere, and the command
    /// that prints those.
    pub stored_options: fn(&dyn Process) -> Option<(&'static str, &'static str)>,
    /// The programs for which a launcher stands on `PATH`, and what it makes of their arguments.
    pub programs: &'static [&'static str],
    pub launch: fn(&mut Launch, &Surroundings),
    /// How the name of a file ends that it was told to write among the probes, and how to read
    /// that, given the project's root.
    pub probe_report: Option<(&'static str, ReadReport)>,
    pub build_reports: Option<BuildReports>,
    /// Takes the lines that say nothing of a failure out of a command's output.
    pub without_noise: fn(String) -> String,
}

type ReadReport = fn(&str, &str) -> Option<Cases>;

impl Runner {
    /// One that needs nothing but a reader of its output.
    const fn read_by<T: Output + Default + 'static>() -> Self {
        Self {
            reader: || Box::new(T::default()),
            prepare: |_| Vec::new(),
            stored_options: |_| None,
            programs: &[],
            launch: |_, _| {},
            probe_report: None,
            build_reports: None,
            without_noise: |output| output,
        }
    }
}

/// Reads one runner's output. It sees every other runner's lines too, and must pass them over.
pub trait Output {
    fn line(&mut self, printed: Printed, total: &mut Total);

    /// Whether this line is for it alone. What a test printed may look like any runner's results.
    fn claims(&self, _: Printed) -> bool {
        false
    }

    fn finish(&mut self, _: &mut Total) {}
}
