//! A headless Chrome, and the pipe on which it speaks its DevTools protocol.

use std::fmt;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use crate::project::system::environment;
use crate::project::system::platform::{self, Group};
use crate::project::system::scratch::Scratch;
use crate::report::text::one_line;

const NAMES: [&str; 6] = [
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "microsoft-edge",
    "brave-browser",
];
const ON_MACOS: [&str; 4] = ["Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"];
const FLAGS: [&str; 14] = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--no-startup-window",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-extensions",
    "--password-store=basic",
    "--use-mock-keychain",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
];
/// Chrome reads descriptor 3 and writes 4.
const WITH_PIPE: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null"#;
const LONGEST_CALL: Duration = Duration::from_secs(30);

pub struct Chrome {
    process: Option<Group>,
    input: ChildStdin,
    messages: Receiver<Value>,
    complaints: Option<JoinHandle<String>>,
    last_id: u64,
    _profile: Scratch,
}

/// The page did not answer in time, which says nothing of the browser.
#[derive(Debug)]
pub struct TimedOut;

impl fmt::Display for TimedOut {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("the browser did not answer in time")
    }
}

/// Or why there is none.
pub fn find_browser() -> Result<Utf8PathBuf, String> {
    if cfg!(windows) {
        return Err("agnt cannot drive a browser on Windows".into());
    }
    if let Some(named) = environment::var("AGNT_BROWSER") {
        let found =
            Some(Utf8PathBuf::from(&named)).filter(|path| path.is_absolute() && path.is_file());
        return found
            .or_else(|| environment::find_program(&named))
            .ok_or(format!("AGNT_BROWSER names no program: {named}"));
    }
    let applications = ON_MACOS
        .map(|name| Utf8PathBuf::from(format!("/Applications/{name}.app/Contents/MacOS/{name}")));
    let mut installed = NAMES.into_iter().filter_map(environment::find_program).chain(applications);
    installed
        .find(|path| path.is_file())
        .ok_or("no Chrome or Chromium was found; install one, or set AGNT_BROWSER".into())
}

impl Chrome {
    pub fn start(browser: &Utf8Path, is_confined: bool) -> Result<Self> {
        let profile = Scratch::new()?;
        let (output, output_writer) = std::io::pipe()?;
        let (errors, errors_writer) = std::io::pipe()?;
        let mut command = Command::new("sh");
        command.args(["-c", WITH_PIPE, browser.as_str()]).args(FLAGS);
        command.arg(format!("--user-data-dir={}", profile.path()));
        // Its own sandbox cannot start for root, nor inside another of macOS.
        if platform::is_root() || (is_confined && cfg!(target_os = "macos")) {
            command.arg("--no-sandbox");
        }
        command.envs(["XDG_CONFIG_HOME", "XDG_CACHE_HOME"].map(|name| (name, profile.path())));
        // It makes a socket there, whose path may have only about a hundred bytes.
        command.current_dir(profile.path()).env("TMPDIR", ".");
        command.stdin(Stdio::piped()).stdout(output_writer).stderr(errors_writer);
        let mut process = Group::spawn(command).context("the browser cannot be started")?;
        let input = process.stdin().context("the browser has no input")?;
        let (sender, messages) = mpsc::sync_channel(1024);
        std::thread::spawn(move || {
            let received = BufReader::new(output).split(0).map_while(Result::ok);
            received
                .filter_map(|bytes| serde_json::from_slice(&bytes).ok())
                .try_for_each(|message| sender.send(message))
        });
        let complaints = Some(std::thread::spawn(move || first_words(errors)));
        Ok(Self {
            process: Some(process),
            input,
            messages,
            complaints,
            last_id: 0,
            _profile: profile,
        })
    }

    /// Gives the id that the answer will have.
    pub fn send(&mut self, session: Option<&str>, method: &str, params: Value) -> Result<u64> {
        self.last_id += 1;
        let mut message = json!({ "id": self.last_id, "method": method, "params": params });
        if let Some(session) = session {
            message["sessionId"] = session.into();
        }
        self.input.write_all(format!("{message}\0").as_bytes()).map_err(|_| self.why_it_ended())?;
        Ok(self.last_id)
    }

    /// None at the deadline, however much is waiting.
    pub fn receive(&mut self, deadline: Instant) -> Result<Option<Value>> {
        let Some(left) = deadline.checked_duration_since(Instant::now()) else {
            return Ok(None);
        };
        match self.messages.recv_timeout(left) {
            Ok(message) => Ok(Some(message)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(self.why_it_ended()),
        }
    }

    /// For the browser itself, while no page is open.
    pub fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = self.send(None, method, params)?;
        let deadline = Instant::now() + LONGEST_CALL;
        while let Some(mut message) = self.receive(deadline)? {
            if message["id"] != id {
                continue;
            }
            if let Some(error) = message["error"]["message"].as_str() {
                bail!("the browser refused {method}: {error}");
            }
            return Ok(message["result"].take());
        }
        bail!("the browser did not answer")
    }

    /// It shares no cookie and no storage with any other.
    pub fn new_context(&mut self) -> Result<Value> {
        let context =
            self.call("Target.createBrowserContext", json!({}))?["browserContextId"].take();
        self.call(
            "Browser.setDownloadBehavior",
            json!({ "behavior": "deny", "browserContextId": context }),
        )?;
        Ok(context)
    }

    pub fn close_context(&mut self, context: &Value) -> Result<()> {
        self.send(None, "Target.disposeBrowserContext", json!({ "browserContextId": context }))
            .map(drop)
    }

    fn why_it_ended(&mut self) -> anyhow::Error {
        self.process = None;
        // A helper that left its group may hold the pipe.
        std::thread::sleep(Duration::from_millis(200));
        let reader = self.complaints.take().filter(JoinHandle::is_finished);
        let words = reader.and_then(|reader| reader.join().ok()).unwrap_or_default();
        anyhow::anyhow!(
            "the browser ended: {}",
            one_line(words.trim_end().lines().last().unwrap_or_default(), 300)
        )
    }
}

/// Reads on to the end, so that the browser is never held up.
fn first_words(mut errors: impl Read) -> String {
    let mut first = Vec::new();
    errors.by_ref().take(4096).read_to_end(&mut first).ok();
    std::io::copy(&mut errors, &mut std::io::sink()).ok();
    String::from_utf8_lossy(&first).into_owned()
}
