//! A scene on the GPU, and the draw calls that a frame makes of it.

use std::ops::Range;
use std::sync::Arc;

use super::Renderer;
use super::atlas::Atlas;
use super::model::{StagedModel, StagedPart};
use super::target::Target;
use super::upload::FrameData;
use crate::error::Result;
use crate::record::Counts;
use crate::scene::{Batch, DrawList, Instance, Scene, Shape};

pub struct Stage {
    pub(super) target: Target,
    pub(super) frame_data: FrameData,
    groups: Vec<StagedGroup>,
    ground: Option<Arc<StagedModel>>,
    sky: bool,
    /// The corners of a card.
    pub(super) quad: wgpu::Buffer,
    /// The ground's one instance.
    origin: wgpu::Buffer,
}

struct StagedGroup {
    model: Arc<StagedModel>,
    card: Option<wgpu::BindGroup>,
}

pub(super) struct Draw<'a> {
    pub geometry: Geometry<'a>,
    pub instance_buffer: &'a wgpu::Buffer,
    pub instances: Range<u32>,
}

pub(super) enum Geometry<'a> {
    Mesh(&'a StagedPart),
    Card(&'a wgpu::BindGroup),
    Sky,
}

impl Geometry<'_> {
    pub fn corners(&self) -> Range<u32> {
        match self {
            Self::Mesh(part) => 0..part.index_count,
            Self::Card(_) => 0..6,
            Self::Sky => 0..3,
        }
    }
}

impl Stage {
    pub(super) fn new(
        renderer: &mut Renderer,
        scene: &Scene,
        atlases: &[Option<Atlas>],
    ) -> Result<Self> {
        let groups = scene.groups.iter().zip(atlases).map(|(group, atlas)| {
            let card = atlas
                .as_ref()
                .map(|atlas| atlas.bind(&renderer.gpu, &renderer.pipelines))
                .transpose()?;
            Ok(StagedGroup { model: renderer.model(&group.model)?, card })
        });
        Ok(Self {
            groups: groups.collect::<Result<_>>()?,
            ground: scene
                .terrain
                .as_ref()
                .map(|terrain| renderer.model(&terrain.model))
                .transpose()?,
            target: renderer.target(scene.size)?,
            frame_data: FrameData::new(&renderer.gpu, &renderer.pipelines, scene.longest_list())?,
            sky: scene.sky,
            quad: renderer.gpu.filled(
                "card corners",
                &[0u32, 2, 1, 1, 2, 3],
                wgpu::BufferUsages::INDEX,
            )?,
            origin: renderer.gpu.filled(
                "origin",
                &[Instance::AT_ORIGIN],
                wgpu::BufferUsages::VERTEX,
            )?,
        })
    }

    /// What drawing `list` submits.
    pub fn counts(&self, list: &DrawList) -> Counts {
        self.draws(list).fold(Counts::default(), |total, draw| Counts {
            triangles: total.triangles
                + (draw.geometry.corners().len() / 3) as u64 * draw.instances.len() as u64,
            draws: total.draws + 1,
        })
    }

    /// Instances first, since they hide much of the ground, and then the sky. What is blended
    /// comes last, from far to near.
    pub(super) fn draws<'a>(&'a self, list: &'a DrawList) -> impl Iterator<Item = Draw<'a>> {
        let alone = |geometry| Draw { geometry, instance_buffer: &self.origin, instances: 0..1 };
        let ground = move |blended| {
            self.ground.iter().flat_map(move |ground| parts(&ground.levels[0], blended)).map(alone)
        };
        let solid = list.batches.iter().flat_map(|batch| self.batch(batch, false));
        let blended = list.batches.iter().rev().flat_map(|batch| self.batch(batch, true));
        solid
            .chain(ground(false))
            .chain(self.sky.then(|| alone(Geometry::Sky)))
            .chain(ground(true))
            .chain(blended)
    }

    fn batch<'a>(&'a self, batch: &'a Batch, blended: bool) -> impl Iterator<Item = Draw<'a>> {
        let group = &self.groups[batch.group];
        let (level, card) = match batch.shape {
            Shape::Mesh(level) => (group.model.levels[usize::from(level)].as_slice(), None),
            Shape::Card => (&[][..], group.card.as_ref().filter(|_| !blended)),
        };
        let instances = if blended { &batch.far_to_near } else { &batch.instances };
        let geometries = parts(level, blended).chain(card.map(Geometry::Card));
        geometries.map(|geometry| Draw {
            geometry,
            instance_buffer: &self.frame_data.instances,
            instances: instances.clone(),
        })
    }
}

fn parts(level: &[StagedPart], blended: bool) -> impl Iterator<Item = Geometry<'_>> {
    level.iter().filter(move |part| part.is_blended == blended).map(Geometry::Mesh)
}
