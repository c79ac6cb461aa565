//! The binary, as users call it. These tests need an adapter, and fail without one.

mod assets;
mod crowds;
mod evidence;
#[cfg(unix)]
mod export;
mod faults;
mod gate;
mod lab;
mod manual;
mod motion;
mod run;
mod sweeps;
mod trends;
