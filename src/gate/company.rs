//! The checks that are running side by side. One whose command fails can have the machine to
//! itself, to learn whether the failure is its own.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// Checks also wait, for disks and servers, so there may be more of them than cores.
const SPARE_SEATS: usize = 2;

#[derive(Default)]
pub struct Company {
    seats: Mutex<Seats>,
    changed: Condvar,
}

#[derive(Default)]
struct Seats {
    running: usize,
    /// Those that are alone, or wait to be.
    solitary: usize,
    /// The last moment at which two ran.
    crowded_until: Option<Instant>,
}

/// A check counts as running for as long as this lives.
pub struct Seat<'a> {
    company: &'a Company,
    is_alone: AtomicBool,
}

impl Company {
    /// Waits for room.
    pub fn join(&self) -> Seat<'_> {
        let most = std::thread::available_parallelism().map_or(1, usize::from) + SPARE_SEATS;
        self.wait_while(|seats| seats.solitary > 0 || seats.running >= most).running += 1;
        Seat { company: self, is_alone: AtomicBool::new(false) }
    }

    fn seats(&self) -> MutexGuard<'_, Seats> {
        self.seats.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_while(&self, is_early: impl FnMut(&mut Seats) -> bool) -> MutexGuard<'_, Seats> {
        self.changed.wait_while(self.seats(), is_early).unwrap_or_else(PoisonError::into_inner)
    }
}

impl Seats {
    fn leave(&mut self) {
        if self.running > 1 {
            self.crowded_until = Some(Instant::now());
        }
        self.running -= 1;
    }
}

impl Seat<'_> {
    /// Whether another check has run since then. If so, this waits for the others to end, and none
    /// begins while the seat lives.
    pub fn go_alone(&self, since: Instant) -> bool {
        let mut seats = self.company.seats();
        let had_company = seats.running > 1 || seats.crowded_until > Some(since);
        if !had_company || self.is_alone.swap(true, Ordering::Relaxed) {
            return false;
        }
        seats.leave();
        seats.solitary += 1;
        drop(seats);
        self.company.changed.notify_all();
        self.company.wait_while(|seats| seats.running > 0).running += 1;
        true
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        let mut seats = self.company.seats();
        seats.leave();
        seats.solitary -= usize::from(*self.is_alone.get_mut());
        self.company.changed.notify_all();
    }
}
