//! The offscreen renderer, and the only user of wgpu.

mod atlas;
mod bake;
mod binding;
mod card;
mod context;
mod frame;
mod gpu;
mod gpu_scene;
mod material;
mod mesh;
mod part;
mod pass;
mod pipelines;
mod queries;
mod shaders;
#[cfg(test)]
mod tests;
mod textures;

pub(crate) use atlas::Atlas;
pub use gpu::adapters;
pub(crate) use gpu_scene::GpuScene;
pub(crate) use pass::Submitted;
pub(crate) use queries::TIMED_FRAMES;

use image::RgbaImage;

use crate::error::Result;
use crate::record::{Adapter, Counts};
use crate::scene::{DrawList, Group, Scene};
use context::Context;
use gpu::Gpu;
use queries::{GpuTimes, Queries, Query};

pub struct Renderer {
    context: Context,
    queries: Queries,
}

impl Renderer {
    /// Opens `adapter`. Among several that look alike, `nth` says which.
    pub fn open(adapter: &Adapter, nth: usize) -> Result<Self> {
        let gpu = Gpu::open(adapter, nth)?;
        Ok(Self { queries: Queries::new(&gpu), context: Context::new(gpu) })
    }

    pub fn adapter(&self) -> &Adapter {
        &self.context.gpu.adapter
    }

    /// Bakes the finest level of a group's model, if the group has an impostor.
    pub fn bake(&mut self, group: &Group) -> Result<Option<Atlas>> {
        let Some(impostor) = &group.impostor else { return Ok(None) };
        bake::atlas(&mut self.context, group, impostor).map(Some)
    }

    /// Puts a scene on the GPU, with an atlas for each group that has an impostor.
    pub fn upload(&mut self, scene: &Scene, atlases: &[Option<Atlas>]) -> Result<GpuScene> {
        let ground_colors = bake::ground_colors(&mut self.context, scene)?;
        let mut gpu_scene =
            GpuScene::new(&mut self.context, scene, atlases, ground_colors.as_ref())?;
        pass::warm_up(&self.context.gpu, &mut gpu_scene, scene)?;
        Ok(gpu_scene)
    }

    /// Encodes and submits a frame, whose GPU time goes into `slot`, below [`TIMED_FRAMES`].
    pub fn submit(&self, gpu_scene: &mut GpuScene, list: &DrawList, slot: u32) -> Submitted {
        pass::submit(
            &self.context.gpu,
            gpu_scene,
            list,
            self.queries.timestamps(slot, gpu_scene.passes()),
        )
    }

    /// Blocks until the GPU has finished all that was submitted.
    pub fn wait(&self) -> Result<()> {
        self.context.gpu.wait()
    }

    /// The GPU time of the first `slots` slots, all of which must have been submitted for `gpu_scene`.
    /// Empty if the adapter has no timestamps.
    pub fn gpu_times(&self, gpu_scene: &GpuScene, slots: u32) -> Result<Vec<GpuTimes>> {
        self.queries.durations(&self.context.gpu, slots, gpu_scene.passes())
    }

    pub fn capture(&self, gpu_scene: &mut GpuScene, list: &DrawList) -> Result<RgbaImage> {
        pass::capture(&self.context.gpu, gpu_scene, list)
    }

    /// Our counts of a frame and the triangles that the driver counted, if it can.
    pub fn tally(
        &self,
        gpu_scene: &mut GpuScene,
        list: &DrawList,
    ) -> Result<Option<(Counts, u64)>> {
        let Some(set) = &self.queries.statistics else { return Ok(None) };
        let gpu = &self.context.gpu;
        let counts = pass::submit(gpu, gpu_scene, list, Query::Statistics(set, 0)).counts;
        let by_pass = self.queries.read(gpu, set, gpu_scene.passes())?;
        Ok(Some((counts, by_pass.iter().sum())))
    }
}
