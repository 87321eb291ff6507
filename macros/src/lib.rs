//! The procedural macros of gridlane.
