//! What does not compile, and what rustc then says. `TRYBUILD=overwrite` records new texts.
//!
//! A file holds many mistakes, since each file costs a run of rustc. Each mistake should give one
//! error.

#[test]
fn mistakes_are_explained() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
