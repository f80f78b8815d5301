//! The app's process, and what it prints.

use std::io::Write;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream};

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::Order;
use crate::parse::patterns::pattern;
use crate::parse::suite::strip_colour;
use crate::project::system::process::{self, Ending, Job};
use crate::report::text::{ending, without_copy};
use crate::rules::run::Start;
use crate::rules::workflow::Span;

/// So much goes to the log. Of the rest, only the end is kept.
const MOST_PASSED_ON: usize = 1 << 20;
const MOST_KEPT: usize = 32 << 10;
const POLL: Duration = Duration::from_millis(20);
/// A watcher that says that the app crashed may be about to start it again.
const QUIET_AFTER_CRASH: Duration = Duration::from_secs(2);

pub struct Server {
    port: u16,
    /// Unconfined, another port may be the person's own server.
    may_follow_its_word: bool,
    output: Arc<Mutex<Output>>,

    process: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Output {
    recent: Vec<u8>,
    total: usize,
    last_written: Option<Instant>,
    should_end: bool,
    ending: Option<Ending>,
}

fn lock(output: &Mutex<Output>) -> MutexGuard<'_, Output> {
    output.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Output {
    fn add(&mut self, bytes: &[u8]) {
        if self.total < MOST_PASSED_ON {
            // The log is only for reading later.
            std::io::stdout().write_all(bytes).ok();
        }
        self.total += bytes.len();
        self.recent.extend(bytes);
        self.recent.drain(..self.recent.len().saturating_sub(MOST_KEPT));
        self.last_written = Some(Instant::now());
    }
}

impl Server {
    pub fn start(order: &Order) -> Result<Self> {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            .context("there is no free port")?
            .local_addr()?
            .port();
        println!("[agnt] PORT={port} {}", order.command);
        let mut command = process::shell(&order.command);
        command.env("PORT", port.to_string());
        let output = Arc::<Mutex<Output>>::default();
        let shared = output.clone();
        let deadline = Instant::now() + order.limit * 2;
        let process = std::thread::spawn(move || {
            let job =
                Job { command, stdin: None, deadline, should_stop: &|| lock(&shared).should_end };
            let ending = job.stream(&mut |bytes| lock(&shared).add(bytes));
            lock(&shared).ending = Some(ending);
        });
        Ok(Self { port, may_follow_its_word: order.is_confined, output, process: Some(process) })
    }

    pub fn url(&self) -> String {
        format!("http://localhost:{}", self.port)
    }

    pub fn wait_until_it_serves(&mut self, limit: Duration) -> Start {
        let deadline = Instant::now() + limit;
        while Instant::now() < deadline {
            if is_open(self.port) {
                return Start::Served;
            }
            let log = self.log();
            if let Some(port) =
                announced_ports(&log).find(|port| self.may_follow_its_word && is_open(*port))
            {
                self.port = port;
                return Start::Served;
            }
            if let Some(how) = self.crash(&log) {
                return Start::Crashed { how, log: self.log() };
            }
            std::thread::sleep(POLL);
        }
        let limit = Span(Duration::from_secs(limit.as_secs().max(1)));
        Start::TimedOut { why: format!("it opened no port within {limit}") }
    }

    /// `node --watch`, nodemon and Django's reloader outlive the app.
    fn crash(&self, log: &str) -> Option<String> {
        let output = lock(&self.output);
        if let Some(ending) = &output.ending {
            return Some(format!("it {ending}"));
        }
        let has_crashed = pattern!(
            r"(?m)app crashed|^Failed running|^Node\.js v\d|Exception in thread django-main"
        );
        (output.last_written?.elapsed() > QUIET_AFTER_CRASH && has_crashed.is_match(log))
            .then(|| "it crashed".into())
    }

    /// What it has printed since [`Self::forget_log`].
    pub fn log(&self) -> String {
        let text = String::from_utf8_lossy(&lock(&self.output).recent).into_owned();
        self.without_places(&Vec::from_iter(text.lines().map(strip_colour)).join("\n"))
    }

    pub fn forget_log(&self) {
        lock(&self.output).recent.clear();
    }

    /// `text` as it would be on any port, and in the checkout.
    pub fn without_places(&self, text: &str) -> String {
        without_copy(&text.replace(&self.url(), ""))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        lock(&self.output).should_end = true;
        // A thread that failed has dropped its processes too.
        self.process.take().map(JoinHandle::join);
    }
}

fn is_open(port: u16) -> bool {
    let addresses: [SocketAddr; 2] =
        [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()];
    addresses
        .iter()
        .any(|address| TcpStream::connect_timeout(address, Duration::from_secs(1)).is_ok())
}

/// For an app that does not heed `$PORT`.
fn announced_ports(log: &str) -> impl Iterator<Item = u16> {
    let announcement =
        pattern!(r"(?i)(?:http://(?:localhost|127\.0\.0\.1|0\.0\.0\.0):|\bport:? )(\d{4,5})\b");
    announcement.captures_iter(log).filter_map(|found| found[1].parse().ok()).take(8)
}

/// The end of an app's output, without the lines of its access log and the frames of other people's
/// code.
pub fn telling_end(log: &str) -> String {
    let noise = pattern!(
        r#"^\s*$|"(?:GET|POST) \S+ HTTP/[\d.]+" [234]|^\s*GET \S+ [23]\d\d |^\s+at .*(?:node_modules|node:|\(<anonymous>\))|^\s*[\^~]+$"#
    );
    let foreign_frames = pattern!(
        r#"(?m)^ +File "[^"]*(?:site-packages|lib/python|<frozen)[^"]*".*\n(?: {4}.*\n)*"#
    );
    let log = foreign_frames.replace_all(log, "");
    ending(&log.lines().filter(|line| !noise.is_match(line)).collect::<Vec<_>>().join("\n"))
}
