//! All that one draw call binds, but for its instances.

use glam::Vec4;

use super::atlas::Atlas;
use super::model::StagedPart;
use super::pipelines::bind_group;
use super::shaders::{Card, Pass, Program, Shadows, Subject};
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
    /// Group 3: its wind, or the covers of the ground.
    pub uniform: Option<wgpu::BindGroup>,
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
        let wind = wind.filter(|wind| wind.strength > 0.0);
        let Scene { shading, sampling, .. } = *scene;
        let seen = Pass::Scene {
            shadows: if shadowed { Shadows::Mapped } else { Shadows::Off },
            shading,
            sampling,
        };
        let passes = &[seen, Pass::Shadow][..1 + usize::from(shadowed && group.is_some())];
        let fadings = &[false, true][..1 + usize::from(group.is_some_and(|group| group.fade > 0))];
        let program = |pass, fades| Program { subject, pass, windy: wind.is_some(), fades };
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
            uniform: wind.map(|wind| {
                let (sin, cos) = libm::sincos(wind.direction.to_radians());
                let values = [sin * wind.strength, cos * wind.strength, wind.frequency, 0.0];
                self.uniform("wind", &[Vec4::from(values.map(|value| value as f32))])
            }),
            vertices: Vec::new(),
            indices: None,
            corners: 3,
            is_blended: program(seen, false).blends(),
        }
    }

    fn uniform(&self, label: &str, values: &[Vec4]) -> wgpu::BindGroup {
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let buffer = self.gpu.buffer(label, size_of_val(values) as u64, usage);
        self.gpu.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(values));
        bind_group(
            &self.gpu.device,
            label,
            &self.pipelines.uniform_layout,
            [buffer.as_entire_binding()],
        )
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
        let &Impostor { layout, blend, depth, .. } = impostor;
        let stretched = impostor.is_stretched();
        let unlit = group.model.levels[0].parts.iter().all(|part| part.material.unlit);
        let indices = Mesh::fan(impostor.outlines[0].len());
        Ok(Piece {
            bindings: [Some(card::bind(&self.gpu, &self.pipelines, impostor, atlas)?), None],
            indices: Some(self.gpu.filled("card corners", &indices, wgpu::BufferUsages::INDEX)?),
            corners: indices.len() as u32,
            ..self.piece(
                scene,
                Some(group),
                Subject::Card(Card { layout, stretched, blend, depth, unlit }),
            )
        })
    }

    pub(super) fn ground_pieces(&mut self, scene: &Scene) -> Result<Vec<Piece>> {
        let Some(terrain) = &scene.terrain else { return Ok(Vec::new()) };
        // Four colours, and then the sides, the tops and whether distances are horizontal.
        let mut covers = [Vec4::ZERO; 7];
        for (index, cover) in scene.covers.iter().enumerate() {
            let group = &scene.groups[cover.group];
            let speck = self.speck(group)?;
            covers[index] = speck.color.extend(0.0);
            covers[4][index] = speck.side;
            covers[5][index] = speck.top;
            covers[6][index] = f32::from(matches!(group.levels, LevelRule::Distance(_)));
        }
        let (staged, is_covered) = (self.model(&terrain.model)?, !scene.covers.is_empty());
        let pieces =
            staged.levels[0].iter().zip(&terrain.model.levels[0].parts).map(|(staged, part)| {
                let mut piece = self.mesh_piece(
                    scene,
                    None,
                    staged,
                    Subject::Ground(staged.surface, is_covered),
                );
                if is_covered {
                    piece.uniform = Some(self.uniform("covers", &covers));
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
