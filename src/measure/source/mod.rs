//! Whatever yields frames. One file a kind.

mod engine;
mod renderer;
mod seekable;
mod traits;

pub use engine::Engine;
pub use renderer::OurRenderer;
pub use seekable::Seekable;
pub use traits::{Abilities, Playback, Source, TakeFrames, Worker};
