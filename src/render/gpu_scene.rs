//! A scene on the GPU, and the draw calls that a frame makes of it.

use std::ops::Range;

use wgpu::BufferUsages;

use super::atlas::Atlas;
use super::binding::{Bindings, Resource};
use super::card;
use super::context::Context;
use super::frame::FrameData;
use super::gpu::Gpu;
use super::material::{Opacity, Surface};
use super::mesh::{self, GroundColorsUniform};
use super::part::Part;
use super::shaders::{Geometry, Pass, ShadowMode};
use super::textures::Framebuffer;
use crate::error::Result;
use crate::experiment::Wind;
use crate::record::Counts;
use crate::scene::{Batch, DrawList, Group, Instance, Scene, Shading, Shape, Viewer};

pub struct GpuScene {
    pub(super) framebuffer: Framebuffer,
    pub(super) shadow_map: Option<wgpu::TextureView>,
    /// Of one texel. The shadows' pass keeps its queries when it has no map to clear.
    pub(super) idle_map: wgpu::TextureView,
    pub(super) frame: FrameData,
    groups: Vec<GpuGroup>,
    ground: Vec<Drawable>,
    /// For a frame in which nothing casts a shadow.
    sunlit_ground: Vec<Drawable>,
    sky: Vec<Drawable>,
    /// The one instance of the ground and of the sky.
    origin: wgpu::Buffer,
}

struct GpuGroup {
    levels: Vec<GpuShape>,
    card: GpuShape,
    /// All its instances, if it has cells.
    resident: Option<wgpu::Buffer>,
}

/// The parts of a level or a card, for each way in which its group draws them.
struct GpuShape {
    solid: Vec<Drawable>,
    fading: Vec<Drawable>,
    solid_casters: Vec<Drawable>,
    fading_casters: Vec<Drawable>,
}

pub(super) struct Drawable {
    pub part: Part,
    pub pipeline: wgpu::RenderPipeline,
}

pub(super) struct Draw<'a> {
    pub drawable: &'a Drawable,
    pub instance_buffer: &'a wgpu::Buffer,
    pub instances: Range<u32>,
    pub index_buffer: &'a wgpu::Buffer,
    pub indices: Range<u32>,
}

impl Drawable {
    fn draw<'a>(&'a self, instance_buffer: &'a wgpu::Buffer, instances: Range<u32>) -> Draw<'a> {
        let (index_buffer, indices) = (&self.part.indices, 0..self.part.index_count);
        Draw { drawable: self, instance_buffer, instances, index_buffer, indices }
    }
}

impl GpuScene {
    pub(super) fn new(
        context: &mut Context,
        scene: &Scene,
        atlases: &[Option<Atlas>],
        ground_colors: Option<&GroundColorsUniform>,
    ) -> Result<Self> {
        let shadow_map =
            scene.shadows.as_ref().map(|shadows| context.shadow_map(shadows.size)).transpose()?;
        let frame = FrameData::new(&context.gpu, scene, shadow_map.as_ref())?;
        let mut builder = Builder { context, scene, frame: &frame.eye.bindings };
        let groups = scene.groups.iter().zip(atlases);
        let groups = groups
            .map(|(group, atlas)| builder.group(group, atlas.as_ref()))
            .collect::<Result<_>>()?;
        let (ground, sky) = (builder.ground(ground_colors)?, builder.sky()?);
        let [mapped, empty] =
            [ShadowMode::Mapped, ShadowMode::Empty].map(|shadows| builder.scene_pass(shadows));
        Ok(Self {
            groups,
            ground: builder.drawables(&ground, mapped, false),
            sunlit_ground: builder.drawables(&ground, empty, false),
            sky: builder.drawables(sky.as_slice(), mapped, false),
            framebuffer: context.framebuffer(scene.size, scene.sampling.count)?,
            shadow_map,
            idle_map: context.shadow_map(1)?,
            frame,
            origin: context.gpu.filled("origin", &[Instance::AT_ORIGIN], BufferUsages::VERTEX)?,
        })
    }

    pub(super) fn passes(&self) -> u32 {
        if self.shadow_map.is_some() { 2 } else { 1 }
    }

    /// What drawing `list` submits, in all passes.
    pub fn counts(&self, list: &DrawList) -> Counts {
        let draws = self.shadow_draws(list).chain(self.scene_draws(list));
        draws.fold(Counts::default(), |total, draw| Counts {
            triangles: total.triangles + (draw.indices.len() / 3 * draw.instances.len()) as u64,
            draws: total.draws + 1,
        })
    }

    /// Instances first, since they hide much of the ground, and then the sky. What is blended
    /// comes last, from far to near.
    pub(super) fn scene_draws<'a>(&'a self, list: &'a DrawList) -> impl Iterator<Item = Draw<'a>> {
        let is_blended = |draw: &Draw<'_>| draw.drawable.part.surface.opacity == Opacity::Blended;
        let once = |drawable: &'a Drawable| drawable.draw(&self.origin, 0..1);
        let ground = if list.casters.is_empty() { &self.sunlit_ground } else { &self.ground };
        let instances = |batch| self.batch_draws(list, batch, Viewer::Camera);
        let solid =
            list.batches.iter().flat_map(instances).chain(ground.iter().chain(&self.sky).map(once));
        let blended = ground.iter().map(once).chain(list.blended.iter().flat_map(instances));
        solid.filter(move |draw| !is_blended(draw)).chain(blended.filter(is_blended))
    }

    pub(super) fn shadow_draws<'a>(&'a self, list: &'a DrawList) -> impl Iterator<Item = Draw<'a>> {
        list.casters.iter().flat_map(|batch| self.batch_draws(list, batch, Viewer::Sun))
    }

    fn batch_draws<'a>(
        &'a self,
        list: &'a DrawList,
        batch: &'a Batch,
        viewer: Viewer,
    ) -> impl Iterator<Item = Draw<'a>> {
        let group = &self.groups[batch.group];
        let shape = match batch.shape {
            Shape::Mesh(level) => &group.levels[usize::from(level)],
            Shape::Card => &group.card,
        };
        let drawables = match (viewer, batch.fades) {
            (Viewer::Camera, false) => &shape.solid,
            (Viewer::Camera, true) => &shape.fading,
            (Viewer::Sun, false) => &shape.solid_casters,
            (Viewer::Sun, true) => &shape.fading_casters,
        };
        let buffer = match &group.resident {
            Some(resident) if batch.is_resident => resident,
            _ => &self.frame.instances,
        };
        drawables.iter().zip(0..).flat_map(move |(drawable, part)| {
            // First the instances that have lost triangles to culling, each with indices of its own.
            let visible = list.visible[batch.visible.clone()].iter();
            let thinned = visible.filter(move |of| of.part == part).map(move |visible| Draw {
                index_buffer: &self.frame.indices,
                indices: visible.indices.clone(),
                ..drawable.draw(buffer, visible.instance..visible.instance + 1)
            });
            let whole = drawable.draw(buffer, batch.instances.clone());
            thinned.chain((!whole.instances.is_empty()).then_some(whole))
        })
    }
}

/// Uploads the pieces of one scene, and finds their pipelines.
struct Builder<'a> {
    context: &'a mut Context,
    scene: &'a Scene,
    frame: &'a Bindings,
}

impl Builder<'_> {
    /// `shadows` counts only if the scene has them.
    fn scene_pass(&self, shadows: ShadowMode) -> Pass {
        match (self.scene.shading, &self.scene.shadows) {
            (Shading::Lit, Some(_)) => Pass::Color(shadows, self.scene.sampling),
            (Shading::Lit, None) => Pass::Color(ShadowMode::Off, self.scene.sampling),
            (attribute, _) => Pass::Bake(attribute),
        }
    }

    fn drawables(&mut self, parts: &[Part], pass: Pass, fading: bool) -> Vec<Drawable> {
        let Context { gpu, pipelines, .. } = self.context;
        let drawable = |part: &Part| Drawable {
            part: part.clone(),
            pipeline: pipelines.get(gpu, self.frame, part, pass, fading),
        };
        parts.iter().map(drawable).collect()
    }

    fn group(&mut self, group: &Group, atlas: Option<&Atlas>) -> Result<GpuGroup> {
        let levels = self.context.model(&group.model)?;
        let gpu = &self.context.gpu;
        let card = match group.impostor.as_ref().zip(atlas) {
            Some((impostor, atlas)) => vec![card::upload(gpu, &group.model, impostor, atlas)?],
            None => Vec::new(),
        };
        let wind = group.wind.filter(|wind| wind.strength > 0.0);
        let wind = wind.map(|wind| upload_wind(gpu, wind)).transpose()?;
        let resident = (!group.cells().is_empty())
            .then(|| gpu.filled("instances", &group.instances, BufferUsages::VERTEX));

        let (seen, casts, fades) =
            (self.scene_pass(ShadowMode::Mapped), self.scene.shadows.is_some(), group.fade > 0);
        let mut shape = |mut parts: Vec<Part>| {
            parts.iter_mut().for_each(|part| part.wind = wind.clone());
            let mut drawables_if = |is_needed, pass, fading| {
                if is_needed { self.drawables(&parts, pass, fading) } else { Vec::new() }
            };
            GpuShape {
                solid: drawables_if(true, seen, false),
                fading: drawables_if(fades, seen, true),
                solid_casters: drawables_if(casts, Pass::Shadow, false),
                fading_casters: drawables_if(casts && fades, Pass::Shadow, true),
            }
        };
        Ok(GpuGroup {
            card: shape(card),
            levels: levels.into_iter().map(shape).collect(),
            resident: resident.transpose()?,
        })
    }

    fn ground(&mut self, ground_colors: Option<&GroundColorsUniform>) -> Result<Vec<Part>> {
        let Some(terrain) = &self.scene.terrain else { return Ok(Vec::new()) };
        let mut parts = self.context.model(&terrain.model)?.remove(0);
        for (part, source) in parts.iter_mut().zip(&terrain.model.levels[0].parts) {
            part.geometry = Geometry::Ground { tinted: ground_colors.is_some() };
            if let Some(uniform) = ground_colors {
                let (gpu, colors) = (&self.context.gpu, &self.scene.ground_colors);
                mesh::tint(gpu, part, &source.mesh.vertices, colors, uniform)?;
            }
        }
        Ok(parts)
    }

    fn sky(&self) -> Result<Option<Part>> {
        let surface = Surface { unlit: true, ..Surface::default() };
        self.scene
            .sky
            .then(|| Part::new(&self.context.gpu, Geometry::Sky, surface, &[0, 1, 2]))
            .transpose()
    }
}

/// See `Wind` in `instance.wesl`.
fn upload_wind(gpu: &Gpu, Wind { strength, frequency, direction }: Wind) -> Result<Bindings> {
    let (sin, cos) = libm::sincos(direction.to_radians());
    let values = [sin * strength, cos * strength, frequency, 0.0].map(|value| value as f32);
    Ok(Bindings::new(gpu, "wind", &[(0, Resource::uniform(gpu, "wind", &values)?)]))
}
