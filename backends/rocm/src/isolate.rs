//! Runs a job that may crash in a copy of this process.
//!
//! A library has no program of its own to start, so this forks. The child has only the calling
//! thread, and could wait for ever on a lock that another thread held; an alarm ends it then.

/// The job's result, or why there is none.
#[cfg(unix)]
pub fn run(job: impl FnOnce() -> Result<Vec<u8>, String>) -> Result<Vec<u8>, String> {
    use std::io::{self, Read, Write};
    use std::panic::{AssertUnwindSafe, catch_unwind};

    let not_started = |why: io::Error| format!("no process could be started for it ({why})");
    let (mut reader, mut writer) = io::pipe().map_err(not_started)?;
    // SAFETY: the child never returns from here, so it touches only what the job does.
    let child = match unsafe { libc::fork() } {
        -1 => return Err(not_started(io::Error::last_os_error())),
        0 => {
            prepare_child();
            if let Ok(result) = catch_unwind(AssertUnwindSafe(job)) {
                _ = writer.write_all(&encode(result));
            }
            // SAFETY: this ends the child without running the parent's destructors.
            unsafe { libc::_exit(0) }
        }
        child => child,
    };
    drop(writer);
    let mut reply = Vec::new();
    _ = reader.read_to_end(&mut reply);
    // Only the reply tells how it went, since the program may collect its children itself.
    // SAFETY: a null status is allowed.
    while unsafe { libc::waitpid(child, std::ptr::null_mut(), 0) } == -1
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
    decode(&reply).unwrap_or_else(|| Err("it crashed or hung, in a process of its own".to_owned()))
}

/// With no fork, the job is not risked.
#[cfg(not(unix))]
pub fn run(_job: impl FnOnce() -> Result<Vec<u8>, String>) -> Result<Vec<u8>, String> {
    Err("it may crash on a target that it does not know".to_owned())
}

/// Makes a crash quick and quiet: no handler of the program's, no core file and no stack dump.
#[cfg(unix)]
fn prepare_child() {
    const PATIENCE_SECONDS: u32 = 120;
    // SAFETY: these change only this process's own settings, and each pointer is to a live value.
    unsafe {
        for signal in [
            libc::SIGSEGV,
            libc::SIGBUS,
            libc::SIGILL,
            libc::SIGABRT,
            libc::SIGALRM,
        ] {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
        libc::setrlimit(
            libc::RLIMIT_CORE,
            &libc::rlimit {
                rlim_cur: 0,
                rlim_max: 0,
            },
        );
        let null = libc::open(c"/dev/null".as_ptr(), libc::O_WRONLY);
        libc::dup2(null, libc::STDOUT_FILENO);
        libc::dup2(null, libc::STDERR_FILENO);
        libc::alarm(PATIENCE_SECONDS);
    }
}

/// A byte for success, the length, which shows up a reply that was cut short, and the bytes.
#[cfg(unix)]
fn encode(result: Result<Vec<u8>, String>) -> Vec<u8> {
    let is_ok = result.is_ok();
    let bytes = result.unwrap_or_else(String::into_bytes);
    [&[is_ok.into()][..], &bytes.len().to_ne_bytes(), &bytes].concat()
}

#[cfg(unix)]
fn decode(reply: &[u8]) -> Option<Result<Vec<u8>, String>> {
    let (&is_ok, rest) = reply.split_first()?;
    let (&len, bytes) = rest.split_first_chunk()?;
    (usize::from_ne_bytes(len) == bytes.len()).then(|| match is_ok {
        0 => Err(String::from_utf8_lossy(bytes).into_owned()),
        _ => Ok(bytes.to_vec()),
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::run;

    #[test]
    fn results_come_back_and_a_crash_is_an_error() {
        assert_eq!(run(|| Ok(vec![7; 1 << 20])), Ok(vec![7; 1 << 20]));
        assert_eq!(run(|| Err("no".to_owned())), Err("no".to_owned()));
        assert!(
            run(|| std::process::abort())
                .unwrap_err()
                .contains("crashed")
        );
    }
}
