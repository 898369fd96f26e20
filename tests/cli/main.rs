//! The built program, run as its users run it, beside the real Helm and kubectl.

mod formats;
mod harness;
mod limits;
mod packaging;
mod sources;
mod support;
mod verdicts;
