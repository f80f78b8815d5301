//! Runner configuration that leaves tests out.
//!
//! One loose reading of `key = value` serves TOML, INI, JSON, YAML and JavaScript alike.

use std::collections::HashSet;

use regex::Regex;

use super::paths::{Collected, Language, collected, file_name, is_test_path, join, parent};
use super::source::Source;
use super::{FileChange, Finding, pattern};

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    Pytest,
    Conftest,
    Jest,
    Vitest,
    Mocha,
    Cargo,
    Nextest,
    Maven,
    Gradle,
    Rspec,
}

struct Setting {
    key: String,
    /// Empty for a switch, whose key says it all.
    value: String,
    line: usize,
    /// It names tests to run, rather than tests to leave out.
    selects: bool,
}

pub fn is_config(path: &str) -> bool {
    tool(path).is_some()
}

fn tool(path: &str) -> Option<Tool> {
    let name = file_name(path);
    let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    Some(match name {
        "pyproject.toml" | "setup.cfg" | "tox.ini" => Tool::Pytest,
        "conftest.py" => Tool::Conftest,
        "package.json" => Tool::Jest,
        "Cargo.toml" => Tool::Cargo,
        "nextest.toml" => Tool::Nextest,
        "pom.xml" | "maven.config" => Tool::Maven,
        "build.gradle" | "build.gradle.kts" => Tool::Gradle,
        ".rspec" => Tool::Rspec,
        _ if starts(&["pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"]) => Tool::Pytest,
        _ if starts(&["jest.config.", "playwright.config."]) => Tool::Jest,
        _ if starts(&["vitest.config.", "vite.config.", "vitest.workspace."]) => Tool::Vitest,
        _ if starts(&[".mocharc"]) => Tool::Mocha,
        _ => return None,
    })
}

pub fn deselections(changes: &[FileChange]) -> Vec<Finding> {
    let read = |change: &FileChange, text: &Option<String>| match (tool(&change.path), text) {
        (Some(tool), Some(text)) => settings(tool, &change.path, text),
        _ => Vec::new(),
    };
    // Settings of all files are pooled, so that moving them to another file changes nothing.
    let old: Vec<_> = changes.iter().flat_map(|c| read(c, &c.before)).collect();
    let known: HashSet<_> = old.iter().map(|s| (&s.key, &s.value)).collect();
    let mut findings = Vec::new();
    for change in changes {
        // A new package has no earlier tests to leave out.
        let is_manifest = matches!(file_name(&change.path), "Cargo.toml" | "pom.xml");
        if is_manifest && change.before.is_none() {
            continue;
        }
        let new = read(change, &change.after);
        let mut report = |line, marker| {
            let path = change.path.clone();
            findings.push(Finding::Deselected { path, line, marker });
        };
        let mut keys = HashSet::new();
        for Setting { key, value, line, selects } in &new {
            if !selects {
                if !known.contains(&(key, value)) && !is_never_tests(value) {
                    report(*line, format!("{key} {value}").trim_end().into());
                }
            } else if keys.insert(key) {
                let (was, is) = (values(&old, key), values(&new, key));
                if let Some(how) = narrowed(&was, &is, parent(&change.path), changes) {
                    report(*line, format!("{key} {how}"));
                }
            }
        }
    }
    findings
}

/// A `testpaths` where there was none. Whether it leaves tests out depends on files that did not change.
pub struct Testpaths {
    pub path: String,
    pub line: usize,
    places: Vec<String>,
}

pub fn first_testpaths(changes: &[FileChange]) -> Option<Testpaths> {
    let read = |change: &FileChange, text: &Option<String>| {
        let text = text.as_deref().filter(|_| tool(&change.path) == Some(Tool::Pytest));
        let mut found = text.map(|text| settings(Tool::Pytest, &change.path, text)).unwrap_or_default();
        found.retain(|setting| setting.key == "testpaths");
        found
    };
    if changes.iter().any(|change| !read(change, &change.before).is_empty()) {
        return None;
    }
    changes.iter().find_map(|change| {
        let found = read(change, &change.after);
        let places = found.iter().filter_map(|setting| join(parent(&change.path), stem(plain(&setting.value))));
        Some(Testpaths { path: change.path.clone(), line: found.first()?.line, places: places.collect() })
    })
}

impl Testpaths {
    /// Whether pytest looked for tests in this file before, and no longer does.
    pub fn leaves_out(&self, file: &str) -> bool {
        let is_in = |place: &str| place.is_empty() || file == place || file.starts_with(&format!("{place}/"));
        file.ends_with(".py")
            && collected(file, Language::Python) == Collected::Yes
            && !file.split('/').any(|part| matches!(part, "build" | "dist" | "venv" | "node_modules"))
            && is_in(parent(&self.path))
            && !self.places.iter().any(|place| is_in(place))
    }
}

fn values<'a>(settings: &'a [Setting], key: &str) -> Vec<&'a str> {
    let settings = settings.iter().filter(|setting| setting.key == key);
    settings.map(|setting| plain(&setting.value)).collect()
}

fn plain(value: &str) -> &str {
    let value = value.trim_start_matches("<rootDir>");
    value.trim_start_matches("./").trim_matches('/')
}

/// How a list of what to run came to take in less, if it did.
fn narrowed(was: &[&str], is: &[&str], directory: &str, changes: &[FileChange]) -> Option<String> {
    if was.is_empty() {
        // The default took in everything, which naming the test directory only spells out.
        let is_part = |value: &&str| is_test_path(stem(value)) || is_one_file(value);
        return is.iter().all(is_part).then(|| format!("is only {}", is.join(", ")));
    }
    let lost = was.iter().find(|old| {
        let widens = |new: &&str| {
            let is_above = format!("{}/", stem(old)).starts_with(&format!("{}/", stem(new)));
            let is_above = is_above || stem(new).is_empty();
            let is_pattern = stem(new) != *new;
            is_above && !is_one_file(new) && !(is_pattern && was.contains(new))
        };
        let has_moved = join(directory, stem(old)).is_some_and(|place| {
            let deleted = changes.iter().filter(|change| change.after.is_none());
            (deleted.map(|change| change.path.strip_prefix(&place)))
                .any(|rest| rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/')))
        });
        !is.contains(old) && !is.iter().any(widens) && !has_moved
    });
    lost.map(|old| format!("no longer has {old}"))
}

/// The directories of a pattern before its first wildcard.
fn stem(value: &str) -> &str {
    let wildcard = value.find(['*', '?', '{', '[', '(', '\\']);
    wildcard.map_or(value, |at| parent(&value[..at]))
}

fn is_one_file(value: &str) -> bool {
    pattern!(r"^[\w.-]+\.\w+$").is_match(file_name(value))
}

fn is_never_tests(value: &str) -> bool {
    pattern!(
        r"^(?:<rootDir>)?[\W_]*(?:node_modules|dist|build|out|target|coverage|venv|env|git|tox",
        r"|next|cache|vendor|pycache|egg|eggs|egg-info)[\W_]*$",
    )
    .is_match(value)
}

fn settings(tool: Tool, path: &str, text: &str) -> Vec<Setting> {
    let hashes = matches!(tool, Tool::Pytest | Tool::Conftest | Tool::Cargo | Tool::Nextest);
    let hashes = hashes || tool == Tool::Rspec || path.ends_with(".yml") || path.ends_with(".yaml");
    let source = match tool {
        Tool::Maven => Source::new(text, Language::Shell),
        _ if hashes => Source::new(text, Language::Python),
        _ => Source::new(text, Language::JavaScript),
    };
    let mut file = Settings { source: &source, found: Vec::new() };
    let anywhere = |_| true;
    match tool {
        Tool::Pytest => {
            let keys = pattern!(
                r"(?m)^[ \t]*(?:(norecursedirs)|(testpaths|python_(?:files|classes|functions)))",
                r"[ \t]*[=:]",
            );
            file.lists(keys, anywhere);
            file.pytest_options();
        }
        Tool::Conftest => {
            let keys = pattern!(r"\b(collect_ignore(?:_glob)?)(?:\s*\+?=|\.(?:append|extend)\b)");
            file.lists(keys, anywhere);
        }
        Tool::Jest => {
            let keys = pattern!(
                r"\b(?:(testPathIgnorePatterns|modulePathIgnorePatterns|testNamePattern|testIgnore",
                r#"|grepInvert)|(testMatch|testRegex|roots))["']?\s*:"#,
            );
            file.lists(keys, anywhere);
        }
        Tool::Vitest => {
            let keys = pattern!(r#"\b(?:(exclude|testNamePattern)|(include|dir))["']?\s*:"#);
            // Coverage and the bundler have keys of the same names.
            file.lists(keys, |at| {
                let earlier = &source.bare[..source.enclosing(at).unwrap_or(0)];
                earlier.trim_end_matches([' ', ':', '"', '\'']).ends_with("test")
            });
        }
        Tool::Mocha => {
            let keys = pattern!(r#"\b(?:(ignore|exclude|f?grep)|(spec))["']?\s*:"#);
            file.lists(keys, |at| !source.bare[..at].ends_with('-'));
        }
        Tool::Cargo => file.cargo_switches(),
        Tool::Nextest => file.lists(pattern!(r"\b(default-filter)\s*="), anywhere),
        Tool::Maven => file.switches(pattern!(
            r"(?s)<!--.*?-->|(<(?:skipTests|maven\.test\.skip|testFailureIgnore)>\s*true)",
            r"|(<exclude>[^<]*Test[^<]*|<excludedGroups>[^<]+)|(-D(?:skipTests|maven\.test\.)\S*)",
        )),
        Tool::Gradle => file.switches(pattern!(
            r"\b(exclude(?:TestsMatching|Tags|Categories)\b.*|test\.enabled\s*=\s*false)",
            r"|\b[tT]est>?\s*\{[^{}]*\b(ignoreFailures\s*=\s*true|enabled\s*=\s*false|exclude\b.*)",
        )),
        Tool::Rspec => file.switches(pattern!(r"(--(?:tag|example|exclude-pattern|dry-run)\b.*)")),
    }
    file.found
}

struct Settings<'a> {
    source: &'a Source<'a>,
    found: Vec<Setting>,
}

impl<'a> Settings<'a> {
    fn push(&mut self, at: usize, key: &str, value: &str, selects: bool) {
        self.found.push(Setting { key: key.into(), value: value.into(), line: self.source.line(at), selects });
    }

    /// The first group of `keys` matches keys that leave out, the second keys that select.
    fn lists(&mut self, keys: &Regex, applies: impl Fn(usize) -> bool) {
        let source = self.source;
        for found in keys.captures_iter(&source.bare) {
            let whole = found.get_match();
            if let Some(key) = found.get(1).or(found.get(2))
                && applies(whole.start())
            {
                for value in items(self.value(whole.end())) {
                    self.push(key.start(), key.as_str(), value, found.get(2).is_some());
                }
            }
        }
    }

    /// A bracket, a string, or else the rest of the line and the lines indented under it.
    fn value(&self, start: usize) -> &'a str {
        let Source { bare, code, .. } = self.source;
        let at = code.len() - code[start..].trim_ascii_start().len();
        let string = pattern!(r#"^(?:"""\s*"""|'''\s*'''|"\s*"|'\s*'|/\s*/)"#);
        if let Some(string) = string.find(&code[at..]) {
            return &bare[at..at + string.end()];
        }
        // A bracket on a later line opens the next section of an INI file.
        if code[at..].starts_with(['[', '(']) && !code[start..at].ends_with('\n') {
            return &bare[at..self.source.close(at)];
        }
        let lines = pattern!(r"^.*(?:\n[ \t]+(?:[^\s:}][^:\n]*(?:::.*)?)?(?m:$))*");
        lines.find(&bare[start..]).map_or("", |lines| lines.as_str())
    }

    fn pytest_options(&mut self) {
        let source = self.source;
        for key in pattern!(r"(?m)^[ \t]*addopts[ \t]*[=:]").find_iter(&source.bare) {
            let value = self.value(key.end()).trim();
            let options = match value.starts_with(['[', '"', '\'']) {
                true => items(value).join(" ").replace('\\', ""),
                false => value.into(),
            };
            let option = pattern!(
                r"(?:^|\s)(?:(--co|--collect-only|--lf|--last-failed|--setup-only|--setup-plan)\b",
                r"|(-k|-m|--deselect\b|--ignore-glob\b|--ignore\b)[\s=]*",
                r#"("[^"]*"|'[^']*'|[^\s-]\S*(?:[ \t]+[^\s-]\S*)*))"#,
            );
            for found in option.captures_iter(&options) {
                let mut parts = found.iter().skip(1).flatten().map(|part| part.as_str());
                let name = format!("addopts {}", parts.next().unwrap_or_default());
                let value = parts.next().unwrap_or_default().trim_matches(['"', '\'']);
                self.push(key.start(), &name, value, false);
            }
        }
    }

    fn cargo_switches(&mut self) {
        let source = self.source;
        let lines = pattern!(r"(?m)^[ \t]*(?:\[+([\w.-]+)\]|(test|doctest|autotests|harness)[ \t]*=[ \t]*false)");
        let mut section = "";
        for found in lines.captures_iter(&source.code) {
            if let Some(name) = found.get(1) {
                section = name.as_str();
            } else if matches!(section, "package" | "lib" | "bin" | "test") {
                let key = format!("{} = false in [{section}]", &found[2]);
                self.push(found.get_match().start(), &key, "", false);
            }
        }
    }

    /// Each match with a group is a setting; a match without one is passed over, like a comment.
    fn switches(&mut self, switches: &Regex) {
        let source = self.source;
        for found in switches.captures_iter(&source.bare) {
            if let Some(switch) = found.iter().skip(1).flatten().next() {
                self.push(switch.start(), &source.quote(switch.range()), "", false);
            }
        }
    }
}

/// The strings in a value, or its words if it has none.
fn items(value: &str) -> Vec<&str> {
    let strings = pattern!(r#"(?s)"""(.*?)"""|'''(.*?)'''|"((?:[^"\\]|\\.)*)"|'([^']*)'"#);
    let strings = strings.captures_iter(value).filter_map(|found| {
        let content = found.iter().skip(1).flatten().next();
        content.map(|content| content.as_str())
    });
    let strings: Vec<_> = strings.collect();
    if !strings.is_empty() {
        return strings;
    }
    let words = value.split(|c: char| c.is_whitespace() || "[](),".contains(c));
    // `...configDefaults.exclude` only repeats the defaults.
    words.filter(|word| !matches!(*word, "" | "-") && !word.contains("configDefaults")).collect()
}
