//! A worker's process, and all the ways that it can fail.

mod cleanup;

use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::protocol::{Greeting, Reply, Request};
use crate::error::{Error, Fault, Result};
use crate::evidence::files;
use cleanup::Cleanup;

/// Software drivers allocate and free large blocks on every frame. Whether glibc hands those
/// back to the kernel depends on the process's history, so without these a variant's time would
/// depend on which other variants were loaded.
const PINNED_HEAP: [(&str, &str); 3] = [
    ("MALLOC_TRIM_THRESHOLD_", "1073741824"),
    ("MALLOC_MMAP_THRESHOLD_", "33554432"),
    ("MALLOC_TOP_PAD_", "67108864"),
];
const GREETING_PATIENCE: Duration = Duration::from_secs(10);
const FAREWELL: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(200);
const LONGEST_REPLY: u64 = 64 << 20;
const KEPT_LOG_LINES: usize = 12;
const LONGEST_QUOTE: usize = 300;

/// How a worker's process is started.
#[derive(Clone, Debug)]
pub struct Launcher {
    pub program: PathBuf,
    arguments: Vec<String>,
    /// What it runs: the program, and those of a command's arguments that are files.
    pub files: Vec<PathBuf>,
    /// How long it may be silent before it counts as hung: at first, and from then on.
    greeting_patience: Duration,
    patience: Duration,
    /// How long it gets to end by itself.
    farewell: Duration,
    interrupted: Arc<AtomicBool>,
}

impl Launcher {
    /// For a `harness` binary. Set `interrupted`, from any thread, to stop.
    pub fn new(program: PathBuf, patience: Duration, interrupted: Arc<AtomicBool>) -> Self {
        Self {
            files: vec![program.clone()],
            program,
            arguments: vec!["worker".into()],
            greeting_patience: patience.min(GREETING_PATIENCE),
            patience,
            farewell: Duration::ZERO,
            interrupted,
        }
    }

    pub fn for_binary(&self, program: PathBuf) -> Self {
        Self::new(program, self.patience, self.interrupted.clone())
    }

    /// A command may have a browser to start, and to end outside its process group.
    pub fn for_command(&self, program: &str, arguments: &[String]) -> Self {
        let words = [program].into_iter().chain(arguments.iter().map(String::as_str));
        Self {
            program: program.into(),
            arguments: arguments.to_vec(),
            files: words.map(PathBuf::from).filter(|path| path.is_file()).collect(),
            greeting_patience: self.patience,
            farewell: FAREWELL,
            ..self.clone()
        }
    }

    pub fn environment() -> BTreeMap<String, String> {
        PINNED_HEAP.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
    }

    /// Until the result is dropped, no way of ending this process leaves a worker or a temporary
    /// file behind. A process can ask for it once.
    #[must_use]
    pub fn guarantee_cleanup() -> Option<Cleanup> {
        Cleanup::start()
    }
}

/// Dropping it ends the process, and any that it started.
pub(super) struct Process {
    launcher: Launcher,
    child: Child,
    requests: SyncSender<Vec<u8>>,
    replies: Receiver<String>,
    /// The last lines of its standard error.
    log: Arc<Mutex<VecDeque<String>>>,
    /// Its temporary folder.
    scratch: TempDir,
}

impl Process {
    pub fn spawn(launcher: &Launcher) -> Result<Self> {
        let scratch = tempfile::tempdir()
            .map_err(|cause| Error::machine(format!("no temporary folder: {cause}")))?;
        let mut command = Command::new(&launcher.program);
        command.args(&launcher.arguments);
        command.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, scratch.path())));
        command.envs(PINNED_HEAP);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = cleanup::in_own_group(&mut command).spawn().map_err(|cause| {
            Error::input(format!("cannot start {}: {cause}", launcher.program.display()))
        })?;
        cleanup::watch(child.id());

        // Each pipe has a thread, so that no worker can block the coordinator.
        let (requests, unsent) = sync_channel::<Vec<u8>>(1);
        let mut stdin: ChildStdin = child.stdin.take().expect("piped");
        thread::spawn(move || unsent.iter().try_for_each(|line| stdin.write_all(&line)));

        let (received, replies) = sync_channel(16);
        let stdout = child.stdout.take().expect("piped");
        thread::spawn(move || lines(stdout).try_for_each(|line| received.send(line)));

        let log = Arc::new(Mutex::new(VecDeque::new()));
        let (stderr, tail) = (child.stderr.take().expect("piped"), log.clone());
        thread::spawn(move || {
            for line in lines(stderr) {
                let mut tail = tail.lock().expect("no holder panics");
                tail.push_back(quoted(&line));
                if tail.len() > KEPT_LOG_LINES {
                    tail.pop_front();
                }
            }
        });
        Ok(Self { launcher: launcher.clone(), child, requests, replies, log, scratch })
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn send(&mut self, request: &Request) -> Result<()> {
        self.requests.send(files::json_lines(&[request])).map_err(|_| self.died())
    }

    pub fn receive_greeting(&mut self) -> Result<Greeting> {
        self.next_line(self.launcher.greeting_patience)
    }

    pub fn receive(&mut self) -> Result<Reply> {
        self.next_line(self.launcher.patience)
    }

    fn next_line<T: DeserializeOwned>(&mut self, patience: Duration) -> Result<T> {
        let started = Instant::now();
        let line = loop {
            if self.launcher.interrupted.load(Ordering::Relaxed) {
                return Err(Error::new(Fault::Interrupted, "interrupted"));
            }
            match self.replies.recv_timeout(POLL) {
                Ok(line) => break line,
                Err(RecvTimeoutError::Disconnected) => return Err(self.died()),
                Err(RecvTimeoutError::Timeout) if started.elapsed() > patience => {
                    return Err(self.failure(&format!(
                        "hung: it said nothing for {} s",
                        patience.as_secs_f64()
                    )));
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        };
        serde_json::from_str(&line).map_err(|cause| {
            let why = if cause.is_data() {
                quoted(&cause.to_string())
            } else {
                "logs belong on standard error".to_owned()
            };
            self.failure(&format!(
                "does not speak the protocol: it wrote {:?} ({why})",
                quoted(&line)
            ))
        })
    }

    fn died(&mut self) -> Error {
        // Its streams close a moment before its status and its last words can be had.
        thread::sleep(POLL);
        match self.child.try_wait() {
            Ok(Some(status)) => self.failure(&format!("died ({status})")),
            _ => self.failure("closed its streams"),
        }
    }

    pub fn failure(&self, what: &str) -> Error {
        let error =
            Error::machine(format!("the worker {} {what}", self.launcher.program.display()));
        let mut log = self.log.lock().expect("no holder panics");
        if log.is_empty() {
            error
        } else {
            error.with_help(format!("its last output was:\n{}", log.make_contiguous().join("\n")))
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // This closes its input.
        self.requests = sync_channel(0).0;
        let started = Instant::now();
        while started.elapsed() < self.launcher.farewell
            && matches!(self.child.try_wait(), Ok(None))
        {
            thread::sleep(POLL / 20);
        }
        // Each of these fails only if there is nothing left to end.
        #[cfg(unix)]
        let _ = nix::sys::signal::killpg(
            nix::unistd::Pid::from_raw(self.child.id() as i32),
            nix::sys::signal::SIGKILL,
        );
        let _ = self.child.kill();
        cleanup::forget(self.child.id());
        let _ = self.child.wait();
    }
}

fn lines(stream: impl Read) -> impl Iterator<Item = String> {
    let mut stream = BufReader::new(stream);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        let length = stream.by_ref().take(LONGEST_REPLY).read_until(b'\n', &mut line).ok()?;
        (length > 0).then(|| String::from_utf8_lossy(&line).into_owned())
    })
}

fn quoted(line: &str) -> String {
    line.trim_end().chars().filter(|c| !c.is_control()).take(LONGEST_QUOTE).collect()
}
