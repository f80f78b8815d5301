//! Which failures are worth another try.

use super::Failure;
use super::output::api_failure;

#[test]
fn failures_pass_or_last_by_status_and_else_by_their_words() {
    for (status, message, passes) in [
        (Some(429), "Too many requests", true),
        (Some(503), "", true),
        (Some(401), "Check your key and try again", false),
        (Some(429), "insufficient_quota", false),
        (None, "exceeded retry limit, last status: 429 Too Many Requests", true),
        (
            None,
            "unexpected status 404 Not Found: no such model, url: https://example.com/connect",
            false,
        ),
        (None, "stream disconnected before completion", true),
        (None, "You've hit your usage limit. Try again at 5:00", false),
        (None, "The prompt has 500 tokens too many", false),
    ] {
        assert_eq!(
            matches!(api_failure(status, message), Failure::Passing(_)),
            passes,
            "{message}"
        );
    }
}
