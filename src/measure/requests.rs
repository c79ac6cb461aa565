//! The requests of the protocol, as calls on a worker.

use std::path::Path;

use image::{DynamicImage, RgbImage};

use super::Worker;
use super::protocol::{
    self, Census, Device, Effort, FrameTiming, Inspection, Prepared, Reply, Request, Take,
};
use crate::analysis::quality::Shot;
use crate::error::{Fault, Result};
use crate::evidence::pictures;
use crate::experiment::{Name, Source};
use crate::record::Adapter;

impl Worker {
    pub fn can(&self, capability: &str) -> bool {
        self.greeting.capabilities.iter().any(|known| known == capability)
    }

    /// A frame with and without its instances.
    pub fn shoot(&mut self, variant: &Name, frame: u32) -> Result<Shot> {
        Ok(Shot {
            scene: self.capture(variant, Take::of(frame))?,
            background: self.capture(variant, Take::background(frame))?,
        })
    }

    pub fn adapters(&mut self) -> Result<Vec<Adapter>> {
        self.send(Request::Adapters)?;
        self.receive(
            |reply| if let Reply::Adapters { adapters } = reply { Some(adapters) } else { None },
        )
    }

    pub fn prepare(
        &mut self,
        device: &Device,
        source: &Source,
        cache: Option<&Path>,
        variants: &[Name],
    ) -> Result<Prepared> {
        self.send(Request::Prepare {
            protocol: protocol::VERSION,
            device: device.clone(),
            source: source.clone(),
            cache: cache.map(Path::to_owned),
            variants: Some(variants.to_vec()),
        })?;
        self.receive(
            |reply| if let Reply::Prepared(prepared) = reply { Some(prepared) } else { None },
        )
    }

    /// Times `count` frames, and hands them to `take` as they come.
    pub fn draw(
        &mut self,
        variant: &Name,
        first: u32,
        count: u32,
        planted: Option<f64>,
        mut take: impl FnMut(&[FrameTiming]) -> Result<()>,
    ) -> Result<()> {
        self.send(Request::Draw { variant: variant.clone(), first, count, planted })?;
        let mut left = count as usize;
        while left > 0 {
            let frames = self.receive(|reply| match reply {
                Reply::Frames { frames } if (1..=left).contains(&frames.len()) => Some(frames),
                _ => None,
            })?;
            left -= frames.len();
            take(&frames)?;
        }
        Ok(())
    }

    pub fn capture(&mut self, variant: &Name, take: Take) -> Result<RgbImage> {
        const NAME: &str = "capture.png";
        let path = self.scratch().join(NAME);
        self.send(Request::Capture { variant: variant.clone(), take, path })?;
        self.receive(|reply| (reply == Reply::Captured).then_some(()))?;
        Ok(self.picture(NAME)?.into_rgb8())
    }

    pub fn count(&mut self, variant: &Name) -> Result<Census> {
        self.send(Request::Count { variant: variant.clone() })?;
        self.receive(|reply| match reply {
            Reply::Counted(census) if !census.timeline.is_empty() => Some(census),
            _ => None,
        })
    }

    /// Empty if the worker cannot. Its pictures can be had until the next inspection.
    pub fn inspect(&mut self, variant: &Name, effort: Option<Effort>) -> Result<Inspection> {
        if !self.can(protocol::INSPECT) {
            return Ok(Inspection::default());
        }
        self.send(Request::Inspect {
            variant: variant.clone(),
            folder: self.scratch().to_owned(),
            effort,
        })?;
        self.receive(
            |reply| if let Reply::Inspected(inspection) = reply { Some(inspection) } else { None },
        )
    }

    /// A picture that the worker wrote.
    pub fn picture(&self, name: &str) -> Result<DynamicImage> {
        pictures::read(&self.scratch().join(name)).map_err(|error| error.with_fault(Fault::Machine))
    }
}
