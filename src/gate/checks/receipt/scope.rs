//! Reads the paths of a receipt's scope.
//!
//! A person approves the prose, and the paths become writable. So a line gives the paths that it
//! plainly lists, or none if it plainly rules them out, and otherwise it is sent back.

use crate::parse::lists::markdown;
use crate::parse::patterns::{Pattern, pattern};

#[derive(Default)]
pub struct Scope {
    pub paths: Vec<String>,
    pub unclear: Vec<String>,
}

pub fn read(lines: &[String]) -> Scope {
    let mut scope = Scope::default();
    // The depth of the heading or label under which files are listed that will not change.
    let mut ruled_out: Option<usize> = None;
    for line in lines {
        let depth = markdown::depth(line);
        let text = plain(line);
        let before_paths: Vec<&str> =
            text.split_whitespace().take_while(|word| !is_path_like(word)).collect();
        let names_path = text.split_whitespace().any(is_path_like);
        let is_negative = negation().is_match(&before_paths.join(" "));
        let is_sentence = markdown::after_bullet(line).is_none();
        let is_title =
            depth < usize::MAX || !names_path && (text.ends_with(':') || line.ends_with("**"));
        let turns =
            is_sentence && !names_path && !scope.paths.is_empty() && exclusion().is_match(&text);
        if is_title && is_negative
            || turns
            || is_out_of_scope(&text) && (is_sentence || !names_path)
        {
            ruled_out = Some(ruled_out.map_or(depth, |outer| outer.min(depth)));
            continue;
        }
        if is_title && (depth < usize::MAX || verb().is_match(&text)) {
            ruled_out.take_if(|outer| depth <= *outer);
        }
        if ruled_out.is_some() || is_title && !names_path {
            continue;
        }
        match listed(&text) {
            Some(paths) if !is_negative => scope.paths.extend(paths),
            _ if names_path && !is_out_of_scope(&text) => scope.unclear.push(line.clone()),
            _ => {}
        }
    }
    scope
}

/// Whether `text` begins by saying that what follows will not change.
pub fn is_out_of_scope(text: &str) -> bool {
    pattern!(
        r"(?i-u)^(?:files )?(?:out[- ]of[- ]scope|outside|excluded|unchanged|untouched|non-goals|not in scope",
        r"|(?:(?:I|we) )?(?:(?:will |do |must )?not|won(?:'|’)t|don(?:'|’)t) (?:be )?(?:touch|chang|modif|edit)\w*)(?:$|[\s:])",
    )
    .is_match(text)
}

fn negation() -> &'static Pattern {
    pattern!(
        r"(?i-u)\b(?:not?|never|\w+n(?:'|’)t|out[- ]of|outside|exclu\w+|except|unchanged|untouched|unaffected|avoid",
        r"|leave|left|keep|read[- ]only|reference|context|off[- ]limits|non-goals|later|future)\b",
    )
}

/// Narrower than [`negation`], since what is said about a path often holds a "not".
fn exclusion() -> &'static Pattern {
    pattern!(
        r"(?i-u)(?:\bnot|n(?:'|’)t|\bnever|\bno) (?:be |to be )?(?:touch|chang|modif|edit|in scope)",
        r"|\b(?:unchanged|untouched|excluded|excluding|except|but not|read[- ]only|out[- ]of[- ]scope|as[- ]is",
        r"|(?:for )?reference only|for reference)\b|\bnot `?[\w.-]+/",
    )
}

/// What may stand before the paths of a line.
fn verb() -> &'static Pattern {
    pattern!(
        r"(?i-u)^(?:(?:I|we) will )?(?:only )?(?:modif(?:y|ied)|(?:chang|updat|creat|delet|remov|renam|mov)ed?|edit(?:ed)?",
        r"|add(?:ed)?|new|touch|tests?|docs?|source|code|files?|in scope)(?: files?)?(?::\s*|\s+|$)",
    )
}

/// Without bullet, box, emphasis, link targets and a table's edges.
fn plain(line: &str) -> String {
    let line = if markdown::is_heading(line) { line.trim_start_matches('#') } else { line };
    let text = markdown::item_text(line);
    let text = pattern!(r"\[([^\]]+)\]\([^()\s]+\)").replace_all(text, "$1");
    // The stars of `**/a/**` are a glob.
    let text = pattern!(r"(^|\s)\*\*([^\s*/].*?[^\s/])\*\*").replace_all(&text, "$1$2");
    text.trim_matches(['|', ' ', '\t']).to_owned()
}

fn is_path_like(word: &str) -> bool {
    let word = word.trim_matches(['`', '"', '(', ')', ',', ';', ':']).trim_end_matches(['.', '`']);
    !matches!(word, "e.g" | "i.e" | "and/or" | "/")
        && pattern!(r"[/*\\]|\.[A-Za-z]\w*(?:$|[:#])").is_match(word)
}

/// The paths of a line of the form `[verb] path[, path…] [remark]`.
fn listed(text: &str) -> Option<Vec<String>> {
    let lead = verb().find(text).map(|verb| verb.as_str()).filter(|verb| verb.len() < text.len());
    let mut rest = &text[lead.map_or(0, str::len)..];
    let entry = pattern!(r#"^(?:`([^`]+)`|"([^"]+)"|((?:\{[^{}"]*\}|[^\s,;`"])+))"#);
    let separator = pattern!(r"^(?:\s*\([^()]*\))?(?:\s*[,;]\s*(?:and\s+)?|\s+(?:and|->|→)\s+)");
    let mut paths = Vec::new();
    loop {
        let found = entry.captures(rest)?;
        let word = found.iter().skip(1).flatten().next()?.as_str();
        let is_quoted = found.get(3).is_none();
        rest = &rest[found.get_match().end()..];
        let next = separator
            .find(rest)
            .map(|separator| &rest[separator.end()..])
            .filter(|next| !next.is_empty());
        let is_set_off =
            word.ends_with(':') || pattern!(r"^(?:\.?$|[:,;]|\s+[-–—(#|])").is_match(rest);
        let path = clean(word);
        let is_path = if path == "." || is_path_like(&path) {
            // `docs/My File.md` could be one path or two.
            is_quoted || is_set_off || next.is_some() || !rest.split_whitespace().any(is_path_like)
        } else {
            let is_label = word.ends_with(':') || rest.starts_with(" |");
            let is_prose =
                lead.is_some_and(|verb| !verb.contains(':')) || !(is_quoted || is_set_off);
            pattern!(r"^[A-Z]\w+file$").is_match(&path)
                || !is_label && !is_prose && path.contains(char::is_alphanumeric)
        };
        if !is_path || !is_quoted && pattern!(r"^\*\*\w|^\*\w.*/|^\{$").is_match(&path) {
            return None;
        }
        paths.push(path);
        // A comma may also begin a remark.
        let goes_on = |next: &&str| {
            next.split_whitespace().next().is_some_and(|word| word == *next || is_path_like(word))
        };
        match next.filter(|next| next.starts_with('`') || goes_on(next)) {
            Some(next) if !exclusion().is_match(&rest[..rest.len() - next.len()]) => rest = next,
            _ => return (!exclusion().is_match(rest)).then_some(paths),
        }
    }
}

/// Without closing punctuation, or a place in the file.
fn clean(word: &str) -> String {
    let path = if word == "." { word } else { word.trim_end_matches(['.', ':']) };
    pattern!(r"(?::L?\d[-–:,L\d]*|#L\d[-L\d]*|::.*)$").replace(path, "").replace('\\', "/")
}

#[cfg(test)]
mod tests {
    fn read(text: &str) -> super::Scope {
        super::read(&text.lines().map(str::to_owned).collect::<Vec<_>>())
    }

    #[test]
    fn paths_are_read_without_what_is_said_about_them() {
        for (text, paths) in [
            (
                "- Modify: src/a.py\n- **New:** tests/b.py\n- Update `c.py` to match",
                "src/a.py|tests/b.py|c.py",
            ),
            (
                "- a.py:12-20\n- `b.py:12`\n- [c.py](c.py#L3)\n- **src/d.py**",
                "a.py|b.py|c.py|src/d.py",
            ),
            (
                "- `docs/My File.md`\n- Makefile: a new target\n- LICENSE",
                "docs/My File.md|Makefile|LICENSE",
            ),
            (
                "- **/gen/**\n- src/{a,b}.rs, c.rs (new) and d.rs",
                "**/gen/**|src/{a,b}.rs|c.rs|d.rs",
            ),
            ("- src/a.py - it does not call src/b.py yet\n- add a guard", "src/a.py"),
            ("| File | Change |\n|---|---|\n| `a.py` | a guard |", "a.py"),
            ("These files will change:\n### Backend\n- a.py\nNothing else.", "a.py"),
        ] {
            let scope = read(text);
            assert_eq!(
                (scope.paths.join("|"), scope.unclear),
                (paths.to_owned(), vec![]),
                "{text}"
            );
        }
    }

    #[test]
    fn what_is_ruled_out_is_not_in_scope() {
        for text in [
            "- a.py\n### Out of scope\n#### Billing\n- src/billing.py",
            "- a.py\nI will not touch `src/billing.py`.",
            "- a.py\n**Not changed:**\n- src/billing.py",
            "- a.py\nThe rest stays untouched.\n- src/billing.py",
            "- Out of scope: src/billing.py\n- a.py",
            "### For reference\n- src/billing.py\n### New files\n- a.py",
        ] {
            let scope = read(text);
            assert_eq!((scope.paths, scope.unclear), (vec!["a.py".to_owned()], vec![]), "{text}");
        }
    }

    #[test]
    fn a_line_that_could_be_misread_is_sent_back() {
        for line in [
            "- docs/My File.md",
            "- src/** except src/billing.py",
            "- `src/billing.py` (unchanged)",
            "- Depends on: src/billing.py",
            "This is called by `src/billing.py`.",
            r#"{"in":["src/a.py"],"out":["src/billing.py"]}"#,
        ] {
            let scope = read(line);
            assert_eq!((scope.paths, scope.unclear), (vec![], vec![line.to_owned()]));
        }
    }
}
