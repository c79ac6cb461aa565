//! The baked views of an impostor.

use image::{RgbaImage, imageops};

use crate::asset::texture::Texture;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Atlas {
    /// How many views lie side by side in a sheet.
    pub(super) columns: u32,
    /// Cut-outs in sRGB, with their light baked in unless there are shapes.
    pub(super) colors: Vec<Texture>,
    /// Linear: the normal in the model's space, from −1 to 1, and the depth, which is 1 when nearest.
    pub(super) shapes: Vec<Texture>,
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
            let (x, y) = (index % columns * cell, index / columns * cell);
            imageops::replace(&mut sheet, &view.picture(), x.into(), y.into());
        }
        sheet
    }

    pub fn upside_down(&self) -> Self {
        let flipped = |views: &[Texture]| views.iter().map(Texture::upside_down).collect();
        Self { columns: self.columns, colors: flipped(&self.colors), shapes: flipped(&self.shapes) }
    }
}
