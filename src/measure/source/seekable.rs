//! Takes any worker back to an earlier frame, by starting it again if it cannot seek.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use image::RgbImage;

use super::traits::{Abilities, Playback, Source, TakeFrames, Worker};
use crate::error::{Error, Result};
use crate::experiment::Name;
use crate::measure::protocol::{CaptureRequest, Census, Device, Effort, Inspection};

/// A restart is slow and leaves the worker cold, so a trial's schedule never asks for one.
pub struct Seekable {
    source: Rc<dyn Source>,
    device: Device,
    variants: Vec<Name>,
    worker: Box<dyn Worker>,
    /// For each variant that has been used, the earliest frame that it can still give.
    positions: BTreeMap<Name, u32>,
}

impl Seekable {
    pub fn start(source: Rc<dyn Source>, device: &Device, variants: Vec<Name>) -> Result<Self> {
        let worker = source.start(device, &variants)?;
        Ok(Self { source, device: device.clone(), variants, worker, positions: BTreeMap::new() })
    }

    pub fn draws(&self, variant: &Name) -> bool {
        self.variants.contains(variant)
    }

    /// The worker, able to go through `frames` of `variant`.
    fn at(&mut self, variant: &Name, frames: Range<u32>) -> Result<&mut dyn Worker> {
        let position = self.positions.get(variant).copied();
        let must_restart = match self.abilities().playback {
            Playback::Whole => position.is_some(),
            Playback::Forward => position > Some(frames.start),
            Playback::Seek => false,
        };
        if must_restart {
            self.worker = self.source.start(&self.device, &self.variants)?;
            self.positions.clear();
        }
        self.positions.insert(variant.clone(), frames.end);
        Ok(self.worker.as_mut())
    }
}

impl Worker for Seekable {
    fn abilities(&self) -> Abilities {
        self.worker.abilities()
    }

    fn draw(
        &mut self,
        variant: &Name,
        frames: Range<u32>,
        planted: Option<f64>,
        take: TakeFrames<'_>,
    ) -> Result<()> {
        if planted.is_some() && !self.abilities().plants {
            let source = &self.source;
            return Err(Error::input(format!(
                "{source} cannot plant work: it lacks the capability `plant`"
            )));
        }
        self.at(variant, frames.clone())?.draw(variant, frames, planted, take)
    }

    fn notes(&self) -> BTreeSet<String> {
        self.worker.notes()
    }

    fn census(&mut self, variant: &Name) -> Result<Census> {
        self.at(variant, 0..u32::MAX)?.census(variant)
    }

    fn capture(&mut self, variant: &Name, request: CaptureRequest) -> Result<RgbImage> {
        self.at(variant, request.frame..request.frame + 1)?.capture(variant, request)
    }

    fn inspect(
        &mut self,
        variant: &Name,
        effort: Option<Effort>,
        folder: &Path,
    ) -> Result<Inspection> {
        self.worker.inspect(variant, effort, folder)
    }
}
