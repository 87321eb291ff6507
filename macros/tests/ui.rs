//! What does not compile, and what rustc then says. `TRYBUILD=overwrite` records new texts.
//!
//! A file holds many mistakes, since each file costs a run of rustc. Each mistake should give one
//! error.

#[test]
fn mistakes_are_explained() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/ui/*.rs");
    // A case that passes makes trybuild build, not only check. Only that shows a constant's panic.
    cases.pass("tests/ui/pass/*.rs");
}
