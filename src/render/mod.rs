//! The offscreen renderer, and the only user of wgpu.

mod atlas;
mod card;
mod gpu;
mod model;
mod pass;
mod piece;
mod pipelines;
mod queries;
mod shaders;
mod stage;
mod target;
#[cfg(test)]
mod tests;
mod textures;
mod upload;

pub use atlas::Atlas;
pub use gpu::adapters;
pub use pass::Submitted;
pub use queries::TIMED_FRAMES;
pub use stage::Stage;

use std::sync::Arc;

use image::RgbaImage;

use crate::asset::Model;
use crate::error::Result;
use crate::record::{Adapter, Counts, GpuTimes};
use crate::scene::{Batch, DrawList, Instance, Scene, Shape};
use gpu::Gpu;
use model::StagedModel;
use pipelines::Pipelines;
use queries::{Queries, Query};
use target::Target;

pub struct Renderer {
    gpu: Gpu,
    pipelines: Pipelines,
    queries: Queries,
    /// One for each size and each model, so that memory does not grow with the number of variants.
    targets: Vec<Target>,
    shadow_maps: Vec<wgpu::TextureView>,
    models: Vec<(Arc<Model>, Arc<StagedModel>)>,
}

impl Renderer {
    /// Opens `adapter`. Among several that look alike, `nth` says which.
    pub fn open(adapter: &Adapter, nth: usize) -> Result<Self> {
        let gpu = Gpu::open(adapter, nth)?;
        let pipelines = Pipelines::new(&gpu.device);
        Ok(Self {
            queries: Queries::new(&gpu),
            pipelines,
            gpu,
            targets: Vec::new(),
            shadow_maps: Vec::new(),
            models: Vec::new(),
        })
    }

    pub fn adapter(&self) -> &Adapter {
        &self.gpu.adapter
    }

    /// Puts a scene on the GPU, with an atlas for each group that has an impostor.
    pub fn stage(&mut self, scene: &Scene, atlases: &[Option<Atlas>]) -> Result<Stage> {
        let mut stage = Stage::new(self, scene, atlases)?;
        // Drivers compile shaders on first use, which must not fall in a timed frame.
        let shapes =
            scene.groups.iter().zip(atlases).enumerate().flat_map(|(index, (group, atlas))| {
                let meshes = (0..group.model.levels.len() as u8).map(Shape::Mesh);
                meshes.chain(atlas.as_ref().map(|_| Shape::Card)).map(move |shape| (index, shape))
            });
        let mut list = DrawList::of(scene.view(0), Instance::AT_ORIGIN, shapes);
        let fading = list.batches.iter().filter(|batch| scene.groups[batch.group].fade > 0);
        list.batches
            .extend(Vec::from_iter(fading.map(|batch| Batch { fades: true, ..batch.clone() })));
        list.blended.clone_from(&list.batches);
        list.shadow = scene.background(0).shadow;
        list.casters.extend(list.batches.iter().filter(|_| scene.shadows.is_some()).cloned());
        self.draw(&mut stage, &list, Query::None);
        self.draw(&mut stage, &list.without_instances(), Query::None);
        self.wait()?;
        Ok(stage)
    }

    fn target(&mut self, size: [u32; 2], samples: u32) -> Result<Target> {
        if let Some(known) = self
            .targets
            .iter()
            .find(|target| (target.size, target.depth.texture().sample_count()) == (size, samples))
        {
            return Ok(known.clone());
        }
        Ok(self.targets.push_mut(Target::new(&self.gpu, size, samples)?).clone())
    }

    fn shadow_map(&mut self, side: u32) -> Result<wgpu::TextureView> {
        if let Some(known) = self.shadow_maps.iter().find(|map| map.texture().width() == side) {
            return Ok(known.clone());
        }
        Ok(self.shadow_maps.push_mut(target::shadow_map(&self.gpu, side)?).clone())
    }

    fn model(&mut self, model: &Arc<Model>) -> Result<Arc<StagedModel>> {
        if let Some((_, staged)) = self.models.iter().find(|(known, _)| Arc::ptr_eq(known, model)) {
            return Ok(staged.clone());
        }
        let staged = Arc::new(StagedModel::new(&self.gpu, &self.pipelines, model)?);
        self.models.push((model.clone(), staged.clone()));
        Ok(staged)
    }

    /// Encodes and submits a frame, whose GPU time goes into `slot`, below [`TIMED_FRAMES`].
    pub fn submit(&self, stage: &mut Stage, list: &DrawList, slot: u32) -> Submitted {
        self.draw(stage, list, self.queries.timestamps(slot, stage.passes()))
    }

    /// Blocks until the GPU has finished all that was submitted.
    pub fn wait(&self) -> Result<()> {
        self.gpu.wait()
    }

    /// The GPU time of the first `slots` slots, all of which must have been submitted for `stage`.
    pub fn gpu_times(&self, stage: &Stage, slots: u32) -> Result<Vec<GpuTimes>> {
        self.queries.durations(&self.gpu, slots, stage.passes())
    }

    pub fn capture(&self, stage: &mut Stage, list: &DrawList) -> Result<RgbaImage> {
        self.draw(stage, list, Query::None);
        stage.target.read(&self.gpu)
    }

    /// Our counts of a frame and the triangles that the driver counted, if it can.
    pub fn tally(&self, stage: &mut Stage, list: &DrawList) -> Result<Option<(Counts, u64)>> {
        let Some(query) = self.queries.statistics() else { return Ok(None) };
        let counts = self.draw(stage, list, query).counts;
        Ok(Some((counts, self.queries.triangles(&self.gpu, stage.passes())?)))
    }
}
