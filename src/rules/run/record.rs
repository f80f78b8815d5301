//! The lines of `events.jsonl`.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Claim, Contract, Halt, Move, Status, Verdict};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub time: Timestamp,
    /// The commit that made it; none for what is only appended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rev: Option<u64>,
    #[serde(flatten)]
    pub record: Record,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Record {
    Started {
        version: u32,
        workflow: Contract,
        state: String,
        task: Option<String>,
    },
    OwnerChanged {
        session: String,
    },
    /// The person asked for more.
    StepsAdded {
        first: usize,
        last: usize,
    },
    CompletionClaimed {
        state: String,
        claim: Option<Claim>,
        /// The agent's last message.
        #[serde(skip_serializing_if = "Option::is_none")]
        words: Option<String>,
    },
    Gate {
        state: String,
        verdict: Verdict,
    },
    Moved {
        step: Move,
    },
    SentBack {
        state: String,
    },
    Halted {
        state: String,
        status: Status,
        halt: Halt,
    },
    Accepted {
        state: String,
    },
    /// A halted run went on, because the agent changed something or claimed.
    Woke {
        state: String,
    },
    NoClaim {
        state: String,
        why: String,
    },
    Interrupted {
        state: String,
    },
    Refused {
        state: String,
        tool: String,
        reason: String,
    },
    Asked {
        state: String,
        tool: String,
        reason: String,
    },
    /// A tool call that was let through and reaches beyond the work tree.
    SideEffect {
        state: String,
        command: String,
    },
    FileRestored {
        path: String,
        copy: Option<String>,
    },
    StateFileRestored {
        copy: Option<String>,
    },
    SettingsRefused {
        path: String,
    },
    Verb {
        verb: String,
        by: String,
        note: Option<String>,
    },
    /// Something that follows a halt or an end did not work, such as `notify`.
    Mishap {
        what: String,
    },
    AgentRan {
        state: String,
        agent: String,
        millis: u64,
        cost_usd: Option<f64>,
        log: String,
    },
}
