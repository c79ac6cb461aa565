//! A scene on the GPU, and the draw calls that a frame makes of it.

use std::ops::Range;

use super::Renderer;
use super::atlas::Atlas;
use super::piece::Piece;
use super::shaders::Subject;
use super::target::Target;
use super::upload::FrameData;
use crate::error::Result;
use crate::record::Counts;
use crate::scene::{Batch, DrawList, Instance, Scene, Shape};

pub struct Stage {
    pub(super) target: Target,
    pub(super) shadow_map: Option<wgpu::TextureView>,
    pub(super) frame_data: FrameData,
    groups: Vec<StagedGroup>,
    ground: Vec<Piece>,
    sky: Option<Piece>,
    /// The ground's one instance.
    origin: wgpu::Buffer,
}

struct StagedGroup {
    levels: Vec<Vec<Piece>>,
    card: Vec<Piece>,
}

pub(super) struct Draw<'a> {
    pub piece: &'a Piece,
    pub pipeline: &'a wgpu::RenderPipeline,
    pub instance_buffer: &'a wgpu::Buffer,
    pub instances: Range<u32>,
}

impl Stage {
    pub(super) fn new(
        renderer: &mut Renderer,
        scene: &Scene,
        atlases: &[Option<Atlas>],
    ) -> Result<Self> {
        let groups = scene.groups.iter().zip(atlases).map(|(group, atlas)| {
            let model = renderer.model(&group.model)?;
            let levels = model.levels.iter().map(|parts| {
                parts
                    .iter()
                    .map(|part| {
                        renderer.mesh_piece(scene, Some(group), part, Subject::Mesh(part.surface))
                    })
                    .collect()
            });
            let levels = levels.collect();
            let card = group
                .impostor
                .iter()
                .zip(atlas)
                .map(|(impostor, atlas)| renderer.card_piece(scene, group, impostor, atlas));
            Ok(StagedGroup { levels, card: card.collect::<Result<_>>()? })
        });
        let groups = groups.collect::<Result<_>>()?;
        let shadow_map =
            scene.shadows.as_ref().map(|shadows| renderer.shadow_map(shadows.size)).transpose()?;
        Ok(Self {
            groups,
            ground: renderer.ground_pieces(scene)?,
            sky: scene.sky.then(|| renderer.piece(scene, None, Subject::Sky)),
            target: renderer.target(scene.size, scene.sampling.count)?,
            frame_data: FrameData::new(
                &renderer.gpu,
                &renderer.pipelines,
                scene,
                shadow_map.as_ref(),
            )?,
            shadow_map,
            origin: renderer.gpu.filled(
                "origin",
                &[Instance::AT_ORIGIN],
                wgpu::BufferUsages::VERTEX,
            )?,
        })
    }

    /// What drawing `list` submits, in all passes.
    pub fn counts(&self, list: &DrawList) -> Counts {
        self.casts(list).chain(self.draws(list)).fold(Counts::default(), |total, draw| Counts {
            triangles: total.triangles
                + u64::from(draw.piece.corners / 3) * draw.instances.len() as u64,
            draws: total.draws + 1,
        })
    }

    /// Instances first, since they hide much of the ground, and then the sky. What is blended
    /// comes last, from far to near.
    pub(super) fn draws<'a>(&'a self, list: &'a DrawList) -> impl Iterator<Item = Draw<'a>> {
        let alone = |piece: &'a Piece| Draw {
            piece,
            pipeline: &piece.pipelines[0][0],
            instance_buffer: &self.origin,
            instances: 0..1,
        };
        let ground = move |blended| {
            self.ground.iter().filter(move |piece| piece.is_blended == blended).map(alone)
        };
        let solid = list.batches.iter().flat_map(|batch| self.batch(batch, 0, &batch.instances));
        let blended =
            list.batches.iter().rev().flat_map(|batch| self.batch(batch, 0, &batch.far_to_near));
        solid
            .filter(|draw| !draw.piece.is_blended)
            .chain(ground(false))
            .chain(self.sky.iter().map(alone))
            .chain(ground(true))
            .chain(blended.filter(|draw| draw.piece.is_blended))
    }

    pub(super) fn casts<'a>(&'a self, list: &'a DrawList) -> impl Iterator<Item = Draw<'a>> {
        list.casters.iter().flat_map(|batch| self.batch(batch, 1, &batch.instances))
    }

    fn batch<'a>(
        &'a self,
        batch: &'a Batch,
        pass: usize,
        instances: &'a Range<u32>,
    ) -> impl Iterator<Item = Draw<'a>> {
        let group = &self.groups[batch.group];
        let pieces = match batch.shape {
            Shape::Mesh(level) => &group.levels[usize::from(level)],
            Shape::Card => &group.card,
        };
        pieces.iter().map(move |piece| Draw {
            piece,
            pipeline: &piece.pipelines[pass][usize::from(batch.fades)],
            instance_buffer: &self.frame_data.instances,
            instances: instances.clone(),
        })
    }
}
