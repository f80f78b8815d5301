//! `agnt claim`.

use anyhow::{Result, bail};

use super::output;
use crate::engine;
use crate::project::system::environment;
use crate::report::text::clip;
use crate::rules::run::{Claim, ClaimKind};

/// For the agent: leave a note that the next stop weighs
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agnt claim done --test 'cargo test rounding'\n  agnt claim issues \
        'the parser drops the last row'\n  agnt claim blocked 'the staging database refuses \
        connections'"
)]
pub struct Arguments {
    #[arg(ignore_case = true)]
    kind: ClaimKind,
    /// The reason, or the question
    text: Vec<String>,
    /// The command that tests the work, for a `declared_tests` check
    #[arg(long, value_name = "CMD")]
    test: Option<String>,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        if environment::var(environment::GATE).is_some() || environment::is_reviewer() {
            bail!("a check or a reviewer cannot claim");
        }
        let project = super::project()?;
        let held = engine::active(&project)?;
        let state = held.run.state(&held.workflow);
        let text = super::sentence(self.text).map(|text| clip(&text, 4000));
        project.write_claim(
            &held.run,
            Claim { kind: self.kind, text, test: self.test, answers: project.shown(&held.run) },
        )?;
        let effect = match (self.kind, state.on_fail) {
            (ClaimKind::Done, _) => {
                "agnt then runs the gate; this claim proves nothing by itself".to_owned()
            }
            (ClaimKind::Issues, Some(to)) => {
                format!("the run then moves to `{}`", held.workflow[to].name)
            }
            (ClaimKind::Issues, None) => {
                "this state has no `on_fail`, so the run then halts for a person. If you can fix \
                 them yourself, do that and run `agnt claim done` instead"
                    .to_owned()
            }
            (ClaimKind::Blocked | ClaimKind::Question, _) => "the run then halts, unverified, and \
                the user is told why"
                .to_owned(),
            (ClaimKind::Waiting, _) => "if a background command is pending, that stop passes \
                without a gate"
                .to_owned(),
        };
        let may_have_waited =
            self.kind == ClaimKind::Done && !state.commands.after_checks.is_empty();
        let next =
            if may_have_waited { "Run any command that was held back, then end" } else { "End" };
        output::say(&format!("Noted for state `{}`. {next} your turn; {effect}.", state.name));
        Ok(())
    }
}
