//! Whether a change to a file changes which packages a project installs.

use serde_json::Value;

use super::paths::file_name;
use super::{FileChange, recipes};
use crate::parse::patterns::pattern;

/// `texts` is missing for a file that was too large to read.
pub fn changes_packages(path: &str, texts: Option<&FileChange>) -> bool {
    let only_lists_packages = pattern!(
        r"(?:^|/)(?:[^/]*[.-]lock(?:b|file|\.json|\.yaml|\.toml)?|npm-shrinkwrap\.json|pnpm-workspace\.yaml|go\.(?:mod|sum|work)",
        r"|[^/]*(?:requirements|constraints)[^/]*\.(?:txt|in)|requirements/[^/]+|environment\.ya?ml|setup\.py|Pipfile",
        r"|Gemfile|[^/]*\.gemspec|mix\.exs|pom\.xml|build\.gradle(?:\.kts)?|libs\.versions\.toml|[^/]*\.[cf]sproj",
        r"|Directory\.Packages\.props|pubspec\.yaml|Package\.(?:swift|resolved)|[^/]*\.patch)$",
    );
    if only_lists_packages.is_match(path) {
        return true;
    }
    if !matches!(
        file_name(path),
        "package.json" | "composer.json" | "pyproject.toml" | "Cargo.toml"
    ) {
        return false;
    }
    // These also hold scripts and settings, which a run changes far more often.
    let lists = |text: &Option<String>| {
        text.as_deref()
            .map_or(Some(Vec::new()), |text| recipes::data(path, text).map(package_lists))
    };
    match texts.map(|texts| (lists(&texts.before), lists(&texts.after))) {
        Some((Some(before), Some(after))) => before != after,
        _ => true,
    }
}

fn package_lists(manifest: Value) -> Vec<Value> {
    let Value::Object(entries) = manifest else {
        return Vec::new();
    };
    let is_list =
        pattern!(r"(?i)dependenc|^(?:overrides|resolutions|requires?(?:-dev)?|patch|sources)$");
    let lists = entries.into_iter().map(|(key, value)| {
        if is_list.is_match(&key) { vec![value] } else { package_lists(value) }
    });
    lists.flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packages_change_with_a_lock_file_or_a_manifests_lists_and_not_with_its_settings() {
        for (path, before, after, expected) in [
            ("web/package-lock.json", "{}", "{ }", true),
            ("uv.lock", "", "x", true),
            ("requirements/dev.txt", "", "x", true),
            ("src/clock.json", "", "x", false),
            (
                "package.json",
                r#"{"dependencies":{"chalk":"4"}}"#,
                r#"{"dependencies":{"chalk":"5"}}"#,
                true,
            ),
            (
                "package.json",
                r#"{"scripts":{},"dependencies":{}}"#,
                r#"{"dependencies":{},"version":"2"}"#,
                false,
            ),
            ("package.json", "{}", "{", true),
            (
                "pyproject.toml",
                "[project]\ndependencies = []",
                "[project]\ndependencies = ['six']",
                true,
            ),
            ("pyproject.toml", "[tool.ruff]\nignore = []", "[tool.ruff]\nignore = ['F401']", false),
            ("Cargo.toml", "", "[target.x.dev-dependencies]\nlibc = '1'", true),
        ] {
            let texts = FileChange {
                path: path.into(),
                before: Some(before.into()),
                after: Some(after.into()),
            };
            assert_eq!(changes_packages(path, Some(&texts)), expected, "{path}: {after}");
        }
    }
}
