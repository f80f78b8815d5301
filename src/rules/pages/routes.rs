//! The paths that an app's source suggests. Links alone reach few pages where buttons do the
//! navigating.

use crate::parse::code::paths::is_test_path;
use crate::parse::patterns::pattern;

/// The path of a file that is a page by its place, as in Next.js, SvelteKit, Nuxt and Astro.
pub fn of_file(file: &str) -> Option<String> {
    let by_folder =
        pattern!(r"^(?:src/)?(?:app|routes)/(?:(.*)/)?(?:page\.(?:[jt]sx?|mdx)|\+page\.svelte)$");
    let by_name = pattern!(
        r"^(?:src/|app/)?pages/([a-z0-9][a-z0-9/-]*?)(?:/index)?\.(?:[jt]sx|js|vue|astro)$"
    );
    let found = by_folder.captures(file).or_else(|| by_name.captures(file))?;
    let segments = found.get(1).map_or("", |route| route.as_str()).split('/');
    let segments: Vec<&str> =
        segments.filter(|name| !name.starts_with('(') && *name != "index").collect();
    Some(format!("/{}", segments.join("/"))).filter(|path| is_plain(path))
}

pub fn is_source(file: &str) -> bool {
    pattern!(r"\.(?:[cm]?[jt]sx?|vue|py|go|rb|php)$").is_match(file) && !is_test_path(file)
}

/// Whether it is worth reading for routes although it has not changed.
pub fn may_declare(file: &str) -> bool {
    is_source(file)
        && pattern!(r"(?i)rout|(?:^|/)(?:urls|app|main|server|views)\.\w+$|^(?:src/)?index\.")
            .is_match(file)
}

/// Those that answer a GET and have no parameter.
pub fn declared_in(text: &str) -> impl Iterator<Item = String> {
    let route = pattern!(
        r#"(?:\bpath\s*[:=]\s*\{?|\b(?:app|\w*[rR]outer|\w*bp|\w*blueprint|main|api|server|fastify)\.(?:get|route)\(|\bpath\()"#,
        r#"\s*["'`]([^"'`\n]*)["'`]"#,
    );
    let paths =
        route.captures_iter(text).map(|found| format!("/{}", found[1].trim_start_matches('/')));
    paths.filter(|path| is_plain(path))
}

fn is_plain(path: &str) -> bool {
    pattern!(r"^/[a-zA-Z0-9_/-]*$").is_match(path) && !path.contains("/_") && is_harmless(path)
}

/// Some addresses do something, or are only for another server to call.
pub fn is_harmless(path: &str) -> bool {
    !pattern!(r"(?i)log-?out|sign[-_]?out|delete|remove|destroy|reset|callback|webhook|oauth|stream|\b(?:sse|ws)\b")
        .is_match(path)
}

/// The same for `/posts/1` and `/posts/2`, of which one is enough.
pub fn shape(path: &str) -> String {
    let path = path.split('?').next().unwrap_or(path).trim_end_matches('/');
    pattern!(r"/[^/]*\d[^/]*").replace_all(path, "/0").into_owned()
}
