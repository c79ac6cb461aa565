//! The one seam between a source of frames and the rest, which asks what it can do and never
//! whose it is.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use image::RgbImage;

use crate::analysis::quality::Shot;
use crate::error::{Error, Fault, FileContext, Result};
use crate::evidence::{sha256, sha256_of_file};
use crate::experiment::{Backends, Name};
use crate::measure::protocol::{CaptureRequest, Census, Device, Effort, FrameTiming, Inspection};
use crate::record::{Adapter, Build, EngineSupport, Side};

/// It is shown as the user would name it.
pub trait Source: Display {
    fn draws(&self, variant: &Name) -> bool;

    /// Whether it draws `variant` from an export, which our own picture can be held against.
    fn draws_export(&self, _variant: &Name) -> bool {
        false
    }

    /// What it runs.
    fn files(&self) -> &[PathBuf];

    /// The SHA-256 of its one file, or of the hashes of all.
    fn fingerprint(&self) -> Result<String> {
        let hash = |path: &PathBuf| Ok(sha256_of_file(path).reading(path, Fault::Input)?.sha256);
        let mut hashes = self.files().iter().map(hash).collect::<Result<Vec<_>>>()?;
        Ok(if hashes.len() == 1 { hashes.remove(0) } else { sha256(hashes.concat().as_bytes()) })
    }

    fn build(&self, side: Side) -> Result<Build>;

    /// What it would draw on, if asked for `backends`.
    fn adapters(&self, backends: &Backends) -> Result<Vec<Adapter>>;

    /// Before anything is measured, what it says of each variant that it may not draw on `device`
    /// itself, or at all.
    fn support(&self, device: &Device) -> Result<Vec<EngineSupport>>;

    /// A fresh worker that is ready to draw `variants`.
    fn start(&self, device: &Device, variants: &[Name]) -> Result<Box<dyn Worker>>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Abilities {
    pub playback: Playback,
    pub captures: bool,
    /// A capture can leave the instances out.
    pub background: bool,
    /// A capture can have the choices of the frame before, which shows pops.
    pub lags: bool,
    /// It can add busy work to a frame.
    pub plants: bool,
}

/// How a worker can go through its timeline. Each can do all that those before it can.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Playback {
    /// All of it in one go, once.
    #[default]
    Whole,
    /// In bursts, but only forward, and not past its end.
    Forward,
    /// From any frame, lapping.
    Seek,
}

pub type TakeFrames<'a> = &'a mut dyn FnMut(&[FrameTiming]) -> Result<()>;

/// A source while it runs. Only timing is required of it.
pub trait Worker {
    fn abilities(&self) -> Abilities;

    /// Times `frames` of the timeline, and hands them to `take` as they come. `planted` is the
    /// share of each frame's time to add as busy work.
    fn draw(
        &mut self,
        variant: &Name,
        frames: Range<u32>,
        planted: Option<f64>,
        take: TakeFrames<'_>,
    ) -> Result<()>;

    /// What the experiment's author should know of how its assets were taken.
    fn notes(&self) -> BTreeSet<String> {
        BTreeSet::new()
    }

    fn census(&mut self, _variant: &Name) -> Result<Census> {
        Ok(Census::default())
    }

    fn capture(&mut self, variant: &Name, _request: CaptureRequest) -> Result<RgbImage> {
        Err(Error::input(format!("the source of `{variant}` takes no pictures")))
    }

    /// The evidence for checks. Its pictures are written into `folder`. With no `effort`, nothing
    /// is followed along the timeline.
    fn inspect(
        &mut self,
        _variant: &Name,
        _effort: Option<Effort>,
        _folder: &Path,
    ) -> Result<Inspection> {
        Ok(Inspection::default())
    }

    /// A frame with and without its instances.
    fn shoot(&mut self, variant: &Name, frame: u32) -> Result<Shot> {
        let scene = self.capture(variant, CaptureRequest::of(frame))?;
        let background = match self.abilities().background {
            true => self.capture(variant, CaptureRequest::background(frame))?,
            false => RgbImage::from_pixel(scene.width(), scene.height(), Shot::NO_BACKGROUND),
        };
        Ok(Shot { scene, background })
    }
}
