//! The NVIDIA back end of gridlane.
