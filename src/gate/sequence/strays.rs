//! Which changes outside the state's scope are the agent's, and which are excused.

use std::time::SystemTime;

use anyhow::Result;

use super::{Sequence, breaches};
use crate::rules::policy::strays::Stray;
use crate::rules::run::{Breach, Excuse};

/// The strays before any command has run.
pub struct Suspects {
    pub strays: Vec<Stray>,
    written_at: Vec<Option<SystemTime>>,
    /// The gate's commands could show all of them to be their own.
    pub may_be_by_products: bool,
}

impl Default for Suspects {
    fn default() -> Self {
        Self { strays: Vec::new(), written_at: Vec::new(), may_be_by_products: true }
    }
}

impl Sequence<'_> {
    /// Excuses what is plainly someone else's, and returns the rest.
    pub fn find_suspects(&mut self) -> Result<Suspects> {
        let context = &mut self.context;
        let witnessed = breaches::witnessed(context);
        let visit = context.run.history.len();
        for change in context.changes.iter().flatten() {
            if let Some(why) = witnessed.excuse(change, None) {
                context.memory.excuse(&change.path, change.after.clone(), why, visit);
            }
        }
        let mut suspects = Suspects::default();
        for stray in breaches::unexcused(context)? {
            let Stray { change, kind } = &stray;
            if let Some(why) = witnessed.excuse(change, Some(*kind)) {
                log::debug!("the change to {} is not held against the agent: {why:?}", change.path);
                context.memory.excuse(&change.path, change.after.clone(), why, visit);
                continue;
            }
            suspects.may_be_by_products &=
                witnessed.may_be_by_product(change, *kind, &context.memory);
            suspects.written_at.push(context.written_at(&change.path));
            suspects.strays.push(stray);
        }
        Ok(suspects)
    }

    pub(super) fn breaches(&mut self, suspects: Suspects) -> Result<Vec<Breach>> {
        let strays = if self.has_run_commands {
            self.excuse_rewritten(&suspects);
            breaches::unexcused(&self.context)?
        } else if self.context.is_last_look {
            return Ok(Vec::new());
        } else {
            suspects.strays
        };
        let strays = strays.into_iter().map(|Stray { change, kind }| Breach::Stray {
            path: change.path,
            kind,
            content: change.after,
        });
        Ok(strays.chain(breaches::overruns(&self.context)?).collect())
    }

    /// A stray that the commands wrote again, to the same effect, is their by-product.
    fn excuse_rewritten(&mut self, suspects: &Suspects) {
        if !suspects.may_be_by_products {
            return;
        }
        let context = &mut self.context;
        for (Stray { change, .. }, time) in suspects.strays.iter().zip(&suspects.written_at) {
            if context.written_at(&change.path) == *time {
                continue;
            }
            let now = context.changes.iter().flatten().find(|now| now.path == change.path);
            let content = now.unwrap_or(change).after.clone();
            let visit = context.run.history.len();
            context.memory.excuse(&change.path, content, Excuse::ByProduct, visit);
        }
    }
}
