//! The requests of the protocol, as calls on a worker.

use std::path::Path;
use std::time::Instant;

use image::{DynamicImage, RgbImage};

use super::Worker;
use super::protocol::{
    self, Brief, Census, Device, Effort, FrameTiming, Inspection, Loaded, Prepared, Reply, Request,
    Take,
};
use crate::analysis::quality::Shot;
use crate::error::{Error, Fault, Result};
use crate::evidence::pictures;
use crate::experiment::{Backend, Name, Source};
use crate::record::Adapter;

const MOST_TRIANGLES: u64 = 1 << 40;

/// What is wrong with a frame, after which a worker has `claimed` so many of the seconds `elapsed`.
fn impossible(
    frame: &FrameTiming,
    expected: Option<u32>,
    claimed: f64,
    elapsed: f64,
) -> Option<String> {
    // A browser rounds its clock, and two clocks may run a little apart.
    let most = 1.1 * elapsed + 0.01;
    let passed = || format!("and only {elapsed:.3} s have passed; times are in nanoseconds");
    let FrameTiming { counts, scene_frame, gpu, .. } = frame;
    Some(if frame.seconds() == 0.0 {
        "a frame took no time".into()
    } else if claimed > most {
        format!("its frames add up to {claimed:.3} s, {}", passed())
    } else if let Some(time) = gpu.gpu_ns.filter(|time| *time as f64 / 1e9 > 2.0 * most) {
        format!("gpu_ns is {time}, {}", passed())
    } else if counts.triangles > MOST_TRIANGLES {
        format!("a frame has {} triangles", counts.triangles)
    } else {
        let number = expected.filter(|number| number != scene_frame)?;
        format!("scene_frame is {scene_frame} where it should be {number}")
    })
}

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

    pub fn load(&mut self, backend: Option<Backend>, briefs: &[Brief]) -> Result<Loaded> {
        self.send(Request::Load {
            protocol: protocol::VERSION,
            backend,
            variants: briefs.to_vec(),
        })?;
        self.briefs = briefs.to_vec();
        self.receive(|reply| if let Reply::Loaded(loaded) = reply { Some(loaded) } else { None })
    }

    /// `None` if this is our own worker.
    fn brief(&self, variant: &Name) -> Option<Brief> {
        self.briefs.iter().find(|brief| brief.name == *variant).cloned()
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
        let timeline = self.brief(variant).map(|brief| brief.frames);
        if planted.is_some() && timeline.is_some() && !self.can(protocol::PLANT) {
            return Err(Error::input(format!(
                "{} cannot plant work: it lacks the capability `plant`",
                self.greeting.engine
            )));
        }
        let (started, mut left, mut claimed) = (Instant::now(), count as usize, 0.0);
        self.send(Request::Draw { variant: variant.clone(), first, count, planted })?;
        while left > 0 {
            let frames = self.receive(|reply| match reply {
                Reply::Frames { frames } if (1..=left).contains(&frames.len()) => Some(frames),
                _ => None,
            })?;
            for frame in &frames {
                let expected = timeline.map(|length| {
                    ((u64::from(first) + (count as usize - left) as u64) % u64::from(length)) as u32
                });
                claimed += frame.seconds();
                if let Some(fault) =
                    impossible(frame, expected, claimed, started.elapsed().as_secs_f64())
                {
                    return Err(self.failure(&format!("sent impossible numbers: {fault}")));
                }
                left -= 1;
            }
            take(&frames)?;
        }
        Ok(())
    }

    pub fn capture(&mut self, variant: &Name, take: Take) -> Result<RgbImage> {
        const NAME: &str = "capture.png";
        let size = self.brief(variant).map(|brief| brief.size);
        if let Some([width, height]) =
            size.filter(|_| !take.instances && !self.can(protocol::BACKGROUND))
        {
            return Ok(RgbImage::from_pixel(width, height, Shot::NO_BACKGROUND));
        }
        let path = self.scratch().join(NAME);
        self.send(Request::Capture { variant: variant.clone(), take, path })?;
        self.receive(|reply| (reply == Reply::Captured).then_some(()))?;
        let picture = self.picture(NAME).map_err(|error| {
            self.failure(&format!("wrote no PNG file that can be read: {error}"))
        })?;
        // A worker that writes nothing next time must not pass with this one.
        let _ = std::fs::remove_file(self.scratch().join(NAME));
        match size.filter(|size| *size != [picture.width(), picture.height()]) {
            Some([width, height]) => Err(self.failure(&format!(
                "captured {}×{} pixels, and not {width}×{height}",
                picture.width(),
                picture.height()
            ))),
            None => Ok(picture.into_rgb8()),
        }
    }

    pub fn count(&mut self, variant: &Name) -> Result<Census> {
        if let Some(Brief { frames, instances, atlas_bytes, .. }) = self.brief(variant) {
            let mut timeline = Vec::new();
            self.draw(variant, 0, frames, None, |frames| {
                timeline.extend(frames.iter().map(|frame| frame.counts));
                Ok(())
            })?;
            return Ok(Census { instances, atlas_bytes, timeline, activity: Vec::new() });
        }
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
