//! Lists that grow with the number of changed files. Long ones are stored with the job, which no
//! tool call reads.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::swap;

use serde::{Deserialize, Serialize};

use super::{Breach, Edit, Excused, Run};

const MOST_ENTRIES: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LongLists {
    excused: BTreeMap<String, Excused>,
    edits: BTreeMap<String, Vec<Edit>>,
    by_products: BTreeSet<String>,
    outputs: BTreeSet<String>,
    breaches: Vec<Breach>,
}

impl Run {
    pub fn set_aside_long_lists(&mut self) {
        let memory = &self.memory;
        let breaches = self.verdict.as_ref().map_or(0, |verdict| verdict.breaches.len());
        let entries = memory.excused.len()
            + memory.edits.len()
            + memory.by_products.len()
            + memory.outputs.len();
        if entries + breaches > MOST_ENTRIES {
            let mut lists = LongLists::default();
            self.swap_lists(&mut lists);
            self.job.long_lists = Some(lists);
        }
    }

    pub fn take_back_long_lists(&mut self) {
        if let Some(mut lists) = self.job.long_lists.take() {
            self.swap_lists(&mut lists);
        }
    }

    fn swap_lists(&mut self, lists: &mut LongLists) {
        swap(&mut self.memory.excused, &mut lists.excused);
        swap(&mut self.memory.edits, &mut lists.edits);
        swap(&mut self.memory.by_products, &mut lists.by_products);
        swap(&mut self.memory.outputs, &mut lists.outputs);
        if let Some(verdict) = &mut self.verdict {
            swap(&mut verdict.breaches, &mut lists.breaches);
        }
    }
}
