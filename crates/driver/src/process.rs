//! A child process that runs while this one works, and ends with it.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use values_why_analysis::process_output::ProcessOutput;
use values_why_base::error::{Error, Result};
use values_why_base::limits::{HELM_GRACE, HELM_GRACE_BYTES};
use values_why_base::sync::lock;

use crate::cleanup::{self, Scratch};

pub struct Running {
    child: Arc<Mutex<Child>>,
    /// A file with no name, so that the child never waits for it to be read.
    errors: File,
    program: String,
    began: Instant,
    /// A file that it reads, and that is not needed afterwards.
    input: Option<Scratch>,
}

impl Running {
    pub fn start(command: &mut Command) -> Result<Self> {
        let program = command.get_program().to_string_lossy().into_owned();
        let errors = tempfile::tempfile().map_err(cleanup::no_temporary_folder)?;
        let mut start =
            || cleanup::spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(errors.try_clone()?));
        let child = start().map_err(|error| Error::io("run", &program, &error))?;
        Ok(Self { child, errors, program, began: Instant::now(), input: None })
    }

    /// Keeps `input` for as long as the child runs.
    pub(super) fn reading(mut self, input: Scratch) -> Self {
        self.input = Some(input);
        self
    }

    /// Waits for the child. That it was killed is an error, since it has then said nothing.
    pub fn finish(self) -> Result<ProcessOutput> {
        let stdout = read_all(self.pipe());
        self.collect(stdout)
    }

    /// As [`Self::finish`], for a child that may never end: past its grace it is stopped, and `why` is its error.
    pub fn finish_soon(self, why: &str) -> Result<ProcessOutput> {
        let (pipe, id) = (self.pipe(), lock(&self.child).id());
        // A child that is only waiting for its output to be read needs a moment, however late it is.
        let deadline = (self.began + HELM_GRACE).max(Instant::now() + HELM_GRACE / 8);
        let reader = std::thread::spawn(|| read_all(pipe));
        while !reader.is_finished() || self.status().is_ok_and(|status| status.is_none()) {
            let past = if Instant::now() > deadline {
                format!("it did not finish within {} seconds", HELM_GRACE.as_secs())
            } else if resident_bytes(id).is_some_and(|bytes| bytes > HELM_GRACE_BYTES) {
                format!("it took more than {} MiB", HELM_GRACE_BYTES >> 20)
            } else {
                std::thread::sleep(Duration::from_millis(5));
                continue;
            };
            let stderr = format!("Error: {why}, and Helm was stopped since {past}");
            return Ok(ProcessOutput { succeeded: false, stdout: Vec::new(), stderr });
        }
        self.collect(reader.join().unwrap_or_else(|_| Ok(Vec::new())))
    }

    fn pipe(&self) -> Option<ChildStdout> {
        lock(&self.child).stdout.take()
    }

    fn status(&self) -> io::Result<Option<ExitStatus>> {
        lock(&self.child).try_wait()
    }

    fn collect(mut self, stdout: io::Result<Vec<u8>>) -> Result<ProcessOutput> {
        let wait = || {
            let stdout = stdout?;
            // A blocking wait would hold the lock that Ctrl-C needs to end the child.
            let mut pause = Duration::from_micros(50);
            let status = loop {
                match self.status()? {
                    Some(status) => break status,
                    None => std::thread::sleep(pause),
                }
                pause = (pause + pause / 8).min(Duration::from_millis(10));
            };
            cleanup::yield_to_interrupt();
            self.errors.rewind()?;
            Ok((status, stdout, String::from_utf8_lossy(&read_all(Some(&self.errors))?).into_owned()))
        };
        let (status, stdout, stderr) = wait().map_err(|error| Error::io("run", &self.program, &error))?;
        if was_killed(status) {
            let error = Error::new(format!("{} was killed before it finished ({status})", self.program));
            return Err(error.help("check that the machine has memory to spare, and run the command again"));
        }
        Ok(ProcessOutput { succeeded: status.success(), stdout, stderr })
    }
}

/// A script around the program passes a signal on as 128 and its number.
fn was_killed(status: ExitStatus) -> bool {
    status.code().is_none_or(|code| (129..=159).contains(&code))
}

fn read_all(reader: Option<impl Read>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.map_or(Ok(0), |mut reader| reader.read_to_end(&mut bytes))?;
    Ok(bytes)
}

/// The memory that a process holds. Only Linux tells it.
fn resident_bytes(id: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    Some(status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

impl Drop for Running {
    fn drop(&mut self) {
        cleanup::end(&self.child);
    }
}
