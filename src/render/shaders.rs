//! A shader is a pass over a geometry with a surface. Each is a WESL module, and they are linked here.

use wesl::{Feature, VirtualResolver, Wesl};

use super::material::{CUTOFF, MAPS, Opacity, Surface};
use crate::experiment::MOST_VIEWS;
use crate::scene::{Impostor, Multisampling, Shading, TO_SUN};

/// How many entries lie in a row of each table.
pub const PALETTE_WIDTH: u32 = 512;
pub const DELTA_WIDTH: u32 = 1024;

macro_rules! modules {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("shaders/", $name, ".wesl")))),*] };
}

const SHARED_MODULES: &[(&str, &str)] =
    modules!("camera", "card", "ground_color", "instance", "light", "material", "skin", "surface");

/// All that tells one pipeline from another. Values belong in uniforms, where they multiply no shader.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PipelineKey {
    pub geometry: Geometry,
    pub surface: Surface,
    pub pass: Pass,
    pub windy: bool,
    pub fading: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Geometry {
    Static,
    Skinned(Skin),
    Ground { tinted: bool },
    Azimuth(Card),
    Octahedral(Card),
    Sky,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Skin {
    pub bones_per_vertex: usize,
    pub morphs: bool,
    /// Whether a bone may turn triangles over.
    pub may_mirror: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Card {
    pub mixes_views: bool,
    pub stretched: bool,
    pub upper_half: bool,
    pub writes_depth: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pass {
    Color(ShadowMode, Multisampling),
    Shadow,
    Bake(Shading),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShadowMode {
    Off,
    Mapped,
    /// The same pixels as an empty map gives, without reading one.
    Empty,
}

impl Geometry {
    pub fn skin(self) -> Skin {
        if let Self::Skinned(skin) = self { skin } else { Skin::default() }
    }

    fn source(self) -> &'static str {
        match self {
            Self::Static | Self::Skinned(_) | Self::Ground { .. } => {
                include_str!("shaders/geometry/mesh.wesl")
            }
            Self::Azimuth(_) => include_str!("shaders/geometry/azimuth.wesl"),
            Self::Octahedral(_) => include_str!("shaders/geometry/octahedral.wesl"),
            Self::Sky => include_str!("shaders/geometry/sky.wesl"),
        }
    }

    fn features(self) -> Vec<(&'static str, bool)> {
        let card = match self {
            Self::Azimuth(card) | Self::Octahedral(card) => card,
            _ => Card::default(),
        };
        vec![
            ("skinned", matches!(self, Self::Skinned(_))),
            ("morphed", self.skin().morphs),
            ("may_mirror", self.skin().may_mirror),
            ("ground", matches!(self, Self::Ground { .. })),
            ("tinted", self == Self::Ground { tinted: true }),
            ("mixes_views", card.mixes_views),
            ("stretched", card.stretched),
            ("upper_half", card.upper_half),
            ("writes_depth", card.writes_depth),
        ]
    }
}

impl Pass {
    pub fn sampling(self) -> Multisampling {
        if let Self::Color(_, sampling) = self { sampling } else { Multisampling::SINGLE }
    }

    fn source(self) -> &'static str {
        match self {
            Self::Color(..) => include_str!("shaders/pass/color.wesl"),
            Self::Shadow => include_str!("shaders/pass/shadow.wesl"),
            Self::Bake(_) => include_str!("shaders/pass/bake.wesl"),
        }
    }
}

impl PipelineKey {
    /// The surface's, except that a shadow map cannot blend.
    pub fn opacity(&self) -> Opacity {
        match (self.surface.opacity, self.pass) {
            (Opacity::Blended, Pass::Shadow) => Opacity::Cutout,
            (opacity, _) => opacity,
        }
    }

    pub fn alpha_to_coverage(&self) -> bool {
        self.pass.sampling().alpha_to_coverage && self.opacity() == Opacity::Cutout
    }

    /// What the modules can test with `@if`. Testing anything else is an error.
    pub fn features(&self) -> Vec<(&'static str, bool)> {
        let Self { geometry, surface, pass, windy, fading } = *self;
        let (lit, shadows) = match pass {
            Pass::Color(shadows, _) => (!surface.unlit, shadows),
            Pass::Shadow | Pass::Bake(_) => (false, ShadowMode::Off),
        };
        let normals_by_pixel = surface.double_sided || matches!(geometry, Geometry::Octahedral(_));
        let by_pixel = normals_by_pixel || shadows != ShadowMode::Off;
        let (colored, cutout) = (pass != Pass::Shadow, self.opacity() == Opacity::Cutout);
        let mut features = vec![
            ("windy", windy),
            ("fading", fading),
            ("cutout", cutout),
            ("blended", self.opacity() == Opacity::Blended),
            ("alpha_to_coverage", self.alpha_to_coverage()),
            ("double_sided", surface.double_sided),
            ("colored", colored),
            ("textured", surface.maps.contains(&true) && (colored || cutout)),
            ("lit_by_vertex", lit && !by_pixel),
            ("lit_by_pixel", lit && by_pixel),
            ("shadowed", lit && shadows == ShadowMode::Mapped),
            ("bakes_normal", pass == Pass::Bake(Shading::Normal)),
            ("bakes_depth", pass == Pass::Bake(Shading::Depth)),
        ];
        features.extend(geometry.features());
        features.extend(MAPS.iter().map(|map| map.name).zip(surface.maps));
        features
    }

    /// Panics if the modules do not link, which a test rules out for every key.
    pub fn wgsl(&self) -> String {
        let constants = self.constants();
        let chosen = [
            ("pass", self.pass.source()),
            ("geometry", self.geometry.source()),
            ("constants", &constants),
        ];
        let path = |name: &str| format!("package::{name}").parse().expect("a module's name");
        let mut modules = VirtualResolver::new();
        for &(name, source) in SHARED_MODULES.iter().chain(&chosen) {
            modules.add_module(path(name), source.into());
        }
        for map in MAPS {
            modules.add_module(path(&format!("material::{}", map.name)), map.source.into());
        }
        let mut linker = Wesl::new("").set_custom_resolver(modules);
        linker.set_features(self.features()).set_missing_feature_behavior(Feature::Error);
        let linked = linker.compile(&path("pass"));
        linked.unwrap_or_else(|error| panic!("{self:?}: {error}")).to_string()
    }

    fn constants(&self) -> String {
        let constants = [
            ("TAU", std::f32::consts::TAU.to_string()),
            ("TO_SUN", format!("vec3f({}, {}, {})", TO_SUN.x, TO_SUN.y, TO_SUN.z)),
            ("CUTOFF", CUTOFF.to_string()),
            ("BONES_PER_VERTEX", self.geometry.skin().bones_per_vertex.to_string()),
            ("PALETTE_WIDTH", PALETTE_WIDTH.to_string()),
            ("DELTA_WIDTH", DELTA_WIDTH.to_string()),
            ("BANDS", Impostor::BANDS.to_string()),
            ("MOST_CORNERS", Impostor::MOST_CORNERS.to_string()),
            ("MOST_VIEWS", MOST_VIEWS.to_string()),
        ];
        constants.map(|(name, value)| format!("const {name} = {value};\n")).concat()
    }
}
