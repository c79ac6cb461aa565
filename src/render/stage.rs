//! A scene on the GPU, and the draw calls that a frame makes of it.

use std::ops::Range;

use super::Renderer;
use super::atlas::Atlas;
use super::model::StagedPart;
use super::shaders::{Pass, Program, Subject};
use super::target::Target;
use super::upload::FrameData;
use crate::asset::Alpha;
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

/// All that one draw call binds, but for its instances.
pub(super) struct Piece {
    pub pipeline: wgpu::RenderPipeline,
    pub casting: Option<wgpu::RenderPipeline>,
    /// From group 1 on.
    pub bindings: [Option<wgpu::BindGroup>; 2],
    /// From slot 1 on.
    pub vertices: Vec<wgpu::Buffer>,
    /// The sky has none, and no instances.
    pub indices: Option<wgpu::Buffer>,
    pub corners: u32,
    is_blended: bool,
}

pub(super) struct Draw<'a> {
    pub piece: &'a Piece,
    pub instance_buffer: &'a wgpu::Buffer,
    pub instances: Range<u32>,
}

impl Renderer {
    fn piece(&mut self, scene: &Scene, subject: Subject, casts: bool) -> Piece {
        let shadowed = scene.shadows.is_some();
        let mut pipeline = |pass| self.pipelines.get(&self.gpu.device, Program { subject, pass });
        Piece {
            pipeline: pipeline(Pass::Scene { shadowed }),
            casting: (casts && shadowed).then(|| pipeline(Pass::Shadow)),
            bindings: [None, None],
            vertices: Vec::new(),
            indices: None,
            corners: 3,
            is_blended: matches!(subject, Subject::Mesh(surface) if surface.material.alpha == Alpha::Blend),
        }
    }

    fn pieces(&mut self, scene: &Scene, parts: &[StagedPart], casts: bool) -> Vec<Piece> {
        let pieces = parts.iter().cloned().map(
            |StagedPart { vertices, indices, index_count, surface, bindings }| Piece {
                bindings,
                vertices,
                indices: Some(indices),
                corners: index_count,
                ..self.piece(scene, Subject::Mesh(surface), casts)
            },
        );
        pieces.collect()
    }

    fn card(&mut self, scene: &Scene, atlas: &Atlas) -> Result<Piece> {
        let quad = [0u32, 2, 1, 1, 2, 3];
        Ok(Piece {
            bindings: [Some(atlas.bind(&self.gpu, &self.pipelines)?), None],
            indices: Some(self.gpu.filled("card corners", &quad, wgpu::BufferUsages::INDEX)?),
            corners: quad.len() as u32,
            ..self.piece(scene, Subject::Card, true)
        })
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
            Ok(StagedGroup {
                levels: model
                    .levels
                    .iter()
                    .map(|level| renderer.pieces(scene, level, true))
                    .collect(),
                card: atlas
                    .iter()
                    .map(|atlas| renderer.card(scene, atlas))
                    .collect::<Result<_>>()?,
            })
        });
        let groups = groups.collect::<Result<_>>()?;
        let ground =
            scene.terrain.as_ref().map(|terrain| renderer.model(&terrain.model)).transpose()?;
        let shadow_map =
            scene.shadows.as_ref().map(|shadows| renderer.shadow_map(shadows.size)).transpose()?;
        Ok(Self {
            groups,
            ground: ground
                .map_or(Vec::new(), |ground| renderer.pieces(scene, &ground.levels[0], false)),
            sky: scene.sky.then(|| renderer.piece(scene, Subject::Sky, false)),
            target: renderer.target(scene.size)?,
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
        let alone = |piece| Draw { piece, instance_buffer: &self.origin, instances: 0..1 };
        let ground = move |blended| {
            self.ground.iter().filter(move |piece| piece.is_blended == blended).map(alone)
        };
        let solid = list
            .batches
            .iter()
            .flat_map(|batch| self.batch(batch, &batch.instances))
            .filter(|draw| !draw.piece.is_blended);
        let blended = list
            .batches
            .iter()
            .rev()
            .flat_map(|batch| self.batch(batch, &batch.far_to_near))
            .filter(|draw| draw.piece.is_blended);
        solid
            .chain(ground(false))
            .chain(self.sky.iter().map(alone))
            .chain(ground(true))
            .chain(blended)
    }

    pub(super) fn casts<'a>(&'a self, list: &'a DrawList) -> impl Iterator<Item = Draw<'a>> {
        list.casters.iter().flat_map(|batch| self.batch(batch, &batch.instances))
    }

    fn batch<'a>(
        &'a self,
        batch: &Batch,
        instances: &'a Range<u32>,
    ) -> impl Iterator<Item = Draw<'a>> + use<'a> {
        let group = &self.groups[batch.group];
        let pieces = match batch.shape {
            Shape::Mesh(level) => &group.levels[usize::from(level)],
            Shape::Card => &group.card,
        };
        pieces.iter().map(|piece| Draw {
            piece,
            instance_buffer: &self.frame_data.instances,
            instances: instances.clone(),
        })
    }
}
