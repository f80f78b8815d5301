//! What a page's events tell: its requests, and its faults.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::parse::patterns::pattern;
use crate::report::text::one_line;
use crate::rules::pages::fault_key;
use crate::rules::run::{Fault, FaultKind, Lacks};

const MOST_FAULTS: usize = 30;
const MOST_LACKS: usize = 30;
/// A page that keeps asking for data is not waited for beyond this.
const LONGEST_CHATTER: Duration = Duration::from_secs(8);

pub struct Traffic {
    /// The app's own address, with no slash at its end.
    pub origin: String,
    main_frame: String,
    in_flight: HashMap<String, Request>,
    pub is_loading: bool,
    /// Of the page itself.
    pub status: Option<u64>,
    pub network_error: Option<String>,
    pub has_left_the_app: bool,
    pub faults: Vec<Fault>,
    pub lacks: Lacks,
    pub dialogs: Vec<String>,
    /// Counts requests, dialogs and new windows.
    pub doings: u64,
    last_request: Instant,
    last_code: Instant,
}

struct Request {
    url: String,
    method: String,
    kind: String,
    is_page: bool,
}

impl Request {
    fn is_code(&self) -> bool {
        self.is_page || self.kind == "Script"
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn fault(kind: FaultKind, text: String) -> Fault {
    Fault { kind, text, detail: None }
}

fn without_query(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or(url)
}

impl Traffic {
    pub fn new(origin: String, main_frame: String) -> Self {
        Self {
            origin,
            main_frame,
            in_flight: HashMap::new(),
            is_loading: false,
            status: None,
            network_error: None,
            has_left_the_app: false,
            faults: Vec::new(),
            lacks: Lacks::default(),
            dialogs: Vec::new(),
            doings: 0,
            last_request: Instant::now(),
            last_code: Instant::now(),
        }
    }

    /// What follows is timed from now.
    pub fn begin(&mut self) {
        self.last_request = Instant::now();
        self.last_code = Instant::now();
    }

    pub fn has_been_quiet_for(&self, length: Duration) -> bool {
        if self.is_loading || self.in_flight.values().any(Request::is_code) {
            return false;
        }
        (self.in_flight.is_empty() && self.last_request.elapsed() >= length)
            || self.last_code.elapsed() > LONGEST_CHATTER
    }

    /// For the log.
    pub fn awaited(&self) -> String {
        let urls: Vec<&str> =
            self.in_flight.values().take(5).map(|request| request.url.as_str()).collect();
        if urls.is_empty() { "its scripts".into() } else { one_line(&urls.join(", "), 600) }
    }

    pub fn note(&mut self, method: &str, params: &Value) {
        let is_of_main_frame = params["frameId"] == self.main_frame;
        match method {
            "Page.frameStartedLoading" if is_of_main_frame => self.is_loading = true,
            "Page.frameStoppedLoading" if is_of_main_frame => {
                self.is_loading = false;
                // Chrome does not always say that the page's own request has ended.
                self.in_flight.retain(|_, request| !request.is_page);
                self.begin();
            }
            "Page.javascriptDialogOpening" => {
                self.doings += 1;
                self.dialogs.truncate(MOST_FAULTS);
                self.dialogs.push(one_line(text(&params["message"]), 500));
            }
            // A dev server's socket may bring what the page is waiting for.
            "Network.webSocketCreated" | "Network.webSocketFrameReceived" => {
                self.last_request = Instant::now()
            }
            "Page.windowOpen" => self.doings += 1,
            "Network.requestWillBeSent" => self.sent(params, is_of_main_frame),
            "Network.responseReceived" => self.answered(params),
            "Network.loadingFinished" => _ = self.finish(params),
            "Network.loadingFailed" => self.failed(params),
            "Runtime.exceptionThrown" => self.thrown(&params["exceptionDetails"]),
            "Runtime.consoleAPICalled" if params["type"] == "error" => self.logged(&params["args"]),
            _ => {}
        }
    }

    fn own_path<'a>(&self, url: &'a str) -> Option<&'a str> {
        url.strip_prefix(&self.origin).filter(|path| path.starts_with('/')).map(without_query)
    }

    fn sent(&mut self, params: &Value, is_of_main_frame: bool) {
        let url = text(&params["request"]["url"]);
        let kind = text(&params["type"]);
        let stays_open = matches!(kind, "EventSource" | "Media" | "Ping" | "Other")
            || pattern!(r"/socket\.io/|/sockjs|hmr\b|/__nextjs|/browser-sync/").is_match(url);
        // A worker's script is answered to the worker, and never to this page.
        if stays_open || !url.starts_with("http") || params["loaderId"] == "" {
            return;
        }
        let is_page = kind == "Document" && is_of_main_frame;
        if is_page {
            self.in_flight.clear();
            self.status = None;
            self.network_error = None;
            self.has_left_the_app = self.own_path(url).is_none();
        }
        let method = text(&params["request"]["method"]).to_owned();
        let request = Request { url: url.to_owned(), method, kind: kind.to_owned(), is_page };
        self.in_flight.insert(text(&params["requestId"]).to_owned(), request);
        self.doings += 1;
    }

    fn answered(&mut self, params: &Value) {
        let Some(request) = self.in_flight.get(text(&params["requestId"])) else {
            return;
        };
        let status = params["response"]["status"].as_u64().unwrap_or_default();
        if request.is_page {
            self.status = Some(status);
        } else if let Some(fault) = self.fault_of(request, status) {
            self.add(fault);
        }
        // The body of an error may never be read, and a stream never ends.
        if status >= 400 || params["response"]["mimeType"] == "text/event-stream" {
            self.finish(params);
        }
    }

    fn fault_of(&self, request: &Request, status: u64) -> Option<Fault> {
        let path = self.own_path(&request.url)?;
        let kind = match (status, request.kind.as_str()) {
            // Next.js fetches an outside picture for the page.
            _ if path == "/_next/image" => return None,
            (500.., _) => FaultKind::ServerError,
            (404, "Script" | "Stylesheet" | "Fetch" | "XHR") => FaultKind::MissingFile,
            // Uploads are often kept out of git.
            (404, "Image") if !pattern!(r"/(?:media|uploads?)/|favicon").is_match(path) => {
                FaultKind::MissingFile
            }
            _ => return None,
        };
        Some(fault(kind, format!("{} {} answers {status}", request.method, one_line(path, 200))))
    }

    fn finish(&mut self, params: &Value) -> Option<Request> {
        let request = self.in_flight.remove(text(&params["requestId"]))?;
        self.last_request = Instant::now();
        if request.is_code() {
            self.last_code = Instant::now();
        }
        Some(request)
    }

    fn failed(&mut self, params: &Value) {
        let Some(request) = self.finish(params) else {
            return;
        };
        if params["canceled"] == true {
            return;
        }
        if request.is_page {
            self.network_error = Some(text(&params["errorText"]).to_owned());
            return;
        }
        let is_own = self.own_path(&request.url).is_some();
        let lacks = match request.kind.as_str() {
            "Script" => &mut self.lacks.scripts,
            "Fetch" | "XHR" | "Preflight" => &mut self.lacks.data,
            _ => return,
        };
        if !is_own && lacks.len() < MOST_LACKS {
            lacks.insert(one_line(without_query(&request.url), 200));
        }
    }

    fn thrown(&mut self, details: &Value) {
        let exception = &details["exception"];
        let words = [&exception["description"], &exception["value"], &details["text"]]
            .into_iter()
            .find_map(Value::as_str);
        self.add_error(
            FaultKind::Exception,
            "uncaught",
            words.unwrap_or_default(),
            details["url"].as_str(),
        );
    }

    /// Warnings are logged as errors too, but only as text.
    fn logged(&mut self, arguments: &Value) {
        let error = arguments
            .as_array()
            .into_iter()
            .flatten()
            .find(|argument| argument["subtype"] == "error");
        if let Some(error) = error {
            self.add_error(FaultKind::LoggedError, "logs", text(&error["description"]), None);
        }
    }

    fn add_error(&mut self, kind: FaultKind, verb: &str, description: &str, file: Option<&str>) {
        let description = description.replace(&self.origin, "");
        let message = description.lines().next().unwrap_or_default();
        // The request itself tells more, and is a fault or a lack of its own.
        if pattern!(
            r"(?i)failed to fetch$|network ?error|request failed with status code|AbortError"
        )
        .is_match(message)
        {
            return;
        }
        let frames = pattern!(r"(?m)^\s+at .*?(/[^\s?():]+)(?:\?[^\s:]*)?:\d+:\d+\)?$")
            .captures_iter(&description);
        let mut files = frames
            .map(|frame| frame[1].to_owned())
            .chain(file.and_then(|url| self.own_path(url)).map(Into::into));
        let detail = files.find(|file| !file.contains("node_modules") && !file.contains("/_next/"));
        let message = pattern!(r"\?[vt]=\w+").replace_all(message, "");
        self.add(Fault {
            kind,
            text: format!("{verb} {}", one_line(&message, 240)),
            detail: detail.map(|file| format!("in {file}")),
        });
    }

    fn add(&mut self, fault: Fault) {
        let key = fault_key(&fault);
        if self.faults.len() < MOST_FAULTS
            && self.faults.iter().all(|known| fault_key(known) != key)
        {
            self.faults.push(fault);
        }
    }
}
