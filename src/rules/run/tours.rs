//! What an app did when it was started in a copy, and its pages were loaded.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tour {
    /// A digest of the command, the files and what was asked for.
    pub key: String,
    pub start: Start,
    pub pages: Vec<Page>,
    /// One for each line that was reached, in order.
    pub attempts: Vec<Attempt>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    Served,
    Crashed {
        how: String,
        log: String,
    },
    TimedOut {
        why: String,
    },
    /// For a cause that is the same on any tree, such as a missing browser.
    Untried {
        why: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub path: String,
    pub lead: Lead,
}

/// Why a page is thought to exist.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lead {
    Workflow,
    LinkFrom(String),
    /// `/`, or a route in the source, which may have a prefix that is not known.
    Guess,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    pub address: Address,
    pub load: Load,
    pub links: BTreeSet<String>,
    pub faults: Vec<Fault>,
    /// Those that did not show each time that it was loaded.
    pub fleeting: Vec<Fault>,
    pub lacks: Lacks,
    /// What the app printed meanwhile, if there was a fault.
    pub log: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Load {
    Shown,
    /// With a server's error, or no answer at all.
    Failed,
    NotFound,
    BehindLogin,
    TimedOut,
    /// As by a route that wants another method, or parameters.
    Refused,
    /// A download.
    NoPage,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub text: String,
    /// The file and line, or what an error page says. It does not tell one fault from another.
    pub detail: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    /// Of the server, for the page or for something that it asks for.
    ServerError,
    Overlay,
    Exception,
    /// Logged to the console, as frameworks do with what they catch.
    LoggedError,
    MissingFile,
    Blank,
}

/// The addresses outside the app that a page asked for in vain.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lacks {
    /// Without those that the page does not wait for, as with analytics.
    pub scripts: BTreeSet<String>,
    pub data: BTreeSet<String>,
}

/// What came of a `page:` line, or of a command beside the running app.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub result: Tried,
    pub view: View,
    /// The page had a fault, or the app printed an error.
    pub met_errors: bool,
    pub lacks: Lacks,
    /// What the app printed meanwhile, if it failed.
    pub log: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tried {
    /// `was_so_already` if all that it expects was so before its last click or key.
    Held {
        was_so_already: bool,
    },
    Failed {
        stage: Failing,
    },
    TimedOut,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failing {
    /// Before it came to what it expects.
    OnTheWay,
    AtTheEnd,
    /// At the end, after a click that did nothing at all or raised an error.
    ByTheApp,
}

/// What a person gets to see of a proof, on one tree.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    pub caption: String,
    pub output: Option<String>,
    /// A JPEG in the run's folder.
    pub picture: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shown {
    pub before: Option<View>,
    pub after: View,
}

impl Default for Start {
    fn default() -> Self {
        Self::Untried { why: "it was stopped".into() }
    }
}

impl Tour {
    pub fn page(&self, path: &str) -> Option<&Page> {
        self.pages.iter().find(|page| page.address.path == path)
    }

    /// Whether another try could end differently only by chance.
    pub fn is_conclusive(&self) -> bool {
        matches!(self.start, Start::Served | Start::Crashed { .. })
            && self.attempts.iter().all(|attempt| attempt.result != Tried::TimedOut)
    }
}
