//! The binary, as users call it. These tests need an adapter, and fail without one.

mod evidence;
#[cfg(unix)]
mod faults;
mod lab;
mod run;
