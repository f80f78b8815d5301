//! A workflow file as it is written. The doc comments here become the JSON Schema's descriptions.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Span;
use super::check_file::CheckFile;

/// The names of those fields that the file gives.
macro_rules! written {
    ($file:expr, $($key:ident)*) => {
        [$($file.$key.is_some().then_some(stringify!($key))),*].into_iter().flatten()
    };
}
pub(super) use written;

/// A workflow for agnt: states, the limits inside each, and the checks that end it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "agnt workflow")]
pub struct WorkflowFile {
    /// Where editors find this schema.
    #[serde(rename = "$schema")]
    pub _schema: Option<String>,
    /// Shown in messages and reports.
    pub name: Option<String>,
    /// A note for people.
    #[serde(rename = "description")]
    pub _description: Option<String>,
    /// The version of this acceptance contract, recorded with its hash in every run. Default: 1.
    pub version: Option<u32>,
    /// The first state. Default: `init` if there is one, else the first listed.
    pub initial: Option<String>,
    /// What begins a run. Default: `on_change`.
    pub start: Option<StartMode>,
    /// Globs of files that may not differ from the run's start.
    pub protect: Option<Vec<String>>,
    pub budget: Option<BudgetFile>,
    /// What the agent's reason for a concern earns. Without it, checks take no reason, and steps go by `show`.
    pub unproven: Option<Unproven>,
    /// The git e-mail addresses that may approve or override. Default: anyone.
    pub approvers: Option<Vec<String>>,
    /// A command that prepares a new worktree or a copy of the project, such as `npm ci`.
    pub setup: Option<String>,
    /// A command that runs whenever a run halts or ends, with the verdict on stdin.
    pub notify: Option<String>,
    pub tools: Option<ToolsFile>,
    pub commands: Option<CommandsFile>,
    /// The states, by name.
    #[schemars(with = "Option<BTreeMap<String, StateFile>>")]
    pub states: Option<IndexMap<String, StateFile>>,
    /// In place of `states`: one state, `work`, with this gate.
    pub checks: Option<Vec<CheckFile>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StateFile {
    /// Default: `work`.
    #[serde(rename = "type")]
    pub kind: Option<StateKind>,
    /// A note for people.
    #[serde(rename = "description")]
    pub _description: Option<String>,
    /// Given to the agent on entry. A state with checks and no prompt is gated at once.
    pub prompt: Option<String>,
    /// The gate.
    pub checks: Option<Vec<CheckFile>>,
    /// Where a passed gate leads.
    pub on_complete: Option<String>,
    /// Where the run goes when retries are spent, or on `agnt claim issues`.
    pub on_fail: Option<String>,
    /// Beside `on_complete` it means `on_fail`; alone it means `on_complete`.
    pub next: Option<String>,
    /// Failed claims that are sent back, per visit. Default: 5, or 0 beside `on_fail`.
    pub retries: Option<u32>,
    /// In a `review` state, the least number of passes per visit. Default: 3.
    pub max_attempts: Option<u32>,
    /// In a `review` state, what is said between passes.
    pub review_prompt: Option<String>,
    /// When the run passes through this state without the agent. Only for a state with no checks.
    pub skip_if: Option<Vec<SkipIf>>,
    /// The run also passes through while its whole change is smaller than this.
    pub skip_under: Option<SmallChange>,
    /// Globs where files may change, or `@receipt`. `[]` is read-only; absent is anywhere.
    pub write: Option<Vec<String>>,
    pub tools: Option<ToolsFile>,
    pub commands: Option<CommandsFile>,
    pub limits: Option<Limits>,
    /// The agent that `agnt run` starts for this state, and that its reviewers use.
    pub agent: Option<Agent>,
    /// The model for that agent.
    pub model: Option<String>,
}

/// What a run may spend before a person is needed.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BudgetFile {
    /// Claimed stops. Default: 100.
    pub stops: Option<u32>,
    /// Default: 2000.
    pub tool_calls: Option<u64>,
    pub time: Option<Span>,
    /// For `agnt run`, with an agent that reports its cost.
    pub cost_usd: Option<f64>,
}

/// Kinds (`read`, `search`, `list`, `edit`, `shell`, `web`, `delegate`, `mcp`) or tool-name globs.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolsFile {
    pub allow: Option<Vec<String>>,
    pub deny: Option<Vec<String>>,
}

/// Leading words (`cargo test`), or the groups `@delete`, `@send`, `@deploy`, `@restart`, `@database`, `@access`, `@payment`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommandsFile {
    pub allow: Option<Vec<String>>,
    pub deny: Option<Vec<String>>,
    pub ask: Option<Vec<String>>,
    /// These run only when the checks hold. agnt runs the checks as the agent tries one.
    pub after_checks: Option<Vec<String>>,
}

/// A change is small while it stays under each number that is given. Lock files do not count.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SmallChange {
    pub files: Option<u64>,
    /// Lines added plus lines removed.
    pub lines: Option<u64>,
}

/// The most that one visit to a state may use or change.
#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    pub tool_calls: Option<u64>,
    /// Files added, changed or removed.
    pub files: Option<u64>,
    /// Lines added plus lines removed.
    pub lines: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StartMode {
    OnChange,
    OnPrompt,
    Manual,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unproven {
    /// The run goes on, and the verdict has the fact and the reason as a caveat.
    Show,
    /// A fresh model process weighs the reason.
    Judge,
    /// The run waits for a person's override.
    Ask,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SkipIf {
    /// The person's steps hold, and they asked for nothing in prose after them.
    Steps,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StateKind {
    Work,
    Fix,
    Review,
    Gate,
    Final,
    Failure,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Copilot,
    Cursor,
    Opencode,
}

impl StateKind {
    pub fn is_end(self) -> bool {
        matches!(self, Self::Final | Self::Failure)
    }
}

impl Agent {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Copilot => "copilot",
            Self::Cursor => "cursor",
            Self::Opencode => "opencode",
        }
    }
}

/// The JSON Schema of a workflow file.
pub fn schema() -> String {
    let schema = SchemaSettings::draft07()
        .with_transform(RecursiveTransform(refuse_null))
        .into_generator()
        .into_root_schema_for::<WorkflowFile>();
    format!("{:#}\n", schema.as_value())
}

/// An optional key may be left out, but `null` is an error, so the schema must not offer it.
fn refuse_null(schema: &mut schemars::Schema) {
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
}
