//! Drives the real binary, with real hook events, in sealed scratch repositories.
#![cfg(unix)]

mod sandbox;

mod checks;
mod docs;
mod doctor;
mod faults;
mod formats;
mod hosts;
mod install;
mod lists;
mod person;
mod plans;
mod report;
mod runner;
mod seatbelts;
mod session;
mod templates;
