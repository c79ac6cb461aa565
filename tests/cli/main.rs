//! The binary, as users call it. These tests need an adapter, and fail without one.

mod assets;
mod crowds;
#[cfg(unix)]
mod engines;
mod evidence;
mod export;
#[cfg(unix)]
mod faults;
mod gate;
mod lab;
mod manual;
mod motion;
mod run;
mod schemas;
mod sweeps;
mod three;
mod trends;
