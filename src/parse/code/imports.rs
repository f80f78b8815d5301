//! Rewrites a test file's imports so that it loads on code that lacks some of what it imports.
//! Then only the tests that use a missing name fail, and not their neighbours with them.

use std::collections::BTreeSet;

use super::names::has_any_word;
use super::outline::Outline;
use super::paths::Language;
use super::source::Source;
use crate::parse::patterns::pattern;

/// `suspects` are the names that may be missing. Imports of others stay as they are.
pub fn loosen(text: &str, language: Language, suspects: &BTreeSet<String>) -> String {
    let statement = match language {
        Language::Python => pattern!(
            r"^((?:from[ \t]+[\w.]+[ \t]+)?import)[ \t]+(\([^()]*\)|(?:\\\n|[^\n;])+(?m:$))"
        ),
        Language::JavaScript => pattern!(
            r#"^import\s+(?:(\w+)\s*,?\s*)?(?:\{([^{}]*)\}\s*)?from\s*("[^"\n]*"|'[^'\n]*');?"#
        ),
        _ => return text.to_owned(),
    };
    let outline = Outline::new(Source::new(text, language));
    let mut loosened = text.to_owned();
    for start in outline.blocks.iter().rev().map(|block| block.span.start) {
        if let Some(found) = statement.captures(&outline.source.bare[start..])
            && has_any_word(&found[0], suspects)
            && !pattern!(r"__future__|^import\s+type\b").is_match(&found[0])
        {
            let loose = match language {
                Language::Python => python(&found),
                _ => javascript(&found, &format!("agnt{start}"), suspects),
            };
            loosened.replace_range(start..start + found[0].len(), &loose);
        }
    }
    loosened
}

fn python(found: &regex::Captures) -> String {
    let names = found[2]
        .split(',')
        .map(|name| name.trim_matches(|c: char| c.is_whitespace() || "()\\".contains(c)));
    let attempts = names.filter(|name| !name.is_empty());
    attempts.map(|name| format!("try: {} {name}\nexcept ImportError: pass\n", &found[1])).collect()
}

fn javascript(found: &regex::Captures, module: &str, suspects: &BTreeSet<String>) -> String {
    let from = &found[3];
    let default = found.get(1).map(|name| format!("default as {}", name.as_str()));
    let named = found
        .get(2)
        .map_or("", |names| names.as_str())
        .split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty());
    let (mut kept, mut lines) = (Vec::new(), vec![format!("import * as {module} from {from};")]);
    for entry in default.as_deref().into_iter().chain(named) {
        let (name, alias) = entry.split_once(" as ").unwrap_or((entry, entry));
        if suspects.contains(name) || name == "default" {
            lines.push(format!("const {alias} = {module}.{name};"));
        } else {
            kept.push(entry);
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
