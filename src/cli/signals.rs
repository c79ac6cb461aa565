//! SIGINT, SIGTERM and SIGHUP, or Ctrl-C on Windows.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use harness::error::{Error, Result};

use super::Exit;

/// Signals this close together are one request: `timeout` sends to the process and to its group.
const SAME_REQUEST: Duration = Duration::from_millis(500);
/// How long an orderly stop may take. Loading a model, for one, never looks at the flag.
const GRACE: Duration = Duration::from_secs(10);

/// Returns a flag that a signal sets, so that work stops in good order. A later signal stops it at once.
pub fn catch() -> Result<Arc<AtomicBool>> {
    let interrupted = Arc::new(AtomicBool::new(false));
    let (flag, mut first) = (interrupted.clone(), None::<Instant>);
    let on_signal = move || match first {
        None => {
            first = Some(Instant::now());
            flag.store(true, Ordering::Relaxed);
            thread::spawn(|| {
                thread::sleep(GRACE);
                exit()
            });
        }
        Some(first) if first.elapsed() > SAME_REQUEST => exit(),
        Some(_) => {}
    };
    keeping_ignored(|| ctrlc::set_handler(on_signal)).map_err(Error::machine)?;
    Ok(interrupted)
}

fn exit() -> ! {
    std::process::exit(Exit::Interrupted as i32)
}

/// A signal that `nohup` or a shell's background job ignores is still ignored after `install`.
#[cfg(unix)]
fn keeping_ignored<T>(install: impl FnOnce() -> T) -> T {
    use nix::libc;

    let is_ignored = |signal: &libc::c_int| {
        // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only reads.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(*signal, std::ptr::null(), &mut action);
            action.sa_sigaction == libc::SIG_IGN
        }
    };
    let ignored: Vec<_> =
        [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter().filter(is_ignored).collect();
    let installed = install();
    for signal in ignored {
        // SAFETY: ignoring a signal runs no code.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    installed
}

#[cfg(not(unix))]
fn keeping_ignored<T>(install: impl FnOnce() -> T) -> T {
    install()
}
