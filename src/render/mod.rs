//! The offscreen renderer, and the only user of wgpu.

mod atlas;
mod gpu;
mod pass;
mod pipelines;
mod queries;
mod stage;
mod target;
#[cfg(test)]
mod tests;
mod upload;

pub use atlas::Atlas;
pub use gpu::adapters;
pub use queries::TIMED_FRAMES;
pub use stage::Stage;

use image::RgbaImage;

use crate::error::Result;
use crate::record::{Adapter, Counts};
use crate::scene::{DrawList, Instance, Scene, Shape};
use gpu::Gpu;
use pipelines::Pipelines;
use queries::{Queries, Query};
use target::Target;

pub struct Renderer {
    gpu: Gpu,
    pipelines: Pipelines,
    queries: Queries,
    /// One for each size, so that memory does not grow with the number of variants.
    targets: Vec<Target>,
}

impl Renderer {
    /// Opens `adapter`. Among several that look alike, `nth` says which.
    pub fn open(adapter: &Adapter, nth: usize) -> Result<Self> {
        let gpu = Gpu::open(adapter, nth)?;
        let pipelines = Pipelines::new(&gpu.device);
        Ok(Self { queries: Queries::new(&gpu), pipelines, gpu, targets: Vec::new() })
    }

    pub fn adapter(&self) -> &Adapter {
        &self.gpu.adapter
    }

    /// Puts a scene on the GPU, with an atlas for each group that has an impostor.
    pub fn stage(&mut self, scene: &Scene, atlases: &[Option<Atlas>]) -> Result<Stage> {
        if !self.targets.iter().any(|target| target.size == scene.size) {
            self.targets.push(Target::new(&self.gpu, scene.size)?);
        }
        let target = self.targets.iter().find(|target| target.size == scene.size);
        let target = target.expect("just made").clone();
        let mut stage = Stage::new(&self.gpu, &self.pipelines, target, scene, atlases)?;

        // Drivers compile shaders on first use, which must not fall in a timed frame.
        let shapes = atlases.iter().enumerate().flat_map(|(group, atlas)| {
            [Some(Shape::Mesh(0)), atlas.as_ref().map(|_| Shape::Card)]
                .into_iter()
                .flatten()
                .map(move |shape| (group, shape))
        });
        let list = DrawList::of(scene.view(0), Instance::AT_ORIGIN, shapes);
        self.draw(&mut stage, &list, Query::None);
        self.wait()?;
        Ok(stage)
    }

    /// Encodes and submits a frame, whose GPU time goes into `slot`, below [`TIMED_FRAMES`].
    pub fn submit(&self, stage: &mut Stage, list: &DrawList, slot: u32) -> Counts {
        self.draw(stage, list, self.queries.timestamps(slot))
    }

    /// Blocks until the GPU has finished all that was submitted.
    pub fn wait(&self) -> Result<()> {
        self.gpu.wait()
    }

    /// The GPU time of the first `slots` slots, all of which must have been submitted.
    pub fn gpu_nanoseconds(&self, slots: u32) -> Result<Vec<Option<u64>>> {
        self.queries.durations(&self.gpu, slots)
    }

    pub fn capture(&self, stage: &mut Stage, list: &DrawList) -> Result<RgbaImage> {
        self.draw(stage, list, Query::None);
        stage.target.read(&self.gpu)
    }

    /// Our counts of a frame and the triangles that the driver counted, if it can.
    pub fn tally(&self, stage: &mut Stage, list: &DrawList) -> Result<Option<(Counts, u64)>> {
        let Some(query) = self.queries.statistics() else { return Ok(None) };
        let counts = self.draw(stage, list, query);
        Ok(Some((counts, self.queries.triangles(&self.gpu)?)))
    }
}
