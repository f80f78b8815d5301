//! Drives the real binary, with real hook events, in sealed scratch repositories.
#![cfg(unix)]

mod sandbox;

mod session;
