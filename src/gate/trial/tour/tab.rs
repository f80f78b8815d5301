//! One open page.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};

use super::chrome::{Chrome, TimedOut};
use super::traffic::{Traffic, fault};
use crate::report::text::one_line;
use crate::rules::run::{Fault, FaultKind, Lacks};

const IN_PAGE: &str = include_str!("in_page.js");
/// Scripts may still be about to ask for something.
const QUIET: Duration = Duration::from_millis(400);
const BUSY: Duration = Duration::from_millis(100);
const LONGEST_BUSY: Duration = Duration::from_secs(15);
const PATIENCE_WITH_BLANK: Duration = Duration::from_secs(6);
pub const TICK: Duration = Duration::from_millis(25);

pub struct Tab<'a> {
    chrome: &'a mut Chrome,
    target: Value,
    session: String,
    deadline: Instant,
    pub traffic: Traffic,
}

/// What a page looks like at one moment.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Look {
    pub path: String,
    pub title: String,
    pub text: String,
    pub has_content: bool,
    pub has_scripts: bool,
    pub asks_for_password: bool,
    pub overlay: Option<String>,
    pub links: Vec<String>,
    optional_scripts: BTreeSet<String>,
}

impl<'a> Tab<'a> {
    pub fn open(
        chrome: &'a mut Chrome,
        context: &Value,
        origin: String,
        deadline: Instant,
    ) -> Result<Self> {
        let blank = json!({ "url": "about:blank", "browserContextId": context });
        let target = chrome.call("Target.createTarget", blank)?["targetId"].take();
        let attached =
            chrome.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }))?;
        let session = attached["sessionId"].as_str().unwrap_or_default().to_owned();
        for method in ["Page.enable", "Runtime.enable"] {
            chrome.send(Some(&session), method, json!({}))?;
        }
        let screen =
            json!({ "width": 1280, "height": 800, "deviceScaleFactor": 1, "mobile": false });
        chrome.send(Some(&session), "Emulation.setDeviceMetricsOverride", screen)?;
        let traffic = Traffic::new(origin, target.as_str().unwrap_or_default().to_owned());
        let mut tab = Self { chrome, target, session, deadline, traffic };
        tab.call("Network.enable", json!({}))?;
        Ok(tab)
    }

    /// Null if the page refuses, as it does while another takes its place.
    pub fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = self.chrome.send(Some(&self.session), method, params)?;
        while let Some(mut message) = self.chrome.receive(self.deadline)? {
            if message["id"] == id {
                return Ok(message["result"].take());
            }
            self.handle(&message)?;
        }
        bail!(TimedOut)
    }

    fn handle(&mut self, message: &Value) -> Result<()> {
        if message["sessionId"] != self.session {
            return Ok(());
        }
        let method = message["method"].as_str().unwrap_or_default();
        self.traffic.note(method, &message["params"]);
        // A dialog stops the page until it is answered.
        if method == "Page.javascriptDialogOpening" {
            let answer = json!({ "accept": true, "promptText": message["params"]["defaultPrompt"].as_str().unwrap_or("") });
            self.chrome.send(Some(&self.session), "Page.handleJavaScriptDialog", answer)?;
        }
        Ok(())
    }

    pub fn wait(&mut self, length: Duration) -> Result<()> {
        let until = self.deadline.min(Instant::now() + length);
        while let Some(message) = self.chrome.receive(until)? {
            self.handle(&message)?;
        }
        if until == self.deadline {
            bail!(TimedOut);
        }
        Ok(())
    }

    /// Calls a function of `in_page.js`.
    pub fn ask(&mut self, function: &str, arguments: &[&str]) -> Result<Value> {
        let expression =
            format!("(() => {{ {IN_PAGE}\nreturn {function}(...{}); }})()", json!(arguments));
        let mut answer = self.call(
            "Runtime.evaluate",
            json!({ "expression": expression, "returnByValue": true, "awaitPromise": true }),
        )?;
        Ok(answer["result"]["value"].take())
    }

    pub fn look(&mut self) -> Result<Look> {
        Ok(serde_json::from_value(self.ask("look", &[])?).unwrap_or_default())
    }

    /// None for an address that gives a download or nothing.
    pub fn go_to(&mut self, path: &str) -> Result<Option<Look>> {
        let went =
            self.call("Page.navigate", json!({ "url": format!("{}{path}", self.traffic.origin) }))?;
        if went["errorText"] == "net::ERR_ABORTED" || went.is_null() {
            return Ok(None);
        }
        self.settle().map(Some)
    }

    /// Waits until the page has loaded, asks for nothing more, and shows something.
    pub fn settle(&mut self) -> Result<Look> {
        self.traffic.begin();
        self.wait_for_quiet(Duration::ZERO)?;
        let mut look = self.look()?;
        let began = Instant::now();
        let mut blank_since = None;
        while look.has_scripts {
            let doings = self.traffic.doings;
            self.wait_for_quiet(QUIET)?;
            let asked = Instant::now();
            self.ask("idle", &[])?;
            // A busy page has had no time to ask for anything. One that animates may never be idle.
            let was_busy = asked.elapsed() > BUSY && began.elapsed() < LONGEST_BUSY;
            look = self.look()?;
            if was_busy || !self.traffic.has_been_quiet_for(QUIET) {
                continue;
            }
            if doings != self.traffic.doings {
                blank_since = None;
            }
            let has_failed =
                look.overlay.is_some() || self.traffic.status.is_some_and(|status| status >= 400);
            let patience = if self.traffic.faults.is_empty() {
                PATIENCE_WITH_BLANK
            } else {
                PATIENCE_WITH_BLANK / 3
            };
            if look.has_content
                || has_failed
                || blank_since.get_or_insert(asked).elapsed() > patience
            {
                break;
            }
            self.wait(TICK * 4)?;
        }
        Ok(look)
    }

    fn wait_for_quiet(&mut self, length: Duration) -> Result<()> {
        self.wait(TICK)?;
        while !self.traffic.has_been_quiet_for(length) {
            self.wait(TICK)?;
        }
        Ok(())
    }

    /// The gravest first.
    pub fn faults(&self, path: &str, look: &Look) -> Vec<Fault> {
        let mut faults = self.traffic.faults.clone();

        match (self.traffic.status, &self.traffic.network_error) {
            // What an error page itself lacks or throws is beside the point.
            (Some(status @ 500..), network_error) => {
                let words = look.overlay.as_ref().unwrap_or(&look.text);
                let words = one_line(words, 200);
                let detail = (!words.is_empty() && network_error.is_none()).then_some(words);
                let text = format!("{path} answers {status}");
                return vec![Fault { kind: FaultKind::ServerError, text, detail }];
            }
            (None, Some(error)) => {
                return vec![fault(
                    FaultKind::ServerError,
                    format!("{path} gives no page ({error})"),
                )];
            }
            _ => {}
        }
        // An overlay only repeats an error that was thrown or logged.
        if let Some(words) = &look.overlay
            && faults.iter().all(|it| it.kind == FaultKind::ServerError)
        {
            faults.insert(
                0,
                fault(FaultKind::Overlay, format!("the dev server says: {}", one_line(words, 300))),
            );
        }
        if !look.has_content && look.overlay.is_none() {
            faults.push(fault(FaultKind::Blank, "the page is blank".into()));
        }
        faults
    }

    pub fn lacks(&self, look: &Look) -> Lacks {
        let lacks = &self.traffic.lacks;
        Lacks {
            scripts: lacks.scripts.difference(&look.optional_scripts).cloned().collect(),
            data: lacks.data.clone(),
        }
    }
}

impl Drop for Tab<'_> {
    fn drop(&mut self) {
        // A browser that is gone has no page to close.
        self.chrome.send(None, "Target.closeTarget", json!({ "targetId": self.target })).ok();
    }
}
