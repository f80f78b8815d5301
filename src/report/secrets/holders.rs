//! Finds a secret by what holds it: a variable, or a file such as `.env`.

use super::forms::is_random;
use crate::parse::code::paths::file_name;

/// What people put where a development set-up needs no real secret. Masking these would only garble
/// the text.
const PLACEHOLDERS: [&str; 14] = [
    "password",
    "secret",
    "postgres",
    "changeme",
    "example",
    "default",
    "development",
    "production",
    "testing",
    "localhost",
    "enabled",
    "disabled",
    "required",
    "optional",
];

/// Whether a variable of the environment holds one.
pub fn is_in_variable(name: &str, value: &str) -> bool {
    let is_named = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "_KEY", "APIKEY"]
        .iter()
        .any(|word| name.ends_with(word));
    is_named && !value.starts_with(['/', '~']) && (is_random(value) || value.len() >= 12)
}

/// Whether a file is there to hold them.
pub fn is_in_file(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    let endings =
        [".pem", ".key", ".p12", ".pfx", ".netrc", ".pgpass", ".htpasswd", ".git-credentials"];
    is_in_settings(path)
        || endings.iter().any(|ending| name.ends_with(ending))
        || ["id_rsa", "id_ecdsa", "id_ed25519"].contains(&name.as_str())
}

/// Whether a file holds them as names with values.
pub fn is_in_settings(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    if ["example", "sample", "template"].iter().any(|word| name.contains(word)) {
        return false;
    }
    let (stem, format) = name.split_once('.').unwrap_or((&name, ""));
    [".env.", ".env-", ".env_", ".envrc", ".dev.vars"].iter().any(|start| name.starts_with(start))
        || [".env", ".env.local", ".flaskenv", ".npmrc", ".pypirc", ".tfvars"]
            .iter()
            .any(|ending| name.ends_with(ending))
        || (matches!(stem, "secrets" | "credentials")
            && matches!(format, "json" | "toml" | "yaml" | "yml"))
}

/// The values in such a file, apart from plain settings such as a port or a mode. A tool call may
/// pay for this, so it compiles no expression.
pub fn in_settings(text: &str) -> Vec<&str> {
    let mut secrets = Vec::new();
    for line in text.lines() {
        let Some((name, value)) = line.split_once(['=', ':']) else {
            continue;
        };
        let value = unquoted(value.trim());
        match password_in_address(value) {
            Some(password) => secrets.push(password),
            None if is_secret_setting(&name.to_uppercase(), value) => secrets.push(value),
            None => {}
        }
    }
    secrets.retain(|secret| !secret.starts_with('$') && !PLACEHOLDERS.contains(secret));
    secrets
}

fn unquoted(value: &str) -> &str {
    for quote in ['"', '\'', '`'] {
        if let Some(inside) = value.strip_prefix(quote) {
            return inside.split_once(quote).map_or(inside, |(inside, _)| inside);
        }
    }
    value.split_once(" #").map_or(value, |(value, _)| value).trim_end()
}

fn password_in_address(value: &str) -> Option<&str> {
    let (account, _) = value.split_once("://")?.1.rsplit_once('@')?;
    Some(account.split_once(':').map_or(account, |(_, password)| password))
}

fn is_secret_setting(name: &str, value: &str) -> bool {
    if value.starts_with("./") || value.starts_with("~/") {
        return false;
    }
    // A web hook's address is its own password.
    if value.contains("://") || value.starts_with('/') {
        return value
            .split(['/', '?', '&', '='])
            .any(|part| part.len() >= 16 && !part.contains('.') && is_random(part));
    }
    // A plain word is more likely a setting, as in `SORT_KEY=status` or `TOKEN_TYPE=bearer`.
    if value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
        let name = name.trim_end_matches([' ', '"', '\'']);
        let endings = [
            "PASS",
            "PASSWORD",
            "PASSWD",
            "PWD",
            "SECRET",
            "TOKEN",
            "API_KEY",
            "SECRET_KEY",
            "ACCESS_KEY",
        ];
        return endings.iter().any(|ending| name.ends_with(ending));
    }
    let words = ["KEY", "TOKEN", "SECRET", "PASS", "PWD", "CREDENTIAL", "SALT"];
    words.iter().any(|word| name.contains(word))
        || is_random(value)
        || (value.len() >= 16 && !value.contains([' ', '/', '.', ',']))
}
