//! For tests that need something which not every machine has.

use std::fmt::Display;
use std::io::Write;

/// Gives a component that a test needs, or reports that the test is skipped and why.
///
/// # Panics
///
/// Panics if the component is missing and the comma-separated `GRIDLANE_REQUIRE` names it, so that
/// a machine which should have it cannot skip unnoticed.
pub fn require<T>(component: &str, found: Result<T, impl Display>) -> Option<T> {
    let why = match found {
        Ok(component) => return Some(component),
        Err(why) => why,
    };
    let required = std::env::var("GRIDLANE_REQUIRE").unwrap_or_default();
    let is_required = required
        .split([',', ' '])
        .any(|name| name.eq_ignore_ascii_case(component));
    assert!(
        !is_required,
        "GRIDLANE_REQUIRE names `{component}`, which is missing: {why}"
    );
    // Straight to the stream: the test harness hides what a passing test prints.
    let test = std::thread::current();
    _ = writeln!(
        std::io::stderr(),
        "skipped {}, for want of `{component}`: {why}",
        test.name().unwrap_or("a test")
    );
    None
}
