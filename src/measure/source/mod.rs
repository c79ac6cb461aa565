//! Whatever yields frames. One file a kind.

mod engine;
mod renderer;
mod seekable;
mod traits;

pub(crate) use engine::Engine;
pub use renderer::OurRenderer;
pub(crate) use seekable::Seekable;
pub(crate) use traits::{Playback, Source, Worker};
