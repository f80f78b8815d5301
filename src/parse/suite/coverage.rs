//! Coverage tools, which fail a run in which every test passed.

use super::tally::Total;
use crate::parse::patterns::pattern;

pub const TROUBLE: &str = "coverage is below the threshold";

pub fn line(text: &str, total: &mut Total) {
    if !text.contains("overage") {
        return;
    }
    let complaint = pattern!(
        // coverage.py and pytest-cov
        r"^(?:(?:ERROR: )?Coverage failure: |FAIL Required test coverage of ",
        // Jest; Vitest, nyc and c8; Node
        r"|Jest: .*(?:threshold|was not found)|ERROR: Coverage for .* threshold|[#ℹ] Error: .* coverage does not meet ",
        // SimpleCov, JaCoCo and Mix
        r"|\w+ coverage .* is below the expected minimum|\[ERROR\] .*Coverage checks have not been met",
        r"|Coverage test failed, threshold not met)",
    );
    if complaint.is_match(text) {
        total.trouble(TROUBLE);
    }
}
