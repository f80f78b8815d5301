//! Rewrites a test file's imports so that it loads on code that lacks some of what it imports.
//! Then only the tests that use a missing name fail, and not their neighbours with them.

use std::collections::BTreeSet;

use super::names::words;
use super::paths::Language;
use super::source::Source;
use crate::parse::patterns::pattern;

/// `suspects` are the names that may be missing. Imports of others stay as they are.
pub fn loosen(text: &str, language: Language, suspects: &BTreeSet<String>) -> String {
    let (statement, rewrite): (_, fn(&regex::Captures, &BTreeSet<String>) -> String) =
        match language {
            Language::Python => (
                pattern!(
                    r"(?m)^((?:from[ \t]+[\w.]+[ \t]+)?import)[ \t]+(\([^()]*\)|(?:\\\n|[^\n;])+$)"
                ),
                python,
            ),
            Language::JavaScript => (
                pattern!(
                    r#"(?m)^import\s+(?:(\w+)\s*,?\s*)?(?:\{([^{}]*)\}\s*)?from\s*("[^"\n]*"|'[^'\n]*');?"#
                ),
                javascript,
            ),
            _ => return text.to_owned(),
        };
    let source = Source::new(text, language);
    let (mut loosened, mut position) = (String::new(), 0);
    for found in statement.captures_iter(&source.bare) {
        let whole = found.get_match();
        let is_in_string = source.code[whole.start()..].starts_with(' ');
        if is_in_string || !words(whole.as_str()).into_iter().any(|word| suspects.contains(word)) {
            continue;
        }
        loosened += &text[position..whole.start()];
        loosened += &rewrite(&found, suspects);
        position = whole.end();
    }
    loosened + &text[position..]
}

fn python(found: &regex::Captures, _: &BTreeSet<String>) -> String {
    if found[1].contains("__future__") {
        return found[0].to_owned();
    }
    let names = found[2]
        .split(',')
        .map(|name| name.trim_matches(|c: char| c.is_whitespace() || "()\\".contains(c)));
    let attempts = names.filter(|name| !name.is_empty());
    attempts.map(|name| format!("try: {} {name}\nexcept ImportError: pass\n", &found[1])).collect()
}

fn javascript(found: &regex::Captures, suspects: &BTreeSet<String>) -> String {
    let (from, default) =
        (&found[3], found.get(1).map(|name| format!("default as {}", name.as_str())));
    if default.as_deref() == Some("default as type") {
        return found[0].to_owned();
    }
    let named = found
        .get(2)
        .map_or("", |names| names.as_str())
        .split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty());
    let module = format!("agnt{}", found.get_match().start());
    let (mut kept, mut lines) = (Vec::new(), vec![format!("import * as {module} from {from};")]);
    for entry in default.as_deref().into_iter().chain(named) {
        let (name, alias) = entry.split_once(" as ").unwrap_or((entry, entry));
        match suspects.contains(name)
            || (name == "default" && words(&found[0]).iter().any(|word| suspects.contains(*word)))
        {
            true => lines.push(format!("const {alias} = {module}.{name};")),
            false => kept.push(entry),
        }
    }
    if !kept.is_empty() {
        lines.push(format!("import {{ {} }} from {from};", kept.join(", ")));
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn loosened(text: &str, language: Language) -> String {
        loosen(text, language, &["mul".to_owned()].into())
    }

    #[test]
    fn python_imports_each_name_on_its_own() {
        assert_eq!(
            loosened(
                "import os\nfrom calc import (\n    add,  # old\n    mul as m,\n)\nx = 1\n",
                Language::Python
            ),
            "import os\ntry: from calc import add\nexcept ImportError: pass\n\
             try: from calc import mul as m\nexcept ImportError: pass\n\nx = 1\n"
        );
    }

    #[test]
    fn javascript_takes_a_new_name_from_the_whole_module() {
        assert_eq!(
            loosened(
                "import { add, mul as m } from './calc.js';\nimport { it } from 'vitest'\n",
                Language::JavaScript
            ),
            "import * as agnt0 from './calc.js';\nconst m = agnt0.mul;\nimport { add } from './calc.js';\n\
             import { it } from 'vitest'\n"
        );
    }

    #[test]
    fn an_import_inside_a_string_is_data() {
        let text = "CODE = \"\"\"\nfrom calc import mul\n\"\"\"\n";
        assert_eq!(loosened(text, Language::Python), text);
    }
}
