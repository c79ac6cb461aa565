//! Ends the workers and removes the temporary files however this process ends, SIGKILL included.
//!
//! A killed process can do nothing, so a shell does it. It reads the list of workers' process
//! groups from a pipe, and acts when that closes. Windows has no such shell: there, workers end
//! when their input does.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard};

/// Workers get a second to end what they started outside their groups, as a browser is.
const SCRIPT: &str = r#"
trap '' HUP INT TERM
groups=
while read -r line; do groups=$line; done
for _ in 1 2 3 4 5 6 7 8 9 10; do
  [ -n "$groups" ] && kill -0 $groups && sleep 0.1
done
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }
"#;

struct Watchdog {
    shell: Child,
    groups: BTreeSet<u32>,
}

static WATCHDOG: Mutex<Option<Watchdog>> = Mutex::new(None);

fn watchdog() -> MutexGuard<'static, Option<Watchdog>> {
    WATCHDOG.lock().expect("no holder panics")
}

/// While it lives, all temporary files of this process lie in its folder.
pub struct Cleanup {
    _folder: tempfile::TempDir,
}

impl Cleanup {
    /// `None` if there is no place for temporary files, which whatever needs one will then say.
    pub(super) fn start() -> Option<Self> {
        let folder = tempfile::Builder::new().prefix("harness-").tempdir().ok()?;
        tempfile::env::override_temp_dir(folder.path()).ok()?;
        *watchdog() = shell(folder.path()).map(|shell| Watchdog { shell, groups: BTreeSet::new() });
        Some(Self { _folder: folder })
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        if let Some(Watchdog { mut shell, .. }) = watchdog().take() {
            // Waiting closes its pipe first.
            let _ = shell.wait();
        }
    }
}

fn shell(folder: &Path) -> Option<Child> {
    if !cfg!(unix) {
        return None;
    }
    let mut command = Command::new("/bin/sh");
    command.args(["-c", SCRIPT, "cleanup"]).arg(folder);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    in_own_group(&mut command).spawn().ok()
}

/// So that signals to our group miss it, and one to its group reaches all that it starts.
pub(super) fn in_own_group(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

pub(super) fn watch(group: u32) {
    update(|groups| groups.insert(group));
}

pub(super) fn forget(group: u32) {
    update(|groups| groups.remove(&group));
}

fn update(change: impl FnOnce(&mut BTreeSet<u32>) -> bool) {
    let mut watchdog = watchdog();
    let Some(Watchdog { shell, groups }) = watchdog.as_mut() else { return };
    change(groups);
    let line = Vec::from_iter(groups.iter().map(u32::to_string)).join(" ") + "\n";
    // Without the shell, an orderly end still cleans up.
    let _ = shell.stdin.as_mut().expect("piped").write_all(line.as_bytes());
}
