//! A scene's meshes and atlases on the GPU, and the draw calls that a frame makes of them.

use std::ops::Range;

use wgpu::util::DeviceExt;

use super::atlas::Atlas;
use super::gpu::Gpu;
use super::pipelines::Pipelines;
use super::target::Target;
use super::upload::FrameData;
use crate::asset::Mesh;
use crate::error::Result;
use crate::record::Counts;
use crate::scene::{DrawList, Instance, Scene, Shape};

pub struct Stage {
    pub(super) target: Target,
    pub(super) frame_data: FrameData,
    groups: Vec<StagedGroup>,
    ground: Option<StagedMesh>,
    sky: bool,
    /// The corners of a card.
    pub(super) quad: wgpu::Buffer,
    /// The ground's one instance.
    origin: wgpu::Buffer,
}

struct StagedGroup {
    levels: Vec<StagedMesh>,
    card: Option<wgpu::BindGroup>,
}

pub(super) struct StagedMesh {
    pub vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    index_count: u32,
}

pub(super) struct Draw<'a> {
    pub geometry: Geometry<'a>,
    pub instance_buffer: &'a wgpu::Buffer,
    pub instances: Range<u32>,
}

pub(super) enum Geometry<'a> {
    Mesh(&'a StagedMesh),
    Card(&'a wgpu::BindGroup),
    Sky,
}

impl Geometry<'_> {
    pub fn corners(&self) -> Range<u32> {
        match self {
            Self::Mesh(mesh) => 0..mesh.index_count,
            Self::Card(_) => 0..6,
            Self::Sky => 0..3,
        }
    }
}

impl Stage {
    pub(super) fn new(
        gpu: &Gpu,
        pipelines: &Pipelines,
        target: Target,
        scene: &Scene,
        atlases: &[Option<Atlas>],
    ) -> Result<Self> {
        let groups = scene.groups.iter().zip(atlases).map(|(group, atlas)| StagedGroup {
            levels: group.model.levels.iter().map(|mesh| StagedMesh::new(gpu, mesh)).collect(),
            card: atlas.as_ref().map(|atlas| atlas.bind(gpu, pipelines)),
        });
        Ok(Self {
            target,
            frame_data: FrameData::new(gpu, pipelines, scene.instance_count())?,
            groups: groups.collect(),
            ground: scene.terrain.as_ref().map(|terrain| StagedMesh::new(gpu, &terrain.mesh)),
            sky: scene.sky,
            quad: filled(gpu, "card corners", &[0u32, 2, 1, 1, 2, 3], wgpu::BufferUsages::INDEX),
            origin: filled(gpu, "origin", &[Instance::AT_ORIGIN], wgpu::BufferUsages::VERTEX),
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

    /// Instances first, since they hide much of the ground, and the sky last.
    pub(super) fn draws<'a>(&'a self, list: &'a DrawList) -> impl Iterator<Item = Draw<'a>> {
        let batches = list.batches.iter().map(|batch| {
            let group = &self.groups[batch.group];
            let geometry = match batch.shape {
                Shape::Mesh(level) => Geometry::Mesh(&group.levels[usize::from(level)]),
                Shape::Card => Geometry::Card(group.card.as_ref().expect("staged with an atlas")),
            };
            Draw {
                geometry,
                instance_buffer: &self.frame_data.instances,
                instances: batch.instances.clone(),
            }
        });
        let backdrop =
            self.ground.iter().map(Geometry::Mesh).chain(self.sky.then_some(Geometry::Sky));
        batches.chain(backdrop.map(|geometry| Draw {
            geometry,
            instance_buffer: &self.origin,
            instances: 0..1,
        }))
    }
}

impl StagedMesh {
    fn new(gpu: &Gpu, mesh: &Mesh) -> Self {
        Self {
            vertices: filled(gpu, "vertices", &mesh.vertices, wgpu::BufferUsages::VERTEX),
            indices: filled(gpu, "indices", &mesh.indices, wgpu::BufferUsages::INDEX),
            index_count: mesh.indices.len() as u32,
        }
    }
}

pub(super) fn filled<T: bytemuck::Pod>(
    gpu: &Gpu,
    label: &str,
    items: &[T],
    usage: wgpu::BufferUsages,
) -> wgpu::Buffer {
    let contents = bytemuck::cast_slice(items);
    gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: Some(label),
        contents,
        usage,
    })
}
