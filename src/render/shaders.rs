//! The source of a shader: its files, less the `#if` blocks that a pipeline does not need.

use super::atlas::CUTOUT;
use super::upload::{DELTA_WIDTH, PALETTE_WIDTH};
use crate::asset::{Alpha, Material};
use crate::experiment::{Layout, MOST_VIEWS};
use crate::scene::{Impostor, Sampling, Shading, TO_SUN};

macro_rules! files {
    ($($file:literal),*) => {
        concat!($(include_str!(concat!("shaders/", $file))),*)
    };
}

/// The alpha that every cut-out is tested against, and that a blended material casts a shadow from.
pub const CUTOFF: f32 = 0.5;

/// All that tells one pipeline from another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Program {
    pub subject: Subject,
    pub pass: Pass,
    pub windy: bool,
    pub fades: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Mesh(Surface),
    Ground(Surface, bool),
    Card(Card),
    Sky,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Surface {
    /// Which texture and cutoff it has makes no difference.
    pub material: Material,
    /// The most bones that any vertex follows.
    pub pulls: usize,
    pub morphs: bool,
    /// Whether a bone may turn its triangles over.
    pub mirrors: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Card {
    pub layout: Layout,
    pub stretched: bool,
    pub blend: bool,
    pub depth: bool,
    pub unlit: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pass {
    Shadow,
    Scene { shadows: Shadows, shading: Shading, sampling: Sampling },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shadows {
    Off,
    Mapped,
    /// The same pixels as an empty map gives.
    Empty,
}

impl Program {
    pub fn surface(&self) -> Surface {
        match self.subject {
            Subject::Mesh(surface) | Subject::Ground(surface, _) => surface,
            Subject::Card(Card { unlit, .. }) => Surface {
                material: Material { alpha: CUTOUT, unlit, ..Material::default() },
                ..Surface::default()
            },
            Subject::Sky => Surface::default(),
        }
    }

    pub fn sampling(&self) -> Sampling {
        if let Pass::Scene { sampling, .. } = self.pass { sampling } else { Sampling::SINGLE }
    }

    pub fn blends(&self) -> bool {
        self.pass != Pass::Shadow && self.surface().material.alpha == Alpha::Blend
    }

    pub fn is_to_coverage(&self) -> bool {
        self.sampling().alpha_to_coverage && self.is_masked()
    }

    fn is_masked(&self) -> bool {
        match self.surface().material.alpha {
            Alpha::Mask(_) => true,
            Alpha::Blend => self.pass == Pass::Shadow,
            Alpha::Opaque => false,
        }
    }

    pub fn source(&self) -> String {
        let files = match self.subject {
            Subject::Mesh(_) | Subject::Ground(..) => {
                files!("common.wgsl", "light.wgsl", "skin.wgsl", "cover.wgsl", "mesh.wgsl")
            }
            Subject::Card(Card { layout: Layout::Azimuth, .. }) => {
                files!("common.wgsl", "card.wgsl", "azimuth.wgsl")
            }
            Subject::Card(_) => files!("common.wgsl", "light.wgsl", "card.wgsl", "octahedral.wgsl"),
            Subject::Sky => files!("sky.wgsl"),
        };
        let flags = self.flags();
        let switches = flags.iter().map(|(name, is_set)| (*name, is_set.to_string()));
        let constants = switches
            .chain(self.constants())
            .map(|(name, value)| format!("const {name} = {value};\n"));
        String::from_iter(constants) + &selected(files, &flags)
    }

    fn flags(&self) -> Vec<(&'static str, bool)> {
        let Surface { material, pulls, morphs, mirrors } = self.surface();
        let Material { texture, alpha, double_sided, unlit } = material;
        let (shading, shadows) = match self.pass {
            Pass::Scene { shading, shadows, .. } => (Some(shading), shadows),
            Pass::Shadow => (None, Shadows::Off),
        };
        let by_pixel = shadows != Shadows::Off || double_sided;
        let (lit, masked) = (shading == Some(Shading::Lit) && !unlit, self.is_masked());
        let card = |has: fn(Card) -> bool| matches!(self.subject, Subject::Card(card) if has(card));
        vec![
            ("COLORED", shading.is_some()),
            ("LIT", lit),
            ("LIT_BY_VERTEX", lit && !by_pixel),
            ("LIT_BY_PIXEL", lit && by_pixel),
            ("SHOWS_NORMAL", shading == Some(Shading::Normal)),
            ("SHOWS_DEPTH", shading == Some(Shading::Depth)),
            ("SHADOWED", lit && shadows == Shadows::Mapped),
            ("CASTS", !matches!(self.subject, Subject::Ground(..))),
            ("TEXTURED", texture.is_some() && (shading.is_some() || masked)),
            ("SEE_THROUGH", alpha != Alpha::Opaque),
            ("MASKED", masked),
            ("TO_COVERAGE", self.is_to_coverage()),
            ("BLENDED", self.blends()),
            ("DOUBLE_SIDED", double_sided),
            ("SKINNED", pulls > 0),
            ("MORPHED", morphs),
            ("FADING", self.fades),
            ("WINDY", self.windy),
            ("MIRRORS", mirrors),
            ("STRETCHED", card(|card| card.stretched)),
            ("COVERED", matches!(self.subject, Subject::Ground(_, true))),
            ("BLENDED_VIEWS", card(|card| card.blend)),
            ("DEEP", card(|card| card.depth)),
            ("UPPER_HALF", card(|card| card.layout == Layout::HemiOctahedral)),
            ("WRITES", shading.is_some() || card(|card| card.depth)),
        ]
    }

    fn constants(&self) -> Vec<(&'static str, String)> {
        vec![
            ("TO_SUN", format!("vec3f({:?}, {:?}, {:?})", TO_SUN.x, TO_SUN.y, TO_SUN.z)),
            ("CUTOFF", format!("{CUTOFF:?}")),
            ("PULLS", self.surface().pulls.to_string()),
            ("PALETTE_WIDTH", format!("{PALETTE_WIDTH}u")),
            ("DELTA_WIDTH", format!("{DELTA_WIDTH}u")),
            ("BANDS", format!("{}u", Impostor::BANDS)),
            ("MOST_CORNERS", format!("{}u", Impostor::MOST_CORNERS)),
            ("MOST_VIEWS", format!("{MOST_VIEWS}u")),
        ]
    }
}

fn selected(source: &str, flags: &[(&str, bool)]) -> String {
    let (mut open, mut text) = (Vec::new(), String::new());
    for line in source.lines() {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("#if", name) => {
                open.push(flags.iter().find(|(known, _)| *known == name).expect("a flag").1)
            }
            ("#else", _) => {
                open.last_mut().into_iter().for_each(|is_kept: &mut bool| *is_kept = !*is_kept)
            }
            ("#endif", _) => drop(open.pop()),
            _ if open.iter().all(|is_kept| *is_kept) => text.extend([line, "\n"]),
            _ => {}
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use wgpu::naga;

    use super::*;
    use crate::render::card::CardUniform;
    use crate::render::pipelines::CameraUniform;

    fn module(subject: Subject, pass: Pass, moving: bool) -> naga::Module {
        let windy = moving && !matches!(subject, Subject::Ground(..));
        let source = Program { subject, pass, windy, fades: moving }.source();
        naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)))
    }

    fn cards() -> impl Iterator<Item = Subject> {
        (0..12).map(|bits: usize| {
            let layout = [Layout::Azimuth, Layout::Octahedral, Layout::HemiOctahedral][bits >> 2];
            Subject::Card(Card {
                layout,
                stretched: bits % 3 == 0,
                blend: bits & 1 == 1,
                depth: bits & 2 == 2,
                unlit: false,
            })
        })
    }

    #[test]
    fn every_program_is_valid_with_no_optional_capability() {
        let surfaces = (0..48).map(|bits: usize| {
            let has = |bit: usize| bits >> bit & 1 == 1;
            let alpha = [Alpha::Opaque, Alpha::Mask(0.5), Alpha::Blend][bits >> 4];
            let material = Material {
                texture: has(0).then_some(0),
                alpha,
                double_sided: has(1),
                unlit: has(2),
            };
            Subject::Mesh(Surface {
                material,
                pulls: 4 * usize::from(has(3)),
                morphs: has(3) && has(0),
                mirrors: has(3) && has(2),
            })
        });
        let scene = |shadows, shading, sampling| Pass::Scene { shadows, shading, sampling };
        let baking = [Shading::Lit, Shading::Normal, Shading::Depth]
            .map(|shading| scene(Shadows::Off, shading, Sampling::SINGLE));
        let richest =
            scene(Shadows::Mapped, Shading::Lit, Sampling { count: 4, alpha_to_coverage: true });
        for subject in
            surfaces.chain(cards()).chain([Subject::Ground(Surface::default(), true), Subject::Sky])
        {
            for (pass, moving) in [(Pass::Shadow, true), (richest, true)]
                .into_iter()
                .chain(baking.map(|pass| (pass, false)))
            {
                let mut validator = naga::valid::Validator::new(
                    naga::valid::ValidationFlags::all(),
                    naga::valid::Capabilities::empty(),
                );
                validator.validate(&module(subject, pass, moving)).unwrap();
            }
        }
    }

    #[test]
    fn uniforms_are_as_large_as_the_shaders_expect() {
        let module = module(cards().next().unwrap(), Pass::Shadow, false);
        let size = |name| {
            let (_, ty) =
                module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name)).unwrap();
            ty.inner.size(module.to_ctx()) as usize
        };
        assert_eq!(size("Camera"), size_of::<CameraUniform>());
        assert_eq!(size("Card"), size_of::<CardUniform>());
    }
}
