//! Runs a peer that is a Python script.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use crate::Result;
use crate::race::Peer;

/// A script that answers each line of input, a number of runs, with the seconds that they took.
pub struct Python {
    child: Child,
    answers: BufReader<ChildStdout>,
    /// The library that it imports, for messages.
    library: &'static str,
    /// Triton reads a kernel's source from its file.
    _script: tempfile::NamedTempFile,
}

impl Python {
    pub fn start(
        script: &str,
        library: &'static str,
        args: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<Self> {
        let mut file = tempfile::NamedTempFile::with_suffix(".py")?;
        file.write_all(script.as_bytes())?;
        let mut child = Command::new("python3")
            .arg(file.path())
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|why| format!("the peer needs python3: {why}"))?;
        let answers = BufReader::new(child.stdout.take().ok_or("python3 has no output")?);
        Ok(Self {
            child,
            answers,
            library,
            _script: file,
        })
    }

    /// Gives the script a line of input.
    pub fn send(&self, line: &str) -> Result<()> {
        let mut input = self.child.stdin.as_ref().ok_or("python3 has no input")?;
        writeln!(input, "{line}").map_err(|_| format!("the peer needs {}", self.library).into())
    }
}

impl Peer<f32> for Python {
    fn time(&mut self, runs: u32) -> Result<Duration> {
        self.send(&runs.to_string())?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        let seconds = answer.trim().parse();
        Ok(Duration::from_secs_f64(
            seconds.map_err(|_| format!("the peer needs {}", self.library))?,
        ))
    }

    fn output(&self) -> Result<Vec<f32>> {
        Err(format!("{} is only timed", self.library).into())
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        // This closes its input first, which ends it.
        _ = self.child.wait();
    }
}
