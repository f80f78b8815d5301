//! Runs a command in a group of its own, with pipes of its own and a deadline.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use super::environment;
use super::platform::Group;
pub use super::shell_line::{shell, shell_with};

const TICK: Duration = Duration::from_millis(50);
const GRACE: Duration = Duration::from_millis(400);
const MOST_CAPTURED: usize = 16 << 20;

pub struct Job<'a> {
    pub command: Command,
    pub stdin: Option<String>,
    pub deadline: Instant,
    /// Asked several times a second; true ends the command.
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled,
    TimedOut,
    Stopped,
    NotStarted(String),
}

pub struct Captured {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stream {
    Out,
    Err,
}

type Chunk = (Stream, Vec<u8>);

/// The value that `command` would get for a variable.
pub fn variable(command: &Command, name: &str) -> Option<String> {
    match command.get_envs().find(|(set, _)| *set == name) {
        Some((_, value)) => value.map(|value| value.to_string_lossy().into_owned()),
        None => environment::var(name),
    }
}

/// All that it would get.
pub fn variables(command: &Command) -> Vec<(String, String)> {
    let names = command
        .get_envs()
        .map(|(name, _)| name.to_owned())
        .chain(std::env::vars_os().map(|(name, _)| name));
    let names = names.filter_map(|name| name.into_string().ok());
    names.filter_map(|name| Some((name.clone(), variable(command, &name)?))).collect()
}

impl Job<'_> {
    /// Hands on stdout and stderr together, in the order in which they were written.
    pub fn stream(self, sink: &mut dyn FnMut(&[u8])) -> Ending {
        self.run(true, &mut |_, bytes| sink(bytes))
    }

    /// Keeps the two streams apart, and of a flood only the end.
    pub fn capture(self) -> Captured {
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let ending = self.run(false, &mut |stream, bytes| {
            let kept = if stream == Stream::Out { &mut stdout } else { &mut stderr };
            if kept.len() > MOST_CAPTURED {
                kept.drain(..MOST_CAPTURED / 2);
            }
            kept.extend_from_slice(bytes);
        });
        Captured {
            ending,
            stdout: String::from_utf8_lossy(&stdout).into_owned(),
            stderr: String::from_utf8_lossy(&stderr).into_owned(),
        }
    }

    fn run(self, merges: bool, sink: &mut dyn FnMut(Stream, &[u8])) -> Ending {
        let (mut group, chunks) = match start(self.command, self.stdin, merges) {
            Ok(started) => started,
            Err(error) => return Ending::NotStarted(error.to_string()),
        };
        let mut polled = Instant::now();
        let mut nap = Duration::from_micros(100);
        let ending = loop {
            match chunks.recv_timeout(TICK) {
                Ok((stream, bytes)) => sink(stream, &bytes),
                Err(RecvTimeoutError::Timeout) => {}
                // The pipes are closed, so the exit is most likely a moment away.
                Err(RecvTimeoutError::Disconnected) => {
                    std::thread::sleep(nap);
                    nap = (nap * 2).min(TICK);
                }
            }
            match group.try_wait() {
                Ok(Some(status)) => break status.code().map_or(Ending::Signalled, Ending::Exited),
                Err(error) => break Ending::NotStarted(error.to_string()),
                Ok(None) if polled.elapsed() < TICK => {}
                Ok(None) if (self.should_stop)() => break end_gently(&mut group, Ending::Stopped),
                Ok(None) if Instant::now() >= self.deadline => {
                    break end_gently(&mut group, Ending::TimedOut);
                }
                Ok(None) => polled = Instant::now(),
            }
        };
        drop(group);
        // A child that left the group may hold a pipe for ever, so the rest is not waited for.
        let until = Instant::now() + GRACE;
        while let Ok((stream, bytes)) =
            chunks.recv_timeout(until.saturating_duration_since(Instant::now()))
        {
            sink(stream, &bytes);
            if Instant::now() > until + GRACE * 4 {
                break;
            }
        }
        ending
    }
}

fn start(
    mut command: Command,
    stdin: Option<String>,
    merges: bool,
) -> io::Result<(Group, Receiver<Chunk>)> {
    let (sender, chunks) = mpsc::sync_channel(8);
    let (out, out_writer) = io::pipe()?;
    if merges {
        command.stderr(out_writer.try_clone()?);
    } else {
        let (err, err_writer) = io::pipe()?;
        command.stderr(err_writer);
        forward(err, Stream::Err, sender.clone());
    }
    forward(out, Stream::Out, sender);
    command.stdout(out_writer).stdin(if stdin.is_some() { Stdio::piped() } else { Stdio::null() });
    let mut group = Group::spawn(command)?;
    if let (Some(text), Some(mut pipe)) = (stdin, group.stdin()) {
        // A program is free not to read its input.
        std::thread::spawn(move || pipe.write_all(text.as_bytes()).ok());
    }
    Ok((group, chunks))
}

fn forward(mut pipe: io::PipeReader, stream: Stream, sender: SyncSender<Chunk>) {
    std::thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            match pipe.read(&mut buffer) {
                Ok(length @ 1..) if sender.send((stream, buffer[..length].to_vec())).is_ok() => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => break,
            }
        }
    });
}

fn end_gently(group: &mut Group, ending: Ending) -> Ending {
    group.ask_to_end();
    let until = Instant::now() + GRACE;
    while matches!(group.try_wait(), Ok(None)) && Instant::now() < until {
        std::thread::sleep(Duration::from_millis(5));
    }
    ending
}

/// Sleeps, unless told to stop. False if it was.
pub fn pause(length: Duration, should_stop: &dyn Fn() -> bool) -> bool {
    let until = Instant::now() + length;
    while !should_stop() {
        match until.checked_duration_since(Instant::now()) {
            Some(left) => std::thread::sleep(left.min(TICK)),
            None => return true,
        }
    }
    false
}

impl std::fmt::Display for Ending {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Exited(code) => write!(out, "exited {code}"),
            Self::Signalled => out.write_str("was killed by a signal"),
            Self::TimedOut => out.write_str("ran out of time"),
            Self::Stopped => out.write_str("was stopped"),
            Self::NotStarted(why) => write!(out, "could not be started: {why}"),
        }
    }
}
