//! The tables of a group that trade detail for speed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Auto;

pub(super) const MOST_THRESHOLDS: usize = 7;
pub const MOST_LEVELS: usize = MOST_THRESHOLDS + 1;

/// It goes by one of `distances`, `heights` and `pixel_error`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Lod {
    pub level: Auto,
    /// Horizontal distances from the eye at which each coarser level starts.
    pub distances: Option<Vec<f64>>,
    /// Shares of the picture's height below which each coarser level starts.
    pub heights: Option<Vec<f64>>,
    /// A coarser level starts once it strays from the finest by no more than this many pixels.
    pub pixel_error: Option<f64>,
    /// The share of the triangles in each level that is made on the fly.
    pub ratios: Vec<f64>,
    /// Whether coarser levels have coarser meshes.
    pub mesh: bool,
    /// Whether an animated model's last level has fewer joints.
    pub bones: bool,
    pub bias: f64,
    pub hysteresis: f64,
    /// The seconds for which two levels are dithered into each other.
    pub fade: f64,
}

impl Default for Lod {
    fn default() -> Self {
        Self {
            level: Auto(None),
            distances: None,
            heights: None,
            pixel_error: None,
            ratios: Vec::new(),
            mesh: true,
            bones: true,
            bias: 1.0,
            hysteresis: 1.25,
            fade: 0.0,
        }
    }
}

impl Lod {
    /// The coarsest level that the thresholds can choose.
    pub fn last_level(&self) -> u32 {
        self.distances.as_ref().or(self.heights.as_ref()).map_or(MOST_THRESHOLDS, Vec::len) as u32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Impostor {
    pub layout: Layout,
    /// In all for the azimuth layout, and along each side of the grid for the others.
    pub views: u32,
    /// The side of one view, in pixels.
    pub cell: u32,
    /// Cards replace this level and every coarser one.
    pub from_level: Option<u32>,
    /// Whether a card mixes its nearest views.
    pub blend: bool,
    /// Whether a card is a hexagon around the silhouette, in place of a rectangle.
    pub trim: bool,
    /// Whether an octahedral card's pixels lie where the mesh's would.
    pub depth: bool,
    /// Whether a pixel mixes the texels around it, in place of taking the nearest.
    pub filter: bool,
    /// The side of a square of ground whose instances all become one card, or 0.
    pub patch: f64,
}

impl Default for Impostor {
    fn default() -> Self {
        Self {
            layout: Layout::Azimuth,
            views: 8,
            cell: 128,
            from_level: None,
            blend: false,
            trim: false,
            depth: true,
            filter: true,
            patch: 0.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// Views from evenly spaced points on the horizon, with the light baked in.
    Azimuth,
    /// Views from all around, lit when they are drawn.
    Octahedral,
    /// The same, from the horizon up.
    HemiOctahedral,
}

/// Far instances are not drawn, and the ground takes their colour.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GroundColor {
    pub from_level: Option<u32>,
}
