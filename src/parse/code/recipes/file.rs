//! Reads the targets and variables of a Makefile or justfile, without evaluating anything.

use std::collections::BTreeMap;

use super::calls::{JUSTFILES, MAKEFILES};
use crate::parse::code::paths::file_name;
use crate::parse::lists::one_line;
use crate::parse::patterns::{Pattern, pattern};

#[derive(Default)]
pub struct Recipes {
    pub rules: BTreeMap<String, Rule>,
    /// Every value a variable is given, joined by spaces.
    pub variables: BTreeMap<String, String>,
    first_target: Option<String>,
}

#[derive(Default)]
pub struct Rule {
    pub prerequisites: Vec<String>,
    pub lines: Vec<String>,
}

pub fn is_recipe_file(path: &str) -> bool {
    let name = file_name(path);
    MAKEFILES.contains(&name) || JUSTFILES.contains(&name) || name.ends_with(".mk")
}

impl Recipes {
    pub fn parse(path: &str, text: &str) -> Self {
        let is_just = JUSTFILES.contains(&file_name(path));
        let assignment =
            pattern!(r"^(?:(?:export|override|set)\s+)*([\w.-]+)\s*(?:[?+!]|:{1,3})?=\s*(.*)");
        let mut recipes = Self::default();
        let mut targets = Vec::<String>::new();
        for line in text.replace("\r\n", "\n").replace("\\\n", " ").lines() {
            let in_recipe = line.starts_with('\t') || is_just && line.starts_with(' ');
            let line = one_line(line);
            // A silenced line runs the same command.
            let line = line.trim_start_matches('@');
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            if in_recipe {
                recipes.extend(&targets, "", line);
                continue;
            }
            let line = line.split(" #").next().unwrap_or(line);
            if let Some(found) = assignment.captures(line) {
                let value = recipes.variables.entry(found[1].into()).or_default();
                *value = format!("{value} {}", &found[2]).trim().into();
            } else if let Some((names, rest)) = line.split_once(':') {
                // After a just recipe's name come its parameters.
                let names = names.split_whitespace();
                let names = names.take(if is_just { 1 } else { usize::MAX });
                targets = names.map(String::from).collect();
                let rest = rest.trim_start_matches(':');
                let (prerequisites, command) = rest.split_once(';').unwrap_or((rest, ""));
                recipes.extend(&targets, prerequisites, command.trim());
            }
        }
        recipes
    }

    fn extend(&mut self, targets: &[String], prerequisites: &str, line: &str) {
        for target in targets {
            if !target.starts_with('.') && !target.contains('%') {
                self.first_target.get_or_insert_with(|| target.clone());
            }
            let rule = self.rules.entry(target.clone()).or_default();
            let prerequisites = prerequisites.split_whitespace();
            rule.prerequisites.extend(prerequisites.map(String::from));
            rule.lines.extend((!line.is_empty()).then(|| line.into()));
        }
    }

    pub fn default_target(&self) -> Option<&String> {
        let goal = self.variables.get(".DEFAULT_GOAL");
        goal.or(self.first_target.as_ref())
    }

    /// `text` with each known variable replaced once.
    pub fn expand(&self, text: &str) -> String {
        let expanded = reference().replace_all(text, |found: &regex::Captures| {
            let value = self.variables.get(&found[1]);
            value.map_or(&found[0], String::as_str).to_owned()
        });
        expanded.into_owned()
    }
}

/// The names of the variables that `text` refers to.
pub fn references(text: &str) -> impl Iterator<Item = String> {
    reference().captures_iter(text).map(|found| found[1].into())
}

fn reference() -> &'static Pattern {
    pattern!(r"(?:\$[({]|\{\{\s*)([\w.-]+)(?:\s*\}\}|[)}])")
}
