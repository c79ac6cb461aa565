//! Waits for a file that another program holds, as virus scanners and indexers do with new ones.

use std::io::{Error, ErrorKind, Result};
use std::time::Duration;

/// They add up to five seconds.
const PAUSES_MS: [u64; 9] = [10, 20, 40, 80, 160, 320, 640, 1280, 2560];
/// `ERROR_SHARING_VIOLATION`, `ERROR_LOCK_VIOLATION` and `ERROR_USER_MAPPED_FILE`.
const HELD_ON_WINDOWS: [i32; 3] = [32, 33, 1224];

pub fn opening<T>(attempt: impl FnMut() -> Result<T>) -> Result<T> {
    retry(attempt, is_held)
}

/// For renaming and removing. Windows denies access to a folder while any file in it is open.
pub fn moving<T>(attempt: impl FnMut() -> Result<T>) -> Result<T> {
    retry(attempt, |error| is_held(error) || error.kind() == ErrorKind::PermissionDenied)
}

fn is_held(error: &Error) -> bool {
    let is_windows_code = error.raw_os_error().is_some_and(|code| HELD_ON_WINDOWS.contains(&code));
    error.kind() == ErrorKind::ResourceBusy || cfg!(windows) && is_windows_code
}

fn retry<T>(mut attempt: impl FnMut() -> Result<T>, is_transient: fn(&Error) -> bool) -> Result<T> {
    for pause in PAUSES_MS {
        match attempt() {
            Err(error) if is_transient(&error) => std::thread::sleep(Duration::from_millis(pause)),
            outcome => return outcome,
        }
    }
    attempt()
}
