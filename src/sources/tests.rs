//! The readers, on files in temporary folders.
