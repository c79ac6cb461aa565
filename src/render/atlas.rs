//! Impostor atlases and ground colours: baked by the renderer that then draws them.

use glam::{Vec3, Vec4};
use image::{Rgba, RgbaImage, imageops};

use super::Renderer;
use crate::asset::Alpha;
use crate::asset::texture::{Sampling, Texture, linear};
use crate::error::Result;
use crate::experiment::{self, Layout};
use crate::scene::{DrawList, Group, Impostor, Instance, Scene, Shading, Shape, portrait};

/// The test that cards are drawn with.
pub(super) const CUTOUT: Alpha = Alpha::Mask(0.5);

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Atlas {
    /// How many views lie side by side in a sheet.
    columns: u32,
    /// Cut-outs in sRGB, with their light baked in unless there are shapes.
    pub(super) colors: Vec<Texture>,
    /// Linear: the normal in the model's space, from −1 to 1, and the depth, which is 1 when nearest.
    pub(super) shapes: Vec<Texture>,
}

/// How a model looks from afar.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Speck {
    /// Lit, and linear.
    pub color: Vec3,
    /// The areas of its silhouettes.
    pub side: f32,
    pub top: f32,
}

impl Renderer {
    /// Bakes the finest level of a group's model, if the group has an impostor.
    pub fn bake(&mut self, group: &Group) -> Result<Option<Atlas>> {
        let Some(impostor) = &group.impostor else { return Ok(None) };
        let mut views = |shading| -> Result<Vec<Texture>> {
            let pictures = self.portraits(group, impostor, shading)?.into_iter();
            Ok(pictures.map(|picture| Texture::new(picture, CUTOUT, Sampling::default())).collect())
        };
        let (colors, shapes) = match impostor.is_relit() {
            true => (
                views(Shading::Color)?,
                views(Shading::Normal)?
                    .into_iter()
                    .zip(views(Shading::Depth)?)
                    .map(shape)
                    .collect(),
            ),
            false => (views(Shading::Lit)?, Vec::new()),
        };
        Ok(Some(Atlas { columns: impostor.views, colors, shapes }))
    }

    pub(super) fn speck(&mut self, group: &Group) -> Result<Speck> {
        // Eight views from the horizon, around one from above.
        let spec = experiment::Impostor {
            layout: Layout::HemiOctahedral,
            views: 3,
            from_level: Some(0),
            ..Default::default()
        };
        let impostor = Impostor::unstretched(&group.model.at_rest(), &spec);
        let (mut speck, mut colors) = (Speck::default(), Vec4::ZERO);
        for (index, picture) in (0..).zip(self.portraits(group, &impostor, Shading::Lit)?) {
            let solid = || picture.enumerate_pixels().filter(|(.., texel)| texel[3] > u8::MAX / 2);
            let clip_from_model = impostor.baking_view(index).clip_from_world;
            let [width, height] =
                [0, 1].map(|row| 2.0 / clip_from_model.row(row).truncate().length());
            let area = width * height * solid().count() as f32 / picture.pixels().len() as f32;
            *if impostor.direction(index).y > 0.5 { &mut speck.top } else { &mut speck.side } +=
                area;
            for (_, row, Rgba([red, green, blue, _])) in solid() {
                // In a crowd of them, the tops hide the feet.
                let weight = (1.0 - row as f32 / picture.height() as f32).powi(4);
                colors += Vec4::new(linear(*red), linear(*green), linear(*blue), 1.0) * weight;
            }
        }
        Ok(Speck {
            color: colors.truncate() / colors.w.max(f32::MIN_POSITIVE),
            side: speck.side / 8.0,
            ..speck
        })
    }

    fn portraits(
        &mut self,
        group: &Group,
        impostor: &Impostor,
        shading: Shading,
    ) -> Result<Vec<RgbaImage>> {
        let mut stage = self
            .stage(&Scene { shading, ..portrait::scene(group, impostor.cell, false) }, &[None])?;
        let views = (0..impostor.view_count()).map(|index| {
            let list = DrawList::of(
                impostor.baking_view(index),
                Instance::AT_ORIGIN,
                [(0, Shape::Mesh(0))],
            );
            self.capture(&mut stage, &list).map(unblended)
        });
        views.collect()
    }
}

/// Both were drawn and filtered as colours, so that clear texels got their neighbours' values.
fn shape((mut normals, depths): (Texture, Texture)) -> Texture {
    for (normals, depths) in normals.mips.iter_mut().zip(&depths.mips) {
        for (texel, depth) in
            normals.as_chunks_mut::<4>().0.iter_mut().zip(depths.iter().step_by(4))
        {
            *texel = [texel[0], texel[1], texel[2], *depth]
                .map(|value| (linear(value) * 255.0).round() as u8);
        }
    }
    normals
}

/// Blending onto a clear background darkens a colour by its alpha. This gives it back.
fn unblended(mut picture: RgbaImage) -> RgbaImage {
    for texel in picture.pixels_mut().filter(|texel| (1..u8::MAX).contains(&texel[3])) {
        let gain = (255.0 / f32::from(texel[3])).powf(1.0 / 2.2);
        texel.0[..3]
            .iter_mut()
            .for_each(|channel| *channel = (f32::from(*channel) * gain).round() as u8);
    }
    picture
}

impl Atlas {
    /// Before mips.
    pub fn bytes(&self) -> u64 {
        self.colors.iter().chain(&self.shapes).map(|view| view.mips[0].len() as u64).sum()
    }

    /// The colours of the views, as they lie on their grid.
    pub fn sheet(&self) -> RgbaImage {
        self.side_by_side(&self.colors)
    }

    /// The same for normals and depths, if it has them.
    pub fn shape_sheet(&self) -> Option<RgbaImage> {
        self.shapes.first().map(|_| self.side_by_side(&self.shapes))
    }

    fn side_by_side(&self, views: &[Texture]) -> RgbaImage {
        let ([cell, _], columns) = (views[0].size, self.columns);
        let mut sheet = RgbaImage::new(columns * cell, views.len() as u32 / columns * cell);
        for (index, view) in (0..).zip(views) {
            imageops::replace(
                &mut sheet,
                &view.picture(),
                (index % columns * cell).into(),
                (index / columns * cell).into(),
            );
        }
        sheet
    }

    pub fn upside_down(&self) -> Self {
        let flipped = |views: &[Texture]| views.iter().map(Texture::upside_down).collect();
        Self { columns: self.columns, colors: flipped(&self.colors), shapes: flipped(&self.shapes) }
    }
}
