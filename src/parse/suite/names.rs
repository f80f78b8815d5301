//! Finds the tests that a person or a model means by a name.

use std::collections::BTreeMap;

use super::Case;
use crate::parse::patterns::pattern;

/// What stands between a name's parts. `[` opens the parameters of a test.
const SEPARATORS: [&str; 7] = ["::", " > ", " › ", "/", ".", "[", " - "];

#[derive(Debug, PartialEq, Eq)]
pub enum Found<'a> {
    Nothing,
    /// One test, or all the cases of one table, class, group or file.
    Cases(Vec<&'a Case>),
    Ambiguous(Vec<&'a str>),
}

/// Whole parts of a name as it is spelled come first; then its words, however they are joined.
pub fn find<'a>(cases: &'a [Case], wanted: &str) -> Found<'a> {
    let wanted_words = words(wanted);
    let Some(last) = wanted_words.last() else {
        return Found::Nothing;
    };
    let candidates: Vec<&Case> =
        cases.iter().filter(|case| case.name.to_lowercase().contains(&last.text)).collect();
    let exact = grouped(&candidates, |name| exact_end(name, wanted));
    let groups = if exact.is_empty() {
        grouped(&candidates, |name| loose_end(name, &wanted_words))
    } else {
        exact
    };
    // A test of this name is meant before a file or a class of the same.
    let (tests, others): (Vec<_>, Vec<_>) =
        groups.into_iter().partition(|(head, cases)| is_one_test(head, cases));
    let mut groups = if tests.is_empty() { others } else { tests };
    match groups.len() {
        0 => Found::Nothing,
        1 => Found::Cases(groups.remove(0).1),
        _ => Found::Ambiguous(groups.into_iter().map(|(head, _)| head).collect()),
    }
}

/// The cases by the beginning of their name, up to where `end` finds a match.
fn grouped<'a>(
    cases: &[&'a Case],
    end: impl Fn(&str) -> Option<usize>,
) -> BTreeMap<&'a str, Vec<&'a Case>> {
    let mut groups = BTreeMap::<&str, Vec<&Case>>::new();
    for case in cases {
        if let Some(end) = end(&case.name) {
            groups.entry(&case.name[..end]).or_default().push(case);
        }
    }
    groups
}

fn is_one_test(head: &str, cases: &[&Case]) -> bool {
    cases.iter().all(|case| case.name == head || without_parameters(&case.name) == head)
}

fn ends_a_part(rest: &str) -> bool {
    rest.is_empty() || SEPARATORS.iter().any(|separator| rest.starts_with(separator))
}

fn exact_end(name: &str, wanted: &str) -> Option<usize> {
    name.rmatch_indices(wanted).find_map(|(start, _)| {
        let before = &name[..start];
        let end = start + wanted.len();
        let begins_a_part =
            before.is_empty() || SEPARATORS.iter().any(|separator| before.ends_with(separator));
        (begins_a_part && ends_a_part(&name[end..])).then_some(end)
    })
}

struct Word {
    text: String,
    end: usize,
}

/// Runners differ in whether they show a file's ending, so that is left out.
fn words(name: &str) -> Vec<Word> {
    let is_ending = pattern!(r"^(?:py|rs|go|java|kt|rb|exs|php|cs|[cm]?[jt]sx?)$");
    let all = pattern!(r"[^\W_]+").find_iter(name);
    all.filter(|word| !(name[..word.start()].ends_with('.') && is_ending.is_match(word.as_str())))
        .map(|word| Word { text: word.as_str().to_lowercase(), end: word.end() })
        .collect()
}

fn are_same(one: &[Word], other: &[Word]) -> bool {
    one.iter().map(|word| &word.text).eq(other.iter().map(|word| &word.text))
}

fn loose_end(name: &str, wanted: &[Word]) -> Option<usize> {
    let own = words(name);
    let mut matches = own.windows(wanted.len()).rev().filter(|window| are_same(window, wanted));
    let inside = matches.find_map(|window| {
        let rest = name[window.last()?.end..].trim_start_matches(|c| "()]'\"`!?".contains(c));
        ends_a_part(rest).then_some(name.len() - rest.len())
    });
    // A model may put a path before a name that the runner shows without one.
    let own = words(last_parts(name, wanted.len()));
    let is_longer = wanted.len() > own.len()
        && !own.is_empty()
        && are_same(&wanted[wanted.len() - own.len()..], &own);
    inside.or(is_longer.then_some(name.len()))
}

/// The name without the binary or package that Cargo and Go put first, where `words` could hold
/// more.
fn last_parts(name: &str, words: usize) -> &str {
    match name.split_once("::") {
        Some((first, rest)) if words > 1 && !first.ends_with(".py") => rest,
        _ => name,
    }
}

/// `test_a` for `test_a[1]`, and `TestA` for Go's `TestA/one`.
pub fn without_parameters(name: &str) -> &str {
    let parameters =
        pattern!(r"(?:\.py::[\w:]+|\.test\w*)(\[.*\])$|::(?:Test|Fuzz|Example)\w*(/.*)$");
    let found = parameters.captures(name).and_then(|found| found.get(1).or(found.get(2)));
    found.map_or(name, |parameters| &name[..parameters.start()])
}

/// The test's own name, as its source has it.
pub fn own_name(name: &str) -> &str {
    let name = without_parameters(name);
    if let Some((_, title)) = name.rsplit_once(" > ") {
        return title;
    }
    if name.contains(' ') { name } else { name.rsplit([':', '.']).next().unwrap_or(name) }
}

/// The name without its file and package. A title such as "works" means little without its last
/// group.
pub fn short_name(name: &str) -> &str {
    let titles =
        file_of(name).and_then(|file| name[file.len()..].strip_prefix(" > ")).unwrap_or(name);
    if titles.contains(" > ") {
        return titles
            .rmatch_indices(" > ")
            .nth(1)
            .map_or(titles, |(at, mark)| &titles[at + mark.len()..]);
    }
    let own = own_name(name);
    &name[without_parameters(name).len() - own.len()..]
}

/// The file, package or class that a name begins with; empty if it has none.
pub fn package_of(name: &str) -> &str {
    let class = if name.contains(' ') { None } else { name.rsplit_once('.') };
    file_of(name).unwrap_or(name.split_once("::").or(class).unwrap_or_default().0)
}

/// Whether the name is a sentence, as JavaScript's runners have them.
pub fn is_a_title(name: &str) -> bool {
    !name.contains("::") && name.contains(' ')
}

/// The file, where the name begins with it.
pub fn file_of(name: &str) -> Option<&str> {
    let file = pattern!(r"^(.+?\.(?:py|rb|exs|[cm]?[jt]sx?))(?:::| > )").captures(name)?;
    Some(file.get(1)?.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse::suite::Outcome;

    const NAMES: [&str; 13] = [
        "tests/test_calc.py::test_add",
        "tests/test_calc.py::test_add_many[1-2]",
        "tests/test_calc.py::test_add_many[a.b]",
        "tests/test_calc.py::TestRound::test_even",
        "tests/test_tax.py::test_even",
        "test_shop.Cart.test_total",
        "test/cart.test.js > cart > sums 1 + 1",
        "test/cart.test.js > cart > sums 1 - 1",
        "test/cart.test.js > cart > calls total()",
        "example.com/cart::TestTable/one_row",
        "example.com/cart::TestTable/two",
        "cart::tests::subtracts",
        "lists prices",
    ];

    fn found(wanted: &str) -> Result<Vec<usize>, usize> {
        let cases =
            NAMES.map(|name| Case { name: name.into(), outcome: Outcome::Pass, message: None });
        match find(&cases, wanted) {
            Found::Nothing => Err(0),
            Found::Ambiguous(names) => Err(names.len()),
            Found::Cases(found) => Ok(found
                .iter()
                .map(|case| NAMES.iter().position(|name| *name == case.name).unwrap())
                .collect()),
        }
    }

    #[test]
    fn any_unambiguous_ending_names_a_test() {
        for (wanted, index) in [
            ("test_add", 0),
            ("test_calc.py::test_add", 0),
            ("test_add_many[a.b]", 2),
            ("TestRound::test_even", 3),
            ("TestRound.test_even", 3),
            ("tests/test_shop.py::Cart::test_total", 5),
            ("sums 1 - 1", 7),
            ("cart calls total()", 8),
            ("cart › calls total()", 8),
            ("TestTable/one row", 9),
            ("src/lib.rs::tests::subtracts", 11),
            ("test/price.test.js > lists prices", 12),
        ] {
            assert_eq!(found(wanted), Ok(vec![index]), "{wanted}");
        }
    }

    #[test]
    fn a_table_a_class_or_a_file_stands_for_its_cases() {
        assert_eq!(found("test_add_many"), Ok(vec![1, 2]));
        assert_eq!(found("TestTable"), Ok(vec![9, 10]));
        assert_eq!(found("TestRound"), Ok(vec![3]));
        assert_eq!(found("test/cart.test.js"), Ok(vec![6, 7, 8]));
    }

    #[test]
    fn a_name_that_fits_two_tests_or_none_finds_none() {
        assert_eq!(found("test_even"), Err(2));
        for wanted in ["test_ad", "test_add_more", "", "::", "sums"] {
            assert_eq!(found(wanted), Err(0), "{wanted}");
        }
    }

    #[test]
    fn a_name_comes_apart() {
        assert_eq!(
            [1, 5, 8, 9, 11].map(|index| own_name(NAMES[index])),
            ["test_add_many", "test_total", "calls total()", "TestTable", "subtracts"]
        );
        assert_eq!(short_name(NAMES[2]), "test_add_many[a.b]");
        assert_eq!(
            [0, 6, 11].map(|index| file_of(NAMES[index])),
            [Some("tests/test_calc.py"), Some("test/cart.test.js"), None]
        );
    }
}
