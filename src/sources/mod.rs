//! Reads releases out of the files of other tools. Nothing after this module knows which tool it was.

pub mod terraform;

use std::path::PathBuf;

use crate::dialect::Dialect;
use crate::error::Error;
use crate::release::Release;

/// What the readers need beside the files.
#[derive(Clone, Debug)]
pub struct Options {
    pub dialect: Dialect,
    /// helmfile's environment.
    pub environment: Option<String>,
    /// Terraform variable files, weakest first.
    pub var_files: Vec<PathBuf>,
}

/// The releases in some files.
#[derive(Debug, Default)]
pub struct Found {
    pub releases: Vec<Release>,
    pub broken: Vec<Broken>,
}

/// A release, or a file that should hold releases, that cannot be read.
#[derive(Debug)]
pub struct Broken {
    /// The release's name, or else the file's.
    pub name: String,
    pub error: Error,
}
