//! The conformance suite, on the interpreter that defines a kernel's meaning.

gridlane_conformance::tests!(gridlane::CheckDevice::new());
