//! Runs the program once with its probe on, alone or under a vendor's tool.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use gridlane_core::Result;
use gridlane_core::probe::{COUNTS, FOLDER};

use crate::failure;
use crate::probe::Run;

const POLL: Duration = Duration::from_millis(5);

pub struct Runner<'a> {
    pub program: &'a Command,
    pub timeout: Option<Duration>,
    /// Whether the program has run, and has shown its output.
    pub has_run: bool,
    pub timed_out: bool,
}

/// How one run differs from the plain one.
#[derive(Default)]
pub struct Variation {
    /// A tool and its arguments, to go before the program's.
    pub wrapper: Vec<OsString>,
    /// The value for [`COUNTS`].
    pub counts: Option<String>,
}

pub fn scratch() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|why| failure(format!("cannot make a temporary folder: {why}")))
}

impl Runner<'_> {
    pub fn words(&self) -> impl Iterator<Item = OsString> {
        let program = std::iter::once(self.program.get_program());
        program.chain(self.program.get_args()).map(OsString::from)
    }

    pub fn run(&mut self, variation: Variation) -> Result<Run> {
        let folder = scratch()?;
        let mut command = self.command(variation, folder.path());
        let name = command.get_program().display().to_string();
        let cannot = |why| failure(format!("cannot run `{name}`: {why}"));
        let mut child = command.spawn().map_err(cannot)?;
        self.has_run = true;
        match wait(&mut child, self.timeout).map_err(cannot)? {
            Some(status) if !status.success() => {
                return Err(failure(format!("`{name}` failed: {status}")));
            }
            Some(_) => {}
            None => self.timed_out = true,
        }
        Run::read(folder.path())
    }

    fn command(&self, variation: Variation, folder: &Path) -> Command {
        let words: Vec<_> = variation.wrapper.into_iter().chain(self.words()).collect();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        for (name, value) in self.program.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(folder) = self.program.get_current_dir() {
            command.current_dir(folder);
        }
        command.env(FOLDER, folder).env_remove(COUNTS);
        command.envs(variation.counts.map(|counts| (COUNTS, counts)));
        // Standard output is the profile's own, and the program need only be heard once.
        match self.has_run {
            true => command.stdin(Stdio::null()).stdout(Stdio::null()),
            false => command.stdout(io::stderr()),
        };
        // In a group of its own, all that it starts can be ended with it.
        #[cfg(unix)]
        if self.timeout.is_some() {
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
        }
        command
    }
}

/// None if it had to be ended.
fn wait(child: &mut Child, timeout: Option<Duration>) -> io::Result<Option<ExitStatus>> {
    let Some(timeout) = timeout else {
        return child.wait().map(Some);
    };
    let start = Instant::now();
    while start.elapsed() < timeout {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(POLL);
    }
    #[cfg(unix)]
    // SAFETY: it has no precondition. The child leads the group, and keeps its id until the wait.
    unsafe {
        libc::killpg(child.id() as libc::pid_t, libc::SIGKILL)
    };
    child.kill()?;
    child.wait().map(|_| None)
}
