//! Picks the lines of CI that would also do on a developer's machine.
//!
//! An uncertain line is passed over, since the ecosystem's usual command is there to fall back on.

use super::ci::CiLine;
use super::ecosystem::Ecosystem;
use super::packages::{Package, lies_in};
use super::{Choice, Finder, go, python};
use crate::parse::code::paths::join;
use crate::parse::patterns::pattern;

/// Commands with the file that has each, the best first.
pub fn tests(finder: &Finder, package: &Package) -> Vec<(String, Option<String>)> {
    let mut found = Vec::new();
    for (line, command) in fitting(finder, package).into_iter().take(2) {
        let spellings = match package.ecosystem {
            Ecosystem::Python => python::spellings(package, &command, &line.job),
            _ => vec![command],
        };
        found.extend(spellings.into_iter().map(|command| (command, Some(line.file.clone()))));
    }
    found
}

fn runs_all(finder: &Finder, package: &Package, command: &str) -> bool {
    let reach = finder.reach(command, &package.dir);
    !is_partial(command, package, finder)
        && reach.runs_tests(package.ecosystem)
        && !reach.leaves_to_chance()
}

/// Scripts such as `test:server` and `test:client` share the tests between them, in the CI file
/// that has `chosen`.
pub fn further_suites(finder: &Finder, package: &Package, chosen: &str) -> Vec<Choice> {
    if package.ecosystem != Ecosystem::JavaScript {
        return Vec::new();
    }
    let (own, others): (Vec<_>, Vec<_>) =
        fitting(finder, package).into_iter().partition(|(_, command)| command == chosen);
    let reach = finder.reach(chosen, &package.dir);
    let mut suites: Vec<Choice> = Vec::new();
    for (line, command) in
        others.iter().filter(|(line, _)| own.first().is_some_and(|(own, _)| own.file == line.file))
    {
        let other = finder.reach(command, &package.dir);
        let is_known = reach.has_line(command)
            || other.only_leads_to(&reach)
            || suites.iter().any(|suite| suite.command == *command);
        let needs_a_service = line.job.contains("\"services\":");
        if other.has_followed() && !is_known && !needs_a_service && !other.only_drives_a_browser() {
            suites.push(other.choice(Some(line.file.clone())));
        }
    }
    suites
}

/// The lines that run all the tests, each with its command, the best first.
fn fitting<'a>(finder: &Finder<'a>, package: &Package) -> Vec<(&'a CiLine, String)> {
    let lines =
        finder.ci.iter().filter(|line| line.dir == package.dir && !needs_a_special_setup(line));
    let mut found: Vec<(&CiLine, String)> =
        lines.filter_map(|line| Some((line, cleaned(&line.text)?))).collect();
    found.retain(|(_, command)| runs_all(finder, package, command));
    found.sort_by_key(|(line, _)| is_side_job(line));
    found
}

/// `pnpm --filter web test` is `pnpm test` in that package's folder.
pub fn in_its_package(line: CiLine, all: &[Package]) -> CiLine {
    let narrowed = pattern!(
        r"^((?:npm|pnpm|yarn|bun)(?: run)?(?: [\w:-]+)??) (?:-F|-w|-C|--filter|--workspace|--dir|--prefix|--cwd|workspace)[ =]",
        r#"["']?([\w@./-]+)["']?( .*|$)"#,
    );
    let Some(found) = narrowed.captures(&line.text) else {
        return line;
    };
    let is_meant = |package: &&Package| {
        package.ecosystem == Ecosystem::JavaScript
            && (join(&line.dir, &found[2]).as_ref() == Some(&package.dir)
                || package.package_json()["name"] == found[2])
    };
    match all.iter().find(is_meant) {
        Some(package) => CiLine {
            dir: package.dir.clone(),
            text: format!("{}{}", &found[1], &found[3]),
            ..line.clone()
        },
        None => line,
    }
}

pub fn needs_a_special_setup(line: &CiLine) -> bool {
    pattern!(r#"toolchain(@|":")nightly|setup-android|android-emulator"#).is_match(&line.job)
        || line.text.contains(" +nightly")
        || pattern!(r"==\s*'nightly'").is_match(&line.labels)
}

pub fn is_side_job(line: &CiLine) -> bool {
    pattern!(
        r"(?i)release|publish|deploy|nightly|scheduled|\bdocs?\b|bench|e2e|integration[-_ ]test|codeql|sonar|fuzz|cover|windows|msrv",
        r"|minim|downstream|canary|smoke|wasm|sanitiz|\bcross\b",
    )
    .is_match(&line.labels)
}

/// Without what only serves CI: reports, values from a matrix, and the reuse of an earlier step's
/// build.
pub fn cleaned(text: &str) -> Option<String> {
    let is_unfit = pattern!(
        r"\$\(|[`;\\]|\|\||^(sudo|echo|if|for|while|export|git|rm|cp|mv|mkdir|cat|sed|curl|wget|which)\b|--version|::group::",
        r#"|(^| )(install|add|require|update|sync)\b|^\w+=\S*$|=('[^']*|"[^"]*) \| "#,
    );
    let text = text.split(" #").next()?;
    if is_unfit.is_match(text) {
        return None;
    }
    let report = pattern!(
        r"^(--cov(-report|-config|-fail-under)?|--coverage-(clover|xml|html|cobertura)|-cover(profile|mode|pkg)",
        r"|--(junit-?xml|junitfile|jsonfile|log-junit|logger|collect|results-directory|reporters?|outputFile\S*|out))(=|$)",
    );
    let switch = pattern!(
        r"^(--cov.*|-cover|--no-(build|restore|daemon)|--scan|--refresh-dependencies|--debug|--info|-X|--stacktrace|-q|--quiet|clean|[-/]p:Co[lv].*|--collect:.*)$"
    );
    let words = pattern!(r#"(?:"[^"]*"|'[^']*'|\S)+"#).find_iter(text).map(|word| word.as_str());
    let mut words = words.take_while(|word| !pattern!(r"^\d?[|>]").is_match(word)).peekable();
    let mut kept: Vec<&str> = Vec::new();
    while let Some(word) = words.next() {
        let has_value = word.starts_with('-') && word != "--" && !word.contains('=');
        if report.is_match(word) {
            words.next_if(|value| has_value && !value.starts_with('-'));
        } else if word.contains('$') {
            // The program, or the task that it is given, is not known.
            let is_before_program = kept.iter().all(|word| word.contains('='));
            if is_before_program && !word.contains('=') {
                return None;
            }
        } else if !switch.is_match(word)
            && words.next_if(|value| has_value && is_filled_in(value)).is_none()
        {
            kept.push(word);
        }
    }
    Some(kept.join(" ").trim_end_matches(" --").to_owned()).filter(|command| !command.is_empty())
}

fn is_filled_in(word: &str) -> bool {
    word.contains('$') && !word.starts_with('-')
}

/// Whether it runs only some of the tests, or runs them in some special way.
fn is_partial(command: &str, package: &Package, finder: &Finder) -> bool {
    let selects = pattern!(
        r" (--(filter|shard|project|testsuite|grep|tests|only|group|splits|scope|since|projects|activate-profiles|workspace=\S+)|-[kF]|-(run|pl|tags))([ =]|$)",
        r"|(?i)\b(e2e|integration|smoke|bench\w*|fuzz|miri|affected|acceptance|system|browser|watch|docs?|types?|typing|wasm)\b",
        r"|-Dtest=|[sS]kip\.?[tT]ests?|test\.skip|-x (test|check)\b|\b(cov|cover|coverage|coveralls)($|[^ \w]| [^r])|\bGO(OS|ARCH)=",
    );
    // `uv run --group` picks dependencies, and no tests.
    let own_part = command.rsplit_once("pytest").map_or(command, |(_, arguments)| arguments);
    let has = |text: &str| command.contains(text);
    selects.is_match(own_part)
        || leaves_tests_out(own_part, package, finder)
        || match package.ecosystem {
            Ecosystem::Rust if has("cargo ") => {
                let narrows = pattern!(
                    r" (-p|-Z\S*|\+\S+|--(package|no-run|doc|lib|bins?|examples?|benches|test|target|release|ignored",
                    r"|no-default-features|manifest-path|profile))([ =]|$)| test [^-]",
                );
                let manifest = package.data("Cargo.toml");
                let leaves_members = package.has_inner_tests
                    && !manifest["workspace"].is_null()
                    && !manifest["package"].is_null();
                narrows.is_match(command)
                    || leaves_members && !pattern!(r" --(workspace|all)( |$)").is_match(command)
            }
            Ecosystem::Go if has("go test") || has("gotestsum") => {
                !has(" ./...") && !go::names_module(command, package)
            }
            Ecosystem::Jvm => pattern!(r" :?\w[\w-]*:\w| -P[a-z-]+( |$)| -P ").is_match(command),
            Ecosystem::Dotnet => {
                pattern!(r"\.[cf]sproj| test [^-]\S*/|-f |--framework").is_match(command)
            }
            Ecosystem::Ruby => pattern!(r"\btest:|\.rb\b").is_match(command),
            Ecosystem::Python => pattern!(r"\.py( |$)").is_match(own_part) && !has("manage.py"),
            _ => false,
        }
}

/// Whether it names folders of tests, and the package has tests outside them.
fn leaves_tests_out(command: &str, package: &Package, finder: &Finder) -> bool {
    let named: Vec<String> =
        command.split_whitespace().filter_map(|word| join(&package.dir, word)).collect();
    let is_direct =
        !pattern!(r"^(npm|pnpm|yarn|bun|make|just|task|mise|composer)\b").is_match(command);
    if !is_direct || !matches!(package.ecosystem, Ecosystem::Python | Ecosystem::JavaScript) {
        return false;
    }
    let mut tests = package.test_files(finder.all);
    let is_named = |path: &str| named.iter().any(|folder| lies_in(path, folder));
    let has_folder = finder.project.files().iter().any(|path| is_named(path));
    has_folder && tests.any(|path| !is_named(path))
}
