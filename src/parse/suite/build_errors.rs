//! What compilers and interpreters say when tests meet code that lacks what they use.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::parse::patterns::pattern;

const MOST_KEPT: usize = 5_000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildErrors {
    /// The names that were said not to exist.
    pub unknown_names: BTreeSet<String>,
    /// The file and line of each compile error, with the path as it was printed.
    pub places: BTreeSet<(String, usize)>,
    /// rustc gives the place on the line after an error, and after a warning too.
    #[serde(skip)]
    follows_error: bool,
}

impl BuildErrors {
    pub fn line(&mut self, line: &str) {
        if self.unknown_names.len() + self.places.len() > MOST_KEPT {
            return;
        }
        let follows_error = std::mem::replace(&mut self.follows_error, line.starts_with("error"));
        let place = if follows_error {
            pattern!(r"^\s*--> (.+?):(\d+):\d+$")
        } else {
            pattern!(
                r"^(?:vet: |\[ERROR\] )?\s*(\S+\.(?:go|[cm]?tsx?|java))(?::|\(|:\[)(\d+)[:,]\d+(?::|\):| - error|\]) "
            )
        };
        if let Some(found) = place.captures(line)
            && let Ok(number) = found[2].parse()
        {
            self.places.insert((found[1].trim_start_matches("./").to_owned(), number));
        }
        self.unknown_names.extend(unknown_names(line));
    }
}

fn unknown_names(line: &str) -> Vec<String> {
    if let Some((_, paths)) = line.split_once("]: unresolved import") {
        return pattern!(r"(\w+)`").captures_iter(paths).map(|found| found[1].to_owned()).collect();
    }
    let phrases = pattern!(
        r"(?:has no attribute|cannot import name|No module named|unexpected keyword argument|export named",
        r"|exported member(?: named)?|Property|Cannot find name) '(?:[\w.]+\.)?(\w+)'",
        r"|(\w+)['\)]? is not (?:defined|a function|a constructor)",
        r"|undefined: (?:\w+\.)?(\w+)|\.(\w+) undefined|unknown field (\w+)",
        r"|^error\[E\d+\]: (?:cannot find [\w ,]+?|.*(?:named|undeclared [\w ]+?|could not find)) `(\w+)`",
        r"|^error\[E\d+\]: \w+ `(\w+)` is private|symbol: +\w+ (\w+)",
    );
    let names = phrases.captures(line).and_then(|found| found.iter().skip(1).flatten().next());
    Vec::from_iter(names.map(|name| name.as_str().to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(output: &str) -> BuildErrors {
        let mut build_errors = BuildErrors::default();
        output.lines().for_each(|line| build_errors.line(line));
        build_errors
    }

    #[test]
    fn each_language_says_that_a_name_is_unknown() {
        for line in [
            "E   NameError: name 'mul' is not defined",
            "AttributeError: module 'calc' has no attribute 'mul'",
            "ImportError: cannot import name 'mul' from 'calc' (/a/calc.py)",
            "TypeError: (0 , _calc.mul) is not a function",
            "TypeError: calc.mul is not a function",
            "SyntaxError: The requested module '../calc.js' does not provide an export named 'mul'",
            "./calc_test.go:9:5: undefined: calc.mul",
            "./calc_test.go:9:5: c.mul undefined (type Calc has no field or method mul)",
            "error[E0425]: cannot find function `mul` in this scope",
            "error[E0599]: no method named `mul` found for struct `Calc` in the current scope",
            "error[E0432]: unresolved import `calc::mul`",
        ] {
            assert_eq!(Vec::from_iter(read(line).unknown_names), ["mul"], "{line}");
        }
    }

    #[test]
    fn errors_have_places_and_warnings_and_failures_do_not() {
        let output = "warning: unused\n --> src/a.rs:1:1\nerror[E0061]: wrong\n  --> src/b.rs:2:1\n\
            ./a_test.go:3:5: too many arguments\n    a_test.go:4: got 1\ntest/a.ts(5,1): error TS2554: x\n";
        let places = [("a_test.go", 3), ("src/b.rs", 2), ("test/a.ts", 5)]
            .map(|(path, line)| (path.to_owned(), line));
        assert_eq!(Vec::from_iter(read(output).places), places);
    }
}
