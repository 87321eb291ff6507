//! The checking back end of gridlane.
