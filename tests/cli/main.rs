//! Drives the real binary, with real hook events, in sealed scratch repositories.
#![cfg(unix)]

mod calc;
mod sandbox;
mod shop;

mod checks;
mod concerns;
mod docs;
mod doctor;
mod evidence;
mod faults;
mod formats;
mod hosts;
mod install;
mod lazy;
mod lists;
mod old_tests;
mod overrides;
mod person;
mod plans;
mod proofs;
mod report;
mod request;
mod runner;
mod seatbelts;
mod session;
mod steps;
mod templates;
