//! What is certain at one point in a line: the directory, some variables and some functions.

use std::rc::Rc;

use crate::parse::shell::place::Place;
use crate::parse::shell::value::Value;

/// Every branch copies the scope, so it is kept small. What does not fit is merely unknown.
const MAX_NAMES: usize = 32;
const MAX_VALUE: usize = 2048;

#[derive(Clone, PartialEq)]
pub struct Scope {
    pub place: Place,
    /// Where `cd -` and `popd` lead.
    pub previous: Place,
    pub pushed: Place,
    variables: Vec<Rc<(String, Value)>>,
    functions: Vec<Rc<str>>,
}

impl Default for Scope {
    fn default() -> Self {
        Self::at(Place::start())
    }
}

impl Scope {
    pub fn at(place: Place) -> Self {
        Self {
            place,
            previous: Place::Unknown,
            pushed: Place::Unknown,
            variables: Vec::new(),
            functions: Vec::new(),
        }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        let variable = self.variables.iter().find(|variable| variable.0 == name)?;
        Some(&variable.1)
    }

    /// `None` makes the variable unknown.
    pub fn set(&mut self, name: &str, value: Option<Value>) {
        self.variables.retain(|variable| variable.0 != name);
        if let Some(value) = value
            && !value.is_unknown()
            && name.len() + value.text.len() <= MAX_VALUE
            && self.variables.len() < MAX_NAMES
        {
            self.variables.push(Rc::new((name.to_owned(), value)));
        }
    }

    pub fn forget_variables(&mut self) {
        self.variables.clear();
    }

    pub fn define(&mut self, function: &str) {
        if !self.defines(function) && self.functions.len() < MAX_NAMES {
            self.functions.push(function.into());
        }
    }

    pub fn defines(&self, function: &str) -> bool {
        self.functions.iter().any(|name| **name == *function)
    }

    pub fn forget_functions(&mut self) {
        self.functions.clear();
    }

    /// Keeps only what also holds in `other`, and in its order, so that equal knowledge is `==`.
    pub fn merge(&mut self, other: &Self) {
        for (mine, theirs) in [
            (&mut self.place, &other.place),
            (&mut self.previous, &other.previous),
            (&mut self.pushed, &other.pushed),
        ] {
            if mine != theirs {
                *mine = Place::Unknown;
            }
        }
        keep_shared(&mut self.variables, &other.variables);
        keep_shared(&mut self.functions, &other.functions);
    }
}

fn keep_shared<T: Clone + Eq>(mine: &mut Vec<T>, theirs: &[T]) {
    if mine != theirs {
        *mine = theirs.iter().filter(|item| mine.contains(item)).cloned().collect();
    }
}
