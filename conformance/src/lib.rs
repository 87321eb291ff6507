//! The conformance suite that every gridlane device must pass.
