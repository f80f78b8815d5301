//! How a run stands, apart from its state.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Running,
    Verifying,
    Accepted,
    Rejected,
    Escalated,
    Blocked,
    Undetermined,
    Paused,
    Cancelled,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "cause", rename_all = "snake_case")]
pub enum Halt {
    Approval {
        what: String,
    },
    Question {
        text: Option<String>,
    },
    /// The agent reported issues in a state that has no `on_fail`.
    Issues {
        text: Option<String>,
    },
    /// The agent has given its reasons, and the workflow leaves them to a person.
    Unproven,
    /// The request lists more steps than a run can hold.
    TooManySteps {
        steps: usize,
    },
    Retries,
    Stalled,
    Budget {
        spent: Spend,
    },
    HostCap {
        blocks: u32,
    },
    Obstacle {
        text: Option<String>,
        /// What the workflow's judge holds against it.
        #[serde(skip_serializing_if = "Option::is_none")]
        doubt: Option<String>,
    },
    /// The agent's program could not do its turn, through no fault of the model.
    AgentUnavailable {
        error: String,
    },
    CannotTell,
    Paused {
        by: String,
    },
    /// `agnt run` was told to end. Unlike a pause, this lifts no limits.
    Interrupted,
    Cancelled {
        by: String,
        note: Option<String>,
    },
    Refused {
        by: String,
        note: Option<String>,
    },
    FailureState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spend {
    Stops,
    ToolCalls,
    Time,
    Cost,
    ModelTurns,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Verifying => "verifying",
            Self::Accepted => "accepted",
            Self::Rejected => "rejected",
            Self::Escalated => "escalated",
            Self::Blocked => "blocked",
            Self::Undetermined => "undetermined",
            Self::Paused => "paused",
            Self::Cancelled => "cancelled",
        }
    }

    pub fn is_live(self) -> bool {
        matches!(self, Self::Running | Self::Verifying)
    }

    pub fn is_ended(self) -> bool {
        matches!(self, Self::Accepted | Self::Rejected | Self::Cancelled)
    }

    pub fn is_halted(self) -> bool {
        !self.is_live() && !self.is_ended()
    }

    /// What `agnt run` exits with, caveats aside.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Accepted => 0,
            Self::Rejected => 10,
            Self::Escalated => 11,
            Self::Blocked => 12,
            Self::Undetermined | Self::Running | Self::Verifying => 13,
            Self::Paused | Self::Cancelled => 14,
        }
    }
}

impl Halt {
    pub fn status(&self) -> Status {
        match self {
            Self::Approval { .. }
            | Self::Question { .. }
            | Self::Issues { .. }
            | Self::Unproven
            | Self::TooManySteps { .. }
            | Self::Retries
            | Self::Stalled
            | Self::Budget { .. }
            | Self::HostCap { .. } => Status::Escalated,
            Self::Obstacle { .. } | Self::AgentUnavailable { .. } => Status::Blocked,
            Self::CannotTell => Status::Undetermined,
            Self::Paused { .. } | Self::Interrupted => Status::Paused,
            Self::Cancelled { .. } => Status::Cancelled,
            Self::Refused { .. } | Self::FailureState => Status::Rejected,
        }
    }
}
