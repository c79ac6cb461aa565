//! The binary, as users call it. These tests need an adapter, and fail without one.

mod assets;
mod checks;
mod crowds;
#[cfg(unix)]
mod engines;
mod evidence;
mod export;
#[cfg(unix)]
mod faults;
mod gate;
mod lab;
#[cfg(unix)]
mod limits;
mod manual;
mod motion;
mod page;
mod released;
mod run;
mod schemas;
mod sources;
#[cfg(unix)]
mod strangers;
mod sweeps;
mod three;
mod trends;
