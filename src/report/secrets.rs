//! Keeps keys and passwords out of what is shown or shared.

use std::ops::Range;

use regex::Regex;
use serde_json::Value;

use crate::code::paths::file_name;
use crate::patterns::pattern;

pub const MASK: &str = "[masked]";

struct Rule {
    /// In lower case. Most text has none of these, and so compiles no expression.
    signs: &'static [&'static str],
    /// The first of its groups that took part is the secret.
    pattern: fn() -> &'static Regex,
    /// Whether the place alone proves it, however plain the word is.
    is_certain: bool,
}

const RULES: [Rule; 9] = [
    Rule {
        signs: &[
            "ghp_",
            "gho_",
            "ghu_",
            "ghs_",
            "ghr_",
            "github_pat_",
            "glpat-",
            "sk-",
            "k_live_",
            "k_test_",
            "xox",
            "akia",
            "asia",
            "aiza",
            "npm_",
            "pypi-",
            "hf_",
            "eyj",
            "whsec_",
            "hooks.slack.com",
            "/api/webhooks/",
        ],
        pattern: || {
            pattern!(
                r"(?-u)\b(gh[pousr]_\w{12,}|github_pat_\w{12,}|glpat-[\w-]{12,}|sk-[\w-]*[0-9A-Z][\w-]{11,}|sk-(?:ant|proj|live)-[\w-]{8,}",
                r"|[sr]k_(?:live|test)_\w{8,}|whsec_\w{12,}|xox[abeprs]-[\w-]{10,}|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{20,}",
                r"|npm_[0-9A-Za-z]{30,}|pypi-[\w-]{40,}|hf_[0-9A-Za-z]{30,}|eyJ[\w-]{8,}\.eyJ[\w.-]{8,})",
                r"|(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]{12,})",
            )
        },
        is_certain: true,
    },
    Rule {
        signs: &["private key"],
        pattern: || {
            pattern!(
                r#"PRIVATE KEY-----(?:\\n|[\s"'#*/>+-]|[\w-]+: \S+)+([0-9A-Za-z+/]{16,}=*(?:(?:\\n|[\s"'#*>+]|\n-)+[0-9A-Za-z+/=]+)*)"#
            )
        },
        is_certain: true,
    },
    Rule {
        signs: &["://"],
        pattern: || pattern!(r#"://[^\s/:@"']*:([^\s/"']+)@|https?://([0-9A-Za-z_-]{20,})@"#),
        is_certain: true,
    },
    Rule {
        signs: &["authorization", "cookie:"],
        pattern: || {
            pattern!(
                r#"(?i-u:authorization)\\?["']?: *\\?["']?(?i-u:bearer|basic|token|apikey) ([^\s"'`\\]+)"#,
                r#"|\b[Cc]ookie: [A-Za-z_-]+=([^\s"'`\\]+)"#,
            )
        },
        is_certain: true,
    },
    Rule {
        signs: &["token", "passw", "secret", "key"],
        pattern: || {
            pattern!(
                r#"--(?:[a-z]+-)*(?:token|password|passwd|secret|(?:api|access|secret|private)-?key)[ =]"#,
                r#"(?:\\?"([^"\\\n]+)|'([^'\n]+)|([^\s"'`\\,;)-][^\s"'`\\,;)]*))"#,
                r#"|\b[A-Z0-9_]*(?:TOKEN|PASSWORD|PASSWD|SECRET|(?:API|ACCESS|SECRET|PRIVATE)_?KEY)=\\?["']?([^\s"'`\\,;()\[]+[(\[]?)"#,
                r#"|(?i-u:\bx-[a-z-]*(?:key|token|secret)): ([^\s"'`\\]+)|(?i-u:passw(?:or)?d): ([a-z]{16,})"#,
                r#"|\b[A-Z0-9_]*(?:SECRET(?:_KEY)?|API_KEY|_TOKEN) *[:=] *["']([^\s"']{12,})"#,
                r#"|[?&](?:[a-z]+_)*(?:token|password|secret|api_?key)=([^\s"'`\\&]+)"#,
                r#"|(?i-u:passw(?:or)?d)\\?["']? *[:=] *\\?["']([^\s"'\\]{4,})"#,
            )
        },
        is_certain: true,
    },
    Rule {
        signs: &["curl", "mysql", "sshpass"],
        pattern: || {
            pattern!(
                r#"\bcurl\b[^\n|;]* (?:-u|--user)[ =]?["']?[^\s:"']*:([^\s"'`\\]+)"#,
                r#"|\b(?:mysql[a-z]*\b[^\n|;]* -p|sshpass -p ?)["']?([^\s"'`\\]+)"#,
            )
        },
        is_certain: true,
    },
    Rule { signs: &["bearer"], pattern: || pattern!(r"(?i-u:bearer) ([0-9A-Za-z._~+/=-]+)"), is_certain: false },
    Rule {
        signs: &["token", "secret", "key", "credential", "authorization"],
        pattern: || {
            pattern!(
                r#"(?i-u:token|secret|key|credentials?|authorization)s?\\?["'`*]*(?: *[:=] *| (?:is:? )?)\\?["'`]?"#,
                r"([0-9A-Za-z_+/=.-]{8,}[(\[]?)",
            )
        },
        is_certain: false,
    },
    Rule {
        signs: &["passw"],
        pattern: || {
            pattern!(
                r#"(?i-u:passw(?:or)?d)\**(?: *[:=] *| (?:is:? )?)["'`]?([^\s"'`\\()\[,;]*[0-9][^\s"'`\\()\[,;]*[(\[]?)"#
            )
        },
        is_certain: true,
    },
];

/// `known` are secrets by where they came from, and are masked wherever they stand.
pub fn mask(text: &str, known: &[String]) -> String {
    let lower = text.to_ascii_lowercase();
    let mut places = find(text, &lower);
    let known = known.iter().flat_map(|secret| text.match_indices(secret.as_str()));
    places.extend(known.map(|(start, secret)| start..start + secret.len()));
    places.sort_by_key(|place| place.start);
    let (mut masked, mut done) = (String::new(), 0);
    for place in places {
        if place.start >= done {
            masked += &text[done..place.start];
            masked += MASK;
        }
        done = done.max(place.end);
    }
    masked + &text[done..]
}

/// The secrets in `text` that are unmistakable wherever else they stand, as when an agent repeats a key.
pub fn learn(text: &str) -> Vec<String> {
    let found = find(text, &text.to_ascii_lowercase()).into_iter().map(|place| &text[place]);
    found.filter(|secret| is_random(secret)).map(str::to_owned).collect()
}

pub fn mask_strings(value: &mut Value, known: &[String]) {
    match value {
        Value::String(text) => *text = mask(text, known),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_strings(item, known)),
        Value::Object(keys) => keys.values_mut().for_each(|item| mask_strings(item, known)),
        _ => {}
    }
}

/// Whether an environment variable holds one.
pub fn is_in_variable(name: &str, value: &str) -> bool {
    let is_named = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "_KEY", "APIKEY"].iter().any(|word| name.ends_with(word));
    is_named && !value.starts_with(['/', '~']) && (is_random(value) || value.len() >= 12)
}

/// Whether a file is there to hold them.
pub fn is_in_file(path: &str) -> bool {
    let name = file_name(path);
    let is_sample = ["example", "sample", "template"].iter().any(|word| name.ends_with(word));
    let is_environment = name == ".env" || name.starts_with(".env.");
    (is_environment && !is_sample)
        || [".pem", ".key", ".netrc", ".npmrc", ".pypirc"].iter().any(|ending| name.ends_with(ending))
}

fn find(text: &str, lower: &str) -> Vec<Range<usize>> {
    let mut places = Vec::new();
    for rule in RULES.iter().filter(|rule| rule.signs.iter().any(|sign| lower.contains(sign))) {
        for found in (rule.pattern)().captures_iter(text) {
            let Some(group) = found.iter().skip(1).flatten().next() else {
                continue;
            };
            let secret = group.as_str().trim_end_matches('.');
            if !is_stand_in(secret) && (rule.is_certain || is_random(secret)) {
                places.push(group.start()..group.start() + secret.len());
            }
        }
    }
    places
}

/// A variable, a call, a placeholder, or the next word of a sentence about an option.
fn is_stand_in(word: &str) -> bool {
    let is_prose = ["flag", "option", "argument", "and", "or", "is", "to", "for", "in"].contains(&word);
    let is_field = pattern!(r"^(?:args|self|this|settings|config|options|env|process|os|request|req)\.[\w.]+$");
    is_prose
        || (word.contains('.') && is_field.is_match(word))
        || word.len() < 2
        || word.starts_with(['$', '<', '{', '[', '*', '%'])
        || word.ends_with(['(', '['])
}

/// Names in code have their digits at the end of a word, if any.
fn is_random(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let pairs = || word.as_bytes().windows(2);
    let has_inner_digit = pairs().any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic());
    let changes_of_case = pairs().filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()).count();
    let has_letter = word.bytes().any(|byte| byte.is_ascii_alphabetic());
    let is_word_or_number =
        |part: &str| part.bytes().all(|byte| byte.is_ascii_lowercase()) || part.parse::<u16>().is_ok();
    let is_name = word.contains('_') && word.split('_').all(is_word_or_number);
    word.len() >= 8
        && has_letter
        && !is_name
        && (digits >= 4 || (digits >= 2 && has_inner_digit) || changes_of_case >= 6)
}

#[cfg(test)]
mod tests {
    use super::{learn, mask};

    #[test]
    fn a_secret_is_masked_and_its_surroundings_stay() {
        let github = format!("ghp_{}", "a1".repeat(18));
        let cases = [
            ("curl -H 'Authorization: Bearer §' https://a.test", "opensesame"),
            (r#"{"Authorization": "Basic §"}"#, "dXNlcjpwYXNz"),
            ("psql postgres://app:§@db.test/shop", "p@ss"),
            ("deploy --token § --yes", "abc"),
            ("deploy --api-key=§", "letmein"),
            ("login --password '§' now", "two words"),
            ("DEPLOY_TOKEN=§ make deploy", "swordfish"),
            ("GET https://a.test/v?x=1&access_token=§&y=2", "zzz"),
            ("curl -s -u admin:§ https://a.test", "hunter"),
            ("mysql -u root -p§ shop", "hunter"),
            ("Use the key §.", "9f8e7d6c5b4a3210"),
            ("The API key is `§`, for staging", "k7Qx92LmZp41"),
            ("the password is §", "hunter2"),
            ("password = \"§\"", "correct-horse"),
            ("X-Api-Key: §", "opensesame"),
            ("S3_SECRET=§", "swordfish"),
            ("SECRET_KEY = '§'", "django-insecure-x!z#q@abc"),
            ("use § for it", &github),
            ("with §", "sk-ant-api03-madeUpForATest"),
            ("id §", "AKIAIOSFODNN7EXAMPLE"),
            ("-----BEGIN RSA PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----", "MIIEowIBAAKCAQEAmadeUp\nabcd"),
        ];
        for (text, secret) in cases {
            assert_eq!(mask(&text.replace('§', secret), &[]), text.replace('§', "[masked]"));
        }
    }

    #[test]
    fn ordinary_text_and_code_stay_as_they_are() {
        for text in [
            "Add a --token flag, and read --password-stdin",
            "curl -H \"Authorization: Bearer $TOKEN\" https://user@a.test:8080/x",
            "token = read_token_v2(path); key = hashlib.sha256(x)",
            "the cache key is computed once; password: required",
            "test_key_rotation fails: KeyError: 'user_id'",
            "API_KEY=os.getenv('API_KEY')",
            "task-management-overview and risk-assessment-2024",
            "http://localhost:3000/users/@me",
            "deploy --token [masked]",
            "password=args.password2, API_KEY=settings.api_key; cache_key = user_2024_total",
            "if line.startswith(\"-----BEGIN RSA PRIVATE KEY-----\"):\n    return read(line)",
        ] {
            assert_eq!(mask(text, &[]), text);
        }
    }

    #[test]
    fn a_key_from_the_request_is_masked_where_it_is_repeated() {
        assert_eq!(mask("I put k7Qx92LmZp41 in place", &learn("The key is k7Qx92LmZp41")), "I put [masked] in place");
    }
}
