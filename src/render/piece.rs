//! All that one draw call binds, but for its instances.

use glam::Vec4;

use super::atlas::Atlas;
use super::model::StagedPart;
use super::shaders::{Card, Covers, Pass, Program, Shadows, Subject};
use super::{Renderer, card};
use crate::asset::Mesh;
use crate::error::Result;
use crate::scene::{Group, Impostor, LevelRule, Scene};

pub struct Piece {
    /// For the scene and, if it casts, for the shadows: solid and, if its group fades, dithered.
    /// The second of the ground is for a frame in which nothing casts.
    pub pipelines: Vec<Vec<wgpu::RenderPipeline>>,
    /// From group 1 on.
    pub bindings: [Option<wgpu::BindGroup>; 2],
    /// From slot 1 on.
    pub vertices: Vec<wgpu::Buffer>,
    /// The sky has none, and no instances.
    pub indices: Option<wgpu::Buffer>,
    pub corners: u32,
    pub is_blended: bool,
}

impl Renderer {
    /// Only what belongs to a group casts, fades or sways.
    pub(super) fn piece(
        &mut self,
        scene: &Scene,
        group: Option<&Group>,
        subject: Subject,
    ) -> Piece {
        let (shadowed, wind) = (scene.shadows.is_some(), group.and_then(|group| group.wind));
        let Scene { shading, sampling, .. } = *scene;
        let seen = Pass::Scene {
            shadows: if shadowed { Shadows::Mapped } else { Shadows::Off },
            shading,
            sampling,
        };
        let passes = &[seen, Pass::Shadow][..1 + usize::from(shadowed && group.is_some())];
        let fadings = &[false, true][..1 + usize::from(group.is_some_and(|group| group.fade > 0))];
        let program = |pass, fades| Program { subject, pass, wind, fades };
        let mut pipelines = |pass: &Pass| {
            fadings
                .iter()
                .map(|fades| self.pipelines.get(&self.gpu.device, program(*pass, *fades)))
                .collect()
        };
        let mut pipelines: Vec<Vec<_>> = passes.iter().map(&mut pipelines).collect();
        if shadowed && matches!(subject, Subject::Ground(..)) {
            let sunny = Pass::Scene { shadows: Shadows::Empty, shading, sampling };
            pipelines[0].push(self.pipelines.get(&self.gpu.device, program(sunny, false)));
        }
        Piece {
            pipelines,
            bindings: [None, None],
            vertices: Vec::new(),
            indices: None,
            corners: 3,
            is_blended: program(seen, false).blends(),
        }
    }

    pub(super) fn mesh_piece(
        &mut self,
        scene: &Scene,
        group: Option<&Group>,
        part: &StagedPart,
        subject: Subject,
    ) -> Piece {
        let StagedPart { vertices, indices, index_count, bindings, .. } = part.clone();
        Piece {
            bindings,
            vertices,
            indices: Some(indices),
            corners: index_count,
            ..self.piece(scene, group, subject)
        }
    }

    pub(super) fn card_piece(
        &mut self,
        scene: &Scene,
        group: &Group,
        impostor: &Impostor,
        atlas: &Atlas,
    ) -> Result<Piece> {
        let &Impostor { layout, views, cell, blend, depth, .. } = impostor;
        let unlit = group.model.levels[0].parts.iter().all(|part| part.material.unlit);
        let indices = Mesh::fan(impostor.outlines[0].len());
        Ok(Piece {
            bindings: [Some(card::bind(&self.gpu, &self.pipelines, impostor, atlas)?), None],
            indices: Some(self.gpu.filled("card corners", &indices, wgpu::BufferUsages::INDEX)?),
            corners: indices.len() as u32,
            ..self.piece(
                scene,
                Some(group),
                Subject::Card(Card { layout, views, cell, blend, depth, unlit }),
            )
        })
    }

    pub(super) fn ground_pieces(&mut self, scene: &Scene) -> Result<Vec<Piece>> {
        let Some(terrain) = &scene.terrain else { return Ok(Vec::new()) };
        let mut covers = Covers::default();
        for (slot, cover) in covers.iter_mut().zip(&scene.covers) {
            let group = &scene.groups[cover.group];
            *slot = (self.speck(group)?, matches!(group.levels, LevelRule::Distance(_)));
        }
        let (staged, covers) = (self.model(&terrain.model)?, scene.covers.first().map(|_| covers));
        let pieces =
            staged.levels[0].iter().zip(&terrain.model.levels[0].parts).map(|(staged, part)| {
                let mut piece =
                    self.mesh_piece(scene, None, staged, Subject::Ground(staged.surface, covers));
                if covers.is_some() {
                    let densities = part.mesh.vertices.iter().map(|vertex| {
                        Vec4::from_array(std::array::from_fn(|at| {
                            scene.covers.get(at).map_or(0.0, |cover| cover.density(vertex.position))
                        }))
                    });
                    piece.vertices.push(self.gpu.filled(
                        "densities",
                        &Vec::from_iter(densities),
                        wgpu::BufferUsages::VERTEX,
                    )?);
                }
                Ok(piece)
            });
        pieces.collect()
    }
}
