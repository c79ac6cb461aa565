//! The light that harness draws with. `StandardMaterial` would do far more, and take far longer.

use bevy::asset::embedded_asset;
use bevy::gltf::GltfMaterial;
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{MaterialPipeline, MaterialPipelineKey};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, Face, RenderPipelineDescriptor, SpecializedMeshPipelineError,
};
use bevy::shader::ShaderRef;

const SHADER: &str = "embedded://harness_bevy/scenes/lambert.wgsl";

pub fn plugin(app: &mut App) {
    embedded_asset!(app, "lambert.wgsl");
    app.add_plugins(MaterialPlugin::<Lambert>::default());
}

#[derive(Asset, TypePath, AsBindGroup, Clone)]
#[bind_group_data(Switches)]
pub struct Lambert {
    #[uniform(0)]
    to_sun_and_cutoff: Vec4,
    #[texture(1)]
    #[sampler(2)]
    texture: Option<Handle<Image>>,
    switches: Switches,
    alpha_mode: AlphaMode,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Switches {
    textured: bool,
    masked: bool,
    blended: bool,
    double_sided: bool,
    lit: bool,
}

impl From<&Lambert> for Switches {
    fn from(material: &Lambert) -> Self {
        material.switches
    }
}

impl Lambert {
    pub fn new(source: &GltfMaterial, to_sun: Vec3) -> Self {
        let &GltfMaterial { alpha_mode, double_sided, unlit, .. } = source;
        let cutoff = if let AlphaMode::Mask(cutoff) = alpha_mode { cutoff } else { 0.0 };
        let texture = source.base_color_texture.clone();
        let switches = Switches {
            textured: texture.is_some(),
            masked: cutoff > 0.0,
            blended: alpha_mode == AlphaMode::Blend,
            double_sided,
            lit: !unlit,
        };
        Self { to_sun_and_cutoff: to_sun.extend(cutoff), texture, switches, alpha_mode }
    }

    /// Drawn after all that is opaque, which hides much of it.
    pub fn behind(self) -> Self {
        let alpha_mode = if self.alpha_mode == AlphaMode::Opaque {
            AlphaMode::Mask(0.0)
        } else {
            self.alpha_mode
        };
        Self { alpha_mode, ..self }
    }
}

impl Material for Lambert {
    fn vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn alpha_mode(&self) -> AlphaMode {
        self.alpha_mode
    }

    fn enable_prepass() -> bool {
        false
    }

    fn enable_shadows() -> bool {
        false
    }

    fn specialize(
        _: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let Switches { textured, masked, blended, double_sided, lit } = key.bind_group_data;
        let names = [
            ("TEXTURED", textured),
            ("MASKED", masked),
            ("SEE_THROUGH", masked || blended),
            ("LIT_BY_PIXEL", lit && double_sided),
            ("LIT_BY_VERTEX", lit && !double_sided),
        ];
        for (name, _) in names.into_iter().filter(|(_, is_set)| *is_set) {
            descriptor.vertex.shader_defs.push(name.into());
            descriptor
                .fragment
                .iter_mut()
                .for_each(|fragment| fragment.shader_defs.push(name.into()));
        }
        descriptor.primitive.cull_mode = (!double_sided).then_some(Face::Back);
        Ok(())
    }
}
