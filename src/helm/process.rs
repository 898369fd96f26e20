//! A child process that runs while this one works, and ends with it.

use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use crate::cleanup;
use crate::error::{Error, Result};

pub struct Running {
    child: Arc<Mutex<Child>>,
    /// A file with no name, so that the child never waits for it to be read.
    errors: File,
    program: String,
}

pub struct Finished {
    pub succeeded: bool,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Running {
    pub fn start(command: &mut Command) -> Result<Self> {
        let program = command.get_program().to_string_lossy().into_owned();
        let mut start = || {
            let errors = tempfile::tempfile()?;
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(errors.try_clone()?);
            Ok(Self { child: cleanup::spawn(command)?, errors, program: program.clone() })
        };
        start().map_err(|error| Error::io("run", &program, &error))
    }

    pub fn finish(mut self) -> Result<Finished> {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let mut wait = || {
            let pipe = cleanup::lock(&self.child).stdout.take();
            pipe.map_or(Ok(0), |mut pipe| pipe.read_to_end(&mut stdout))?;
            let status = cleanup::lock(&self.child).wait()?;
            self.errors.rewind()?;
            self.errors.read_to_end(&mut stderr)?;
            Ok(status.success())
        };
        let succeeded = wait().map_err(|error| Error::io("run", &self.program, &error))?;
        Ok(Finished { succeeded, stdout, stderr: String::from_utf8_lossy(&stderr).into_owned() })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        cleanup::end(&self.child);
    }
}

impl Finished {
    /// What it said on failing, without the `Error:` before it.
    pub fn complaint(&self) -> String {
        let text = self.stderr.trim().replace("\n\nUse --debug flag to render out invalid YAML", "");
        let said = self
            .error_start()
            .and_then(|start| text.get(start..))
            .unwrap_or(&text)
            .trim_start_matches("Error: ")
            .to_owned();
        if said.is_empty() { "it stopped with no message".into() } else { said }
    }

    /// What it said before any error.
    pub fn warnings(&self) -> &str {
        if self.succeeded { &self.stderr } else { &self.stderr.trim()[..self.error_start().unwrap_or(0)] }
    }

    fn error_start(&self) -> Option<usize> {
        let text = self.stderr.trim();
        if text.starts_with("Error: ") { Some(0) } else { text.find("\nError: ").map(|at| at + 1) }
    }

    pub fn into_output(self) -> Result<Vec<u8>> {
        if self.succeeded { Ok(self.stdout) } else { Err(Error::new(self.complaint())) }
    }
}
