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
use crate::scene::{Batch, DrawList, Instance, Remnant, Scene, Shape};

pub struct Stage {
    pub(super) target: Target,
    pub(super) shadow_map: Option<wgpu::TextureView>,
    /// Of one texel. The shadows' pass keeps its queries when it has no map to clear.
    pub(super) idle_map: wgpu::TextureView,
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
    /// All its instances, if it has cells.
    resident: Option<wgpu::Buffer>,
}

pub(super) struct Draw<'a> {
    pub piece: &'a Piece,
    pub pipeline: &'a wgpu::RenderPipeline,
    pub instance_buffer: &'a wgpu::Buffer,
    pub instances: Range<u32>,
    /// The sky has none, and no instances.
    pub index_buffer: Option<&'a wgpu::Buffer>,
    pub corners: Range<u32>,
}

impl<'a> Draw<'a> {
    fn new(
        piece: &'a Piece,
        pipeline: &'a wgpu::RenderPipeline,
        instance_buffer: &'a wgpu::Buffer,
        instances: Range<u32>,
    ) -> Self {
        Self {
            piece,
            pipeline,
            instance_buffer,
            instances,
            index_buffer: piece.indices.as_ref(),
            corners: 0..piece.corners,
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
            let card = card.collect::<Result<_>>()?;
            let resident = group.cells.first().map(|_| {
                renderer.gpu.filled("instances", &group.instances, wgpu::BufferUsages::VERTEX)
            });
            Ok(StagedGroup { levels, card, resident: resident.transpose()? })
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
            idle_map: renderer.shadow_map(1)?,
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
            triangles: total.triangles + (draw.corners.len() / 3 * draw.instances.len()) as u64,
            draws: total.draws + 1,
        })
    }

    /// Instances first, since they hide much of the ground, and then the sky. What is blended
    /// comes last, from far to near.
    pub(super) fn draws<'a>(&'a self, list: &'a DrawList) -> impl Iterator<Item = Draw<'a>> {
        let alone = |piece: &'a Piece| {
            // The ground's second pipeline does not look for shadows.
            let own = &piece.pipelines[0];
            Draw::new(
                piece,
                own.get(usize::from(list.casters.is_empty())).unwrap_or(&own[0]),
                &self.origin,
                0..1,
            )
        };
        let ground = move |blended| {
            self.ground.iter().filter(move |piece| piece.is_blended == blended).map(alone)
        };
        let solid = list.batches.iter().flat_map(|batch| self.batch(list, batch, 0));
        let blended = list.blended.iter().flat_map(|batch| self.batch(list, batch, 0));
        solid
            .filter(|draw| !draw.piece.is_blended)
            .chain(ground(false))
            .chain(self.sky.iter().map(alone))
            .chain(ground(true))
            .chain(blended.filter(|draw| draw.piece.is_blended))
    }

    pub(super) fn casts<'a>(&'a self, list: &'a DrawList) -> impl Iterator<Item = Draw<'a>> {
        list.casters.iter().flat_map(|batch| self.batch(list, batch, 1))
    }

    fn batch<'a>(
        &'a self,
        list: &'a DrawList,
        batch: &'a Batch,
        pass: usize,
    ) -> impl Iterator<Item = Draw<'a>> {
        let (group, frame) = (&self.groups[batch.group], &self.frame_data);
        let pieces = match batch.shape {
            Shape::Mesh(level) => &group.levels[usize::from(level)],
            Shape::Card => &group.card,
        };
        let instances = &batch.instances;
        let buffer =
            group.resident.as_ref().filter(|_| batch.is_resident).unwrap_or(&frame.instances);
        pieces.iter().zip(0..).flat_map(move |(piece, part)| {
            let draw = move |instances| {
                Draw::new(
                    piece,
                    &piece.pipelines[pass][usize::from(batch.fades)],
                    buffer,
                    instances,
                )
            };
            let remnants = list.remnants[batch.remnants.clone()]
                .iter()
                .filter(move |remnant| remnant.part == part);
            let remnants = remnants.map(move |Remnant { instance, indices, .. }| Draw {
                index_buffer: Some(&frame.indices),
                corners: indices.clone(),
                ..draw(*instance..instance + 1)
            });
            remnants.chain((!instances.is_empty()).then(|| draw(instances.clone())))
        })
    }
}
