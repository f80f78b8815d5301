//! Finds a secret by its form, or by the words around it.

use std::ops::Range;

use crate::parse::patterns::{Pattern, pattern};

const PRIVATE_KEY: &str = "private key";

struct Rule {
    /// In lower case, and in the first word of a match. Most text has none of these, and so
    /// compiles no expression.
    signs: &'static [&'static str],
    /// The first of its groups that took part is the secret.
    pattern: fn() -> &'static Pattern,
    /// Whether the place alone proves it, however plain the word is.
    is_certain: bool,
}

const RULES: [Rule; 11] = [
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
        signs: &[PRIVATE_KEY],
        pattern: || {
            pattern!(
                r#"PRIVATE KEY-----(?:\\n|[\s"'#*/>+-]|[\w-]+: \S+)+([0-9A-Za-z+/]{16,}=*(?:(?:\\n|[\s"'#*>+]|\n-)+[0-9A-Za-z+/=]+)*)"#
            )
        },
        is_certain: true,
    },
    Rule {
        signs: &["://"],
        pattern: || pattern!(r#"://[^\s/:@"']*:([^\s/"']+)[@…]|https?://([0-9A-Za-z_-]{20,})[@…]"#),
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
    // Apart, since one that reads on to the end of a line would do so again after each match of
    // another.
    Rule {
        signs: &["curl"],
        pattern: || pattern!(r#"\bcurl\b[^\n|;]* (?:-u|--user)[ =]?["']?[^\s:"']*:([^\s"'`\\]+)"#),
        is_certain: true,
    },
    Rule {
        signs: &["mysql"],
        pattern: || pattern!(r#"\bmysql[a-z]*\b[^\n|;]* -p["']?([^\s"'`\\]+)"#),
        is_certain: true,
    },
    Rule {
        signs: &["sshpass"],
        pattern: || pattern!(r#"\bsshpass -p ?["']?([^\s"'`\\]+)"#),
        is_certain: true,
    },
    Rule {
        signs: &["bearer"],
        pattern: || pattern!(r"(?i-u:bearer) ([0-9A-Za-z._~+/=-]+)"),
        is_certain: false,
    },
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

pub fn find(text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let mut has_byte = [false; 256];
    lower.bytes().for_each(|byte| has_byte[usize::from(byte)] = true);
    let mut places = Vec::new();
    for rule in &RULES {
        for passage in rule.passages(&lower, &has_byte) {
            for found in (rule.pattern)().captures_iter(&text[passage.clone()]) {
                let Some(group) = found.iter().skip(1).flatten().next() else {
                    continue;
                };
                let secret = group.as_str().trim_end_matches(['.', '…']);
                let start = passage.start + group.start();
                let end = start + secret.len();
                // What is left of a word that was cut short cannot show that it was random.
                let is_cut = text[end..].starts_with('…');
                if !is_stand_in(secret) && (rule.is_certain || is_cut || is_random(secret)) {
                    places.push(start..end);
                }
            }
        }
    }
    places
}

impl Rule {
    /// The parts of the text that are worth a search: from each word with a sign to the end of its
    /// line.
    fn passages(&self, lower: &str, has_byte: &[bool; 256]) -> Vec<Range<usize>> {
        // Most texts are a few words of a record, for which setting up a search is the whole cost.
        let present = self.signs.iter().filter(|sign| {
            sign.bytes().all(|byte| has_byte[usize::from(byte)]) && lower.contains(**sign)
        });
        let mut signs: Vec<usize> =
            present.flat_map(|sign| lower.match_indices(sign)).map(|(at, _)| at).collect();
        signs.sort_unstable();
        let closing = if self.signs == [PRIVATE_KEY] { "-----end" } else { "\n" };
        let mut passages = Vec::new();
        let mut done = 0;
        for sign in signs {
            if sign < done {
                continue;
            }
            let start =
                lower[done..sign].rfind([' ', '\n']).map_or(done, |before| done + before + 1);
            done = lower[sign..].find(closing).map_or(lower.len(), |length| sign + length);
            passages.push(start..done);
        }
        passages
    }
}

/// A variable, a call, a placeholder, or the next word of a sentence about an option.
fn is_stand_in(word: &str) -> bool {
    let is_prose =
        ["flag", "option", "argument", "and", "or", "is", "to", "for", "in"].contains(&word);
    let is_field = pattern!(
        r"^(?:args|self|this|settings|config|options|env|process|os|request|req)\.[\w.]+$"
    );
    is_prose
        || (word.contains('.') && is_field.is_match(word))
        || word.len() < 2
        || word.starts_with(['$', '<', '{', '[', '*', '%'])
        || word.ends_with(['(', '['])
}

/// Names in code have their digits at the end of a word, if any.
pub fn is_random(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let pairs = || word.as_bytes().windows(2);
    let has_inner_digit =
        pairs().any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic());
    let changes_of_case =
        pairs().filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()).count();
    let has_letter = word.bytes().any(|byte| byte.is_ascii_alphabetic());
    let is_word_or_number = |part: &str| {
        part.bytes().all(|byte| byte.is_ascii_lowercase()) || part.parse::<u16>().is_ok()
    };
    let is_name = word.contains('_') && word.split('_').all(is_word_or_number);
    word.len() >= 8
        && has_letter
        && !is_name
        && (digits >= 4 || (digits >= 2 && has_inner_digit) || changes_of_case >= 6)
}
