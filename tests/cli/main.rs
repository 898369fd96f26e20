//! The built program, run as its users run it, beside the real Helm and kubectl.

#![allow(unreachable_pub, reason = "a program exports nothing")]

mod command;
mod evaluator;
mod formats;
mod harness;
mod kubernetes;
mod limits;
mod packaging;
mod referee;
mod review;
mod rules;
mod sources;
mod support;
mod tasks;
mod verdicts;
