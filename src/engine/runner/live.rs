//! One line at the foot of a terminal that keeps ticking.
//!
//! A progress-bar library would link the maths library, which every tool call would then have to
//! load.

use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

const ERASE: &str = "\r\x1b[2K";
const FRAMES: [char; 8] = ['⠋', '⠙', '⠸', '⢰', '⣠', '⣄', '⡆', '⠇'];

/// The lock also keeps the ticker and the printed lines apart.
pub struct LiveLine(Arc<Mutex<Option<String>>>);

impl LiveLine {
    pub fn new() -> Self {
        let text = Arc::new(Mutex::new(None));
        let watched = Arc::downgrade(&text);
        let began = Instant::now();
        std::thread::spawn(move || {
            for frame in FRAMES.iter().cycle() {
                let Some(text) = watched.upgrade() else {
                    return;
                };
                if let Some(text) = &*text.lock().unwrap_or_else(PoisonError::into_inner) {
                    // With wrapping off, a long line is cut at the edge, and one erase is enough.
                    draw(&format!(
                        "{ERASE}\x1b[?7l{} {frame} {text}\x1b[?7h",
                        super::progress::clock(began)
                    ));
                }
                std::thread::sleep(Duration::from_millis(120));
            }
        });
        Self(text)
    }

    /// None takes the line away.
    pub fn show(&self, text: Option<String>) {
        let mut shown = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *shown = text;
        draw(ERASE);
    }

    pub fn print_above(&self, line: &str) {
        let _drawing = self.0.lock();
        draw(&format!("{ERASE}{line}\n"));
    }
}

fn draw(text: &str) {
    std::io::stderr().write_all(text.as_bytes()).ok();
}
