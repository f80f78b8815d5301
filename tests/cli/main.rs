//! Drives the real binary, with real hook events, in sealed scratch repositories.
#![cfg(unix)]

mod calc;
mod machine;
mod sandbox;
mod shop;

mod authors;
mod batch;
mod checks;
mod coming_back;
mod concerns;
mod confinement;
mod docs;
mod doctor;
mod everyday;
mod evidence;
mod faults;
mod formats;
mod git_settings;
mod handing_off;
mod hidden_changes;
mod hosts;
mod init;
mod install;
mod layers;
mod lazy;
mod lists;
mod old_tests;
mod overrides;
mod person;
mod plans;
mod proofs;
mod read_back;
mod report;
mod request;
mod runner;
mod seatbelts;
mod secrets;
mod session;
mod snapshots;
mod steps;
mod templates;
mod trials;
mod trust;
mod uninstall;
mod upstream;
