//! A child process that runs while this one works, and ends with it.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use shared_child::SharedChild;

use values_why_analysis::process_output::ProcessOutput;
use values_why_base::error::{Error, Result};
use values_why_base::limits::{HELM_GRACE, HELM_GRACE_BYTES};

use crate::resources::{self, Resources, Scratch};

/// How often the memory of a child that may never end is read.
const WATCH_INTERVAL: Duration = Duration::from_millis(5);

pub struct Running {
    resources: Resources,
    child: Arc<SharedChild>,
    /// The child's stderr. It is an unnamed file and no pipe, so that the child never waits for it to be read.
    errors: File,
    program: String,
    began: Instant,
    /// A scratch file that the child reads, and that is removed afterwards.
    input: Option<Scratch>,
}

impl Running {
    pub fn start(resources: &Resources, command: &mut Command) -> Result<Self> {
        let program = command.get_program().to_string_lossy().into_owned();
        let errors = tempfile::tempfile().map_err(resources::no_temporary_folder)?;
        let stderr = errors.try_clone().map_err(|error| Error::io("run", &program, &error))?;
        let child = resources.spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(stderr))?;
        Ok(Self { resources: resources.clone(), child, errors, program, began: Instant::now(), input: None })
    }

    /// Keeps `input` for as long as the child runs.
    pub(super) fn reading(mut self, input: Scratch) -> Self {
        self.input = Some(input);
        self
    }

    /// Waits for the child. A child that was killed is an error, since its output then means nothing.
    pub fn finish(self) -> Result<ProcessOutput> {
        let ended = wait(&self.child);
        self.collect(ended)
    }

    /// As [`Self::finish`], for a child that may never end.
    /// Past a limit of time or memory it is stopped, and `why` is its error.
    pub fn finish_soon(self, why: &str) -> Result<ProcessOutput> {
        // Even past the deadline the child gets a moment, since it may only be waiting for its output to be read.
        let deadline = (self.began + HELM_GRACE).max(Instant::now() + HELM_GRACE / 8);
        let (sender, receiver) = mpsc::channel();
        let child = Arc::clone(&self.child);
        std::thread::spawn(move || sender.send(wait(&child)));
        loop {
            match receiver.recv_timeout(WATCH_INTERVAL) {
                Ok(ended) => return self.collect(ended),
                Err(RecvTimeoutError::Disconnected) => return self.collect(Err(io::ErrorKind::BrokenPipe.into())),
                Err(RecvTimeoutError::Timeout) => {}
            }
            let past = if Instant::now() > deadline {
                format!("it did not finish within {} seconds", HELM_GRACE.as_secs())
            } else if resident_bytes(self.child.id()).is_some_and(|bytes| bytes > HELM_GRACE_BYTES) {
                format!("it took more than {} MiB", HELM_GRACE_BYTES >> 20)
            } else {
                continue;
            };
            let stderr = format!("Error: {why}, and Helm was stopped since {past}");
            return Ok(ProcessOutput { succeeded: false, stdout: Vec::new(), stderr });
        }
    }

    fn collect(mut self, ended: io::Result<(ExitStatus, Vec<u8>)>) -> Result<ProcessOutput> {
        self.resources.yield_to_interrupt();
        self.resources.host.cancellation.check()?;
        let failed = |error| Error::io("run", &self.program, &error);
        let (status, stdout) = ended.map_err(failed)?;
        let stderr = self.errors.rewind().and_then(|()| read_all(Some(&self.errors))).map_err(failed)?;
        let stderr = String::from_utf8_lossy(&stderr).into_owned();
        if was_killed(status) {
            let error = Error::new(format!("{} was killed before it finished ({status})", self.program));
            return Err(error.help("check that the machine has memory to spare, and run the command again"));
        }
        Ok(ProcessOutput { succeeded: status.success(), stdout, stderr })
    }
}

/// How a child ends, and what it prints.
fn wait(child: &SharedChild) -> io::Result<(ExitStatus, Vec<u8>)> {
    let stdout = read_all(child.take_stdout())?;
    Ok((child.wait()?, stdout))
}

/// Whether a signal ended the child. A wrapper script reports that as the exit code 128 plus the signal's number.
fn was_killed(status: ExitStatus) -> bool {
    status.code().is_none_or(|code| (129..=159).contains(&code))
}

fn read_all(reader: Option<impl Read>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.map_or(Ok(0), |mut reader| reader.read_to_end(&mut bytes))?;
    Ok(bytes)
}

/// The memory that a process holds. Only Linux reports it.
fn resident_bytes(id: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    Some(status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

impl Drop for Running {
    fn drop(&mut self) {
        resources::end(&self.child);
    }
}
