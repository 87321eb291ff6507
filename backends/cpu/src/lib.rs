//! The CPU back end of gridlane.
