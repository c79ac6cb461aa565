//! The parts of a glTF's JSON that are read. Indices are checked where they are followed.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::asset::rig::Interpolation;

/// Declares structs whose fields all have defaults and camel-case names.
macro_rules! objects {
    ($(struct $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Debug, Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $($(#[$attribute])* pub $field: $type,)* }
    )*};
}

/// Accessors by the names of their attributes.
pub type Attributes = BTreeMap<String, usize>;

objects! {
    struct Root {
        asset: Asset,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
        scene: Option<usize>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        skins: Vec<Skin>,
        animations: Vec<Animation>,
        cameras: Vec<IgnoredAny>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        images: Vec<Image>,
        samplers: Vec<Sampler>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<View>,
        buffers: Vec<Buffer>,
    }
    struct Asset {
        version: String,
    }
    struct Scene {
        nodes: Vec<usize>,
    }
    struct Node {
        name: String,
        children: Vec<usize>,
        mesh: Option<usize>,
        skin: Option<usize>,
        weights: Option<Vec<f32>>,
        matrix: Option<[f32; 16]>,
        translation: Option<[f32; 3]>,
        rotation: Option<[f32; 4]>,
        scale: Option<[f32; 3]>,
        extensions: NodeExtensions,
    }
    struct NodeExtensions {
        #[serde(rename = "MSFT_lod")]
        lod: Option<Lod>,
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        instancing: Option<Instancing>,
    }
    struct Lod {
        ids: Vec<usize>,
    }
    struct Instancing {
        attributes: Attributes,
    }
    struct Mesh {
        name: String,
        primitives: Vec<Primitive>,
        weights: Vec<f32>,
    }
    struct Primitive {
        attributes: Attributes,
        indices: Option<usize>,
        material: Option<usize>,
        mode: Option<u32>,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }
    struct PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
        draco: Option<Draco>,
    }
    struct Draco {
        buffer_view: usize,
        attributes: BTreeMap<String, u32>,
    }
    struct Skin {
        joints: Vec<usize>,
        inverse_bind_matrices: Option<usize>,
    }
    struct Animation {
        name: Option<String>,
        channels: Vec<Channel>,
        samplers: Vec<AnimationSampler>,
    }
    struct Channel {
        sampler: usize,
        target: ChannelTarget,
    }
    struct ChannelTarget {
        node: Option<usize>,
        path: String,
    }
    struct AnimationSampler {
        input: usize,
        output: usize,
        interpolation: Interpolation,
    }
    struct Material {
        name: String,
        pbr_metallic_roughness: Pbr,
        alpha_mode: AlphaMode,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        normal_texture: Option<IgnoredAny>,
        occlusion_texture: Option<IgnoredAny>,
        emissive_factor: [f32; 3],
        extensions: MaterialExtensions,
    }
    struct MaterialExtensions {
        #[serde(rename = "KHR_materials_unlit")]
        unlit: Option<IgnoredAny>,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        specular_glossiness: Option<Pbr>,
        #[serde(rename = "MSFT_lod")]
        lod: Option<IgnoredAny>,
    }
    struct Pbr {
        #[serde(alias = "diffuseFactor")]
        base_color_factor: Option<[f32; 4]>,
        #[serde(alias = "diffuseTexture")]
        base_color_texture: Option<TextureUse>,
        #[serde(alias = "specularGlossinessTexture")]
        metallic_roughness_texture: Option<IgnoredAny>,
    }
    struct TextureUse {
        index: usize,
        tex_coord: u32,
        extensions: TextureUseExtensions,
    }
    struct TextureUseExtensions {
        #[serde(rename = "KHR_texture_transform")]
        transform: TextureTransform,
    }
    struct TextureTransform {
        offset: [f32; 2],
        rotation: f32,
        scale: Option<[f32; 2]>,
        tex_coord: Option<u32>,
    }
    struct Texture {
        source: Option<usize>,
        sampler: Option<usize>,
        extensions: TextureExtensions,
    }
    struct TextureExtensions {
        #[serde(rename = "KHR_texture_basisu")]
        basis: ImageSource,
        #[serde(rename = "EXT_texture_webp")]
        webp: ImageSource,
    }
    struct ImageSource {
        source: Option<usize>,
    }
    struct Image {
        uri: Option<String>,
        buffer_view: Option<usize>,
    }
    struct Sampler {
        mag_filter: Option<u32>,
        min_filter: Option<u32>,
        wrap_s: Option<u32>,
        wrap_t: Option<u32>,
    }
    struct Accessor {
        buffer_view: Option<usize>,
        byte_offset: usize,
        component_type: u32,
        normalized: bool,
        count: usize,
        #[serde(rename = "type")]
        shape: String,
        sparse: Option<Sparse>,
        min: Vec<f32>,
        max: Vec<f32>,
    }
    struct Sparse {
        count: usize,
        indices: SparsePart,
        values: SparsePart,
    }
    struct SparsePart {
        buffer_view: usize,
        byte_offset: usize,
        component_type: u32,
    }
    struct View {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: Option<usize>,
        extensions: ViewExtensions,
    }
    struct ViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
        meshopt: Option<Meshopt>,
    }
    struct Meshopt {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        count: usize,
        mode: String,
        filter: Option<String>,
    }
    struct Buffer {
        uri: Option<String>,
        byte_length: usize,
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum AlphaMode {
    #[default]
    Opaque,
    Mask,
    Blend,
}
