//! Carries out a `page:` line, or a command beside the running app.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use camino::Utf8Path;
use serde_json::{Value, json};

use super::Visit;
use super::chrome::{Chrome, TimedOut};
use super::crawl::{load_of, placeless};
use super::server::telling_end;
use super::tab::{TICK, Tab};
use crate::parse::suite::strip_colour;
use crate::project::system::process::{self, Ending, Job};
use crate::report::pages::{self, error_in};
use crate::report::text::{ending, one_line};
use crate::rules::pages::script::{Action, Key, Script};
use crate::rules::run::{Attempt, Failing, FaultKind, Lacks, Load, Tried, View};

/// For something to appear or go, once the page has settled.
const PATIENCE: Duration = Duration::from_secs(3);
const MOUSE: &str = "Input.dispatchMouseEvent";
const KEYBOARD: &str = "Input.dispatchKeyEvent";

pub fn run_command(visit: &mut Visit, line: &str) -> Attempt {
    visit.server.forget_log();
    let mut command = process::shell(line);
    command.current_dir(&visit.order.root).env("AGNT_URL", visit.server.url());
    // A proxy would be asked for the app.
    command.envs(["NO_PROXY", "no_proxy"].map(|name| (name, "localhost")));
    let mut output = Vec::new();
    let job = Job { command, stdin: None, deadline: visit.page_deadline(), should_stop: &|| false };
    let ended = job.stream(&mut |bytes| {
        output.extend(bytes);
        output.drain(..output.len().saturating_sub(64 << 10));
    });
    let result = match ended {
        Ending::Exited(0) => Tried::Held { was_so_already: false },
        Ending::TimedOut => Tried::TimedOut,
        _ => Tried::Failed { stage: Failing::AtTheEnd },
    };
    let output =
        ending(&visit.server.without_places(&strip_colour(&String::from_utf8_lossy(&output))));
    let view = View { caption: format!("it {ended}"), output: Some(output), picture: None };
    let log = log_of(visit, &result);
    Attempt { met_errors: error_in(&log).is_some(), log, result, view, lacks: Lacks::default() }
}

pub fn play(
    visit: &mut Visit,
    chrome: &mut Chrome,
    script: &Script,
    picture: &Utf8Path,
) -> Result<Attempt> {
    visit.server.forget_log();
    let context = chrome.new_context()?;
    let tab = Tab::open(chrome, &context, visit.server.url(), visit.page_deadline())?;
    let played = Player { visit, tab, last: None }.play(script, picture);
    chrome.close_context(&context)?;
    match played {
        Err(error) if error.is::<TimedOut>() => {
            let view =
                View { caption: "the page did not settle in time".into(), ..View::default() };
            Ok(Attempt {
                result: Tried::TimedOut,
                view,
                met_errors: false,
                lacks: Lacks::default(),
                log: String::new(),
            })
        }
        played => played,
    }
}

fn log_of(visit: &Visit, result: &Tried) -> String {
    if matches!(result, Tried::Failed { .. }) {
        telling_end(&visit.server.log())
    } else {
        String::new()
    }
}

struct Player<'a> {
    visit: &'a Visit<'a>,
    tab: Tab<'a>,
    last: Option<Acted>,
}

/// How things stood just before the latest click or key.
struct Acted {
    action: Action,
    doings: u64,
    faults: usize,
    may_need_library: bool,
}

impl Player<'_> {
    fn play(&mut self, script: &Script, picture: &Utf8Path) -> Result<Attempt> {
        let (result, caption) = self.follow(script)?;
        let look = self.tab.look()?;
        self.take_picture(picture)?;
        let view = View { caption: one_line(&caption, 700), ..View::default() };
        let met_errors =
            self.tab.faults("", &look).iter().any(|fault| fault.kind != FaultKind::MissingFile);
        Ok(Attempt {
            met_errors,
            log: log_of(self.visit, &result),
            result,
            view,
            lacks: self.tab.lacks(&look),
        })
    }

    fn follow(&mut self, script: &Script) -> Result<(Tried, String)> {
        let ending = script.ending();
        let mut was_so_already = false;
        for (index, action) in script.actions.iter().enumerate() {
            if index + 1 == ending && action.is_input() {
                was_so_already = self.all_hold(&script.actions[ending..])?;
            }
            let Some(problem) = self.act(action)? else {
                continue;
            };
            if index < ending {
                return Ok((Tried::Failed { stage: Failing::OnTheWay }, problem));
            }
            return self.explain(problem);
        }
        Ok((Tried::Held { was_so_already }, "it does what the line says".into()))
    }

    fn all_hold(&mut self, expectations: &[Action]) -> Result<bool> {
        for expectation in expectations {
            if !self.holds(expectation)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn holds(&mut self, expectation: &Action) -> Result<bool> {
        let (Action::Shows(text) | Action::Hides(text)) = expectation else {
            return Ok(true);
        };
        let in_dialog = self
            .tab
            .traffic
            .dialogs
            .iter()
            .any(|words| words.to_lowercase().contains(&text.to_lowercase()));
        let on_page = self.tab.ask("shows", &[text])?;
        Ok(if matches!(expectation, Action::Shows(_)) {
            in_dialog || on_page == true
        } else {
            on_page == false
        })
    }

    /// What went wrong, if anything.
    fn act(&mut self, action: &Action) -> Result<Option<String>> {
        match action {
            Action::Open(path) => self.open(path),
            Action::Reload => {
                self.last = None;
                self.tab.call("Page.reload", json!({}))?;
                self.tab.traffic.is_loading = true;
                self.tab.settle().map(|_| None)
            }
            Action::Click(label) => self.click(action, label),
            Action::Fill { text, field } => self.fill(action, text, field),
            Action::Press(key) => self.press(action, *key),
            Action::Shows(_) | Action::Hides(_) => self.expect(action),
        }
    }

    fn open(&mut self, path: &str) -> Result<Option<String>> {
        self.last = None;
        let Some(look) = self.tab.go_to(path)? else {
            return Ok(Some(format!("{path} gives no page")));
        };
        let fault = placeless(self.visit, self.tab.faults(path, &look)).into_iter().next();
        Ok(match (load_of(&self.tab, path, &look), fault) {
            (Load::NotFound, _) => Some(format!("{path} is not found")),
            (Load::Refused, _) => {
                Some(format!("{path} answers {}", self.tab.traffic.status.unwrap_or_default()))
            }
            (Load::Failed, Some(fault)) => Some(pages::fault(&fault)),
            (Load::Shown, Some(fault)) if !look.has_content => Some(pages::fault(&fault)),
            // The line may go on to log in, or expect to be asked to.
            _ => None,
        })
    }

    fn expect(&mut self, expectation: &Action) -> Result<Option<String>> {
        let until = Instant::now() + PATIENCE;
        while !self.holds(expectation)? {
            if Instant::now() > until {
                return Ok(Some(expectation.to_string()));
            }
            self.tab.wait(TICK * 4)?;
        }
        Ok(None)
    }

    /// Asks until the thing is there to be used. The error is what the page says of it.
    fn find(&mut self, function: &str, arguments: &[&str]) -> Result<Result<Value, String>> {
        let until = Instant::now() + PATIENCE;
        loop {
            let found = self.tab.ask(function, arguments)?;
            let problem =
                found["problem"].as_str().or(found.is_null().then_some("the page cannot be read"));
            match (problem, found["offered"].as_str().filter(|offered| !offered.is_empty())) {
                (None, _) => return Ok(Ok(found)),
                _ if Instant::now() < until => self.tab.wait(TICK * 8)?,
                (Some(problem), Some(offered)) => {
                    return Ok(Err(format!("{problem}; there is {offered}")));
                }
                (Some(problem), None) => return Ok(Err(problem.to_owned())),
            }
        }
    }

    fn begin(&mut self, action: &Action, may_need_library: bool) -> Result<()> {
        self.tab.ask("watch", &[])?;
        let traffic = &mut self.tab.traffic;
        traffic.dialogs.clear();
        self.last = Some(Acted {
            action: action.clone(),
            doings: traffic.doings,
            faults: traffic.faults.len(),
            may_need_library,
        });
        Ok(())
    }

    fn click(&mut self, action: &Action, label: &str) -> Result<Option<String>> {
        let place = match self.find("aim", &[label])? {
            Ok(place) => place,
            Err(problem) => return Ok(Some(problem)),
        };
        self.tab.call(MOUSE, json!({ "type": "mouseMoved", "x": place["x"], "y": place["y"] }))?;
        self.begin(action, place["mayNeedLibrary"] == true)?;
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": place["x"], "y": place["y"], "button": "left", "clickCount": 1 });
            self.tab.call(MOUSE, event)?;
        }
        self.settle()
    }

    fn fill(&mut self, action: &Action, text: &str, field: &str) -> Result<Option<String>> {
        self.begin(action, true)?;
        match self.find("fill", &[field, text])? {
            Ok(found) if found["awaitsKeys"] == true && text.is_empty() => {
                let delete =
                    json!({ "type": "keyDown", "key": "Delete", "windowsVirtualKeyCode": 46 });
                self.tab.call(KEYBOARD, delete)?;
            }
            Ok(found) if found["awaitsKeys"] == true => {
                _ = self.tab.call("Input.insertText", json!({ "text": text }))?
            }
            Ok(_) => {}
            Err(problem) => return Ok(Some(problem)),
        }
        // Some pages filter on a key's release, which inserted text does not have.
        self.tab.call(KEYBOARD, json!({ "type": "keyUp", "key": "Unidentified" }))?;
        self.settle()
    }

    fn press(&mut self, action: &Action, key: Key) -> Result<Option<String>> {
        let (code, text) = match key {
            Key::Enter => (13, "\r"),
            Key::Escape => (27, ""),
            Key::Tab => (9, ""),
            Key::Backspace => (8, ""),
            Key::ArrowLeft => (37, ""),
            Key::ArrowUp => (38, ""),
            Key::ArrowRight => (39, ""),
            Key::ArrowDown => (40, ""),
        };
        self.begin(action, true)?;
        for kind in ["keyDown", "keyUp"] {
            let name = format!("{key:?}");
            let event = json!({ "type": kind, "key": name, "code": name, "windowsVirtualKeyCode": code, "text": text });
            self.tab.call(KEYBOARD, event)?;
        }
        self.settle()
    }

    fn settle(&mut self) -> Result<Option<String>> {
        // A form takes a moment to begin its request.
        self.tab.wait(TICK * 4)?;
        self.tab.settle().map(|_| None)
    }

    /// Says what the last action did instead.
    fn explain(&mut self, problem: String) -> Result<(Tried, String)> {
        let look = self.tab.look()?;
        let instead = format!("{problem}; {} reads \"{}\"", look.path, one_line(&look.text, 240));
        let Some(Acted { action, doings, faults, may_need_library }) = self.last.take() else {
            return Ok((Tried::Failed { stage: Failing::AtTheEnd }, instead));
        };
        let by_the_app = Tried::Failed { stage: Failing::ByTheApp };
        let raised = match self.tab.traffic.status {
            Some(500..) => self.tab.faults(&look.path, &look),
            _ => self.tab.traffic.faults[faults..].to_vec(),
        };
        if let Some(fault) = placeless(self.visit, raised).first() {
            return Ok((by_the_app, format!("after {action}, {problem}: {}", pages::fault(fault))));
        }
        let is_idle =
            doings == self.tab.traffic.doings && self.tab.ask("hasChanged", &[])? == false;
        if is_idle && matches!(action, Action::Click(_)) {
            // A script of the page's own that missed its library would have thrown.
            if !may_need_library && self.tab.traffic.faults.is_empty() {
                self.tab.traffic.lacks = Lacks::default();
            }
            return Ok((by_the_app, format!("{action} does nothing: {problem}")));
        }
        Ok((Tried::Failed { stage: Failing::AtTheEnd }, format!("after {action}, {instead}")))
    }

    fn take_picture(&mut self, file: &Utf8Path) -> Result<()> {
        let words = self.tab.ask("allText", &[])?;
        let taken =
            self.tab.call("Page.captureScreenshot", json!({ "format": "jpeg", "quality": 70 }))?;
        let (Some(words), Some(data)) = (words.as_str(), taken["data"].as_str()) else {
            return Ok(());
        };
        fs::write(file.with_extension("txt"), words)?;
        fs::write(file, BASE64_STANDARD.decode(data)?).context("cannot keep the picture")
    }
}
