//! The coordinator's end of the protocol: a worker process, and all the ways that it can fail.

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

use super::protocol::{self, Brief, Greeting, Reply, Request};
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

/// How workers are started.
#[derive(Clone, Debug)]
pub struct Launcher {
    pub program: PathBuf,
    /// Those of another engine's command, or `None` for a `harness` binary.
    pub arguments: Option<Vec<String>>,
    /// How long a worker may be silent before it counts as hung.
    pub patience: Duration,
    /// Set it, from any thread, to stop.
    pub interrupted: Arc<AtomicBool>,
}

impl Launcher {
    pub fn environment() -> BTreeMap<String, String> {
        PINNED_HEAP.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
    }

    /// Until the result is dropped, no way of ending this process leaves a worker or a temporary
    /// file behind. A process can ask for it once.
    #[must_use]
    pub fn guarantee_cleanup() -> Option<Cleanup> {
        Cleanup::start()
    }

    pub fn for_command(&self, program: &str, arguments: &[String]) -> Self {
        Self { program: program.into(), arguments: Some(arguments.to_vec()), ..self.clone() }
    }

    /// The program, and those of its arguments that are files.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let words = self.arguments.iter().flatten().map(Path::new);
        [self.program.as_path()]
            .into_iter()
            .chain(words)
            .filter(|path| self.arguments.is_none() || path.is_file())
    }

    pub fn start(&self) -> Result<Worker> {
        let scratch = tempfile::tempdir()
            .map_err(|cause| Error::machine(format!("no temporary folder: {cause}")))?;
        let mut process = Process::spawn(self, scratch.path())?;
        // Another engine may have a browser to start.
        let patience = if self.arguments.is_some() {
            self.patience
        } else {
            self.patience.min(GREETING_PATIENCE)
        };
        let greeting: Greeting = process.receive(patience)?;
        if !greeting.protocols.contains(&protocol::VERSION) {
            let speaks = format!(
                "speaks protocol {:?}, and this harness speaks {}",
                greeting.protocols,
                protocol::VERSION
            );
            return Err(Error::input(format!("{} {speaks}", self.program.display())));
        }
        Ok(Worker { greeting, briefs: Vec::new(), process, scratch })
    }
}

/// A running worker. Dropping it ends the process, and any that it started.
pub struct Worker {
    pub greeting: Greeting,
    /// What another engine has loaded.
    pub(super) briefs: Vec<Brief>,
    process: Process,
    scratch: tempfile::TempDir,
}

impl Worker {
    pub(super) fn failure(&self, what: &str) -> Error {
        self.process.failure(what)
    }

    /// A folder for the pictures that the worker writes.
    pub(super) fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub(super) fn send(&mut self, request: Request) -> Result<()> {
        let Process { requests, .. } = &self.process;
        requests.send(files::json_lines(&[request])).map_err(|_| self.process.died())
    }

    /// The next reply, which `expected` must accept.
    pub(super) fn receive<T>(&mut self, expected: impl FnOnce(Reply) -> Option<T>) -> Result<T> {
        let mut reply = Reply::Working;
        while reply == Reply::Working {
            reply = self.process.receive(self.process.launcher.patience)?;
        }
        match reply {
            Reply::Failed { fault, message, help } => {
                let mut error = Error::new(fault, message);
                error.help = help;
                Err(error)
            }
            reply => expected(reply)
                .ok_or_else(|| self.process.failure("gave a reply that does not fit its request")),
        }
    }
}

struct Process {
    launcher: Launcher,
    child: Child,
    requests: SyncSender<Vec<u8>>,
    replies: Receiver<String>,
    /// The last lines of its standard error.
    log: Arc<Mutex<VecDeque<String>>>,
}

impl Process {
    fn spawn(launcher: &Launcher, scratch: &Path) -> Result<Self> {
        let mut command = Command::new(&launcher.program);
        match &launcher.arguments {
            // What it leaves in its temporary folder then goes with ours.
            Some(arguments) => {
                command.args(arguments).envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, scratch)))
            }
            None => command.arg("worker"),
        };
        command.envs(PINNED_HEAP);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = in_own_group(&mut command).spawn().map_err(|cause| {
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
        Ok(Self { launcher: launcher.clone(), child, requests, replies, log })
    }

    fn receive<T: DeserializeOwned>(&mut self, patience: Duration) -> Result<T> {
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

    fn failure(&self, what: &str) -> Error {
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
        // Another engine gets a moment to end what it started outside its process group.
        self.requests = sync_channel(0).0;
        let started = Instant::now();
        while self.launcher.arguments.is_some()
            && started.elapsed() < FAREWELL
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

/// So that signals to our group miss it, and one to its group reaches all that it starts.
fn in_own_group(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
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
