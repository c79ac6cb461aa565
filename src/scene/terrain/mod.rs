//! The ground, and how high it is.

mod bins;
mod grid;

use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use super::placement::Rows;
use crate::asset::{Level, Library, Model, bounding_box};
use crate::error::Result;
use crate::experiment::{Anchor, Placements, Relief, TerrainSpec};
use bins::Bins;
use grid::Grid;

#[derive(Clone, Debug)]
pub struct Terrain {
    /// Its finest level is drawn.
    pub model: Arc<Model>,
    /// The box around it.
    pub extent: [Vec3; 2],
    surface: Arc<Surface>,
}

#[derive(Clone, Debug)]
enum Surface {
    Grid(Grid),
    Mesh(Bins),
}

impl Terrain {
    /// In a scene that is measured from `origin`. A square has its middle at `center` of that scene.
    pub(super) fn new(
        spec: &TerrainSpec,
        origin: DVec3,
        center: DVec3,
        placements: &[Placements<Rows>],
        library: &mut Library,
    ) -> Result<Self> {
        match *spec {
            TerrainSpec::Mesh(ref path) => {
                let mut model = library.ground(path)?;
                if model.origin != origin {
                    model = model.measured_from(origin).into();
                }
                Ok(Self::of(Surface::Mesh(Bins::new(&model.levels[0])), model))
            }
            TerrainSpec::Grid { size, base, segments, ref relief } => {
                let relief = match *relief {
                    Relief::Formula { slope, waves } => Relief::Formula { slope, waves },
                    Relief::Heightmap { ref map, height } => {
                        Relief::Heightmap { map: library.heightmap(map)?, height }
                    }
                };
                let grid = Grid::new(relief, center + DVec3::Y * base, size, segments, placements);
                let model = Model::new(vec![Level::plain(grid.mesh())], Vec::new());
                Ok(Self::of(Surface::Grid(grid), model.into()))
            }
        }
    }

    fn of(surface: Surface, model: Arc<Model>) -> Self {
        Self { extent: bounding_box(model.levels[0].positions()), surface: surface.into(), model }
    }

    /// Clears the `y` of each row that stands on detail too fine to draw, so that it stands on what
    /// is drawn. Returns how many those are.
    pub(super) fn snap(&self, rows: &mut Rows) -> usize {
        let Surface::Grid(grid) = &*self.surface else { return 0 };
        let mut count = 0;
        for row in rows.list.iter_mut().filter(|row| grid.is_too_coarse_for(row, rows.tolerance)) {
            row.y = None;
            count += 1;
        }
        count
    }

    /// Where an instance at (x, z) stands. Beyond the ground it is a guess, which the raycast shows.
    pub(super) fn height(&self, at: DVec2, anchor: Anchor) -> f64 {
        self.surface_height(at, anchor).unwrap_or(0.0)
    }

    /// `None` beyond the ground.
    #[inline]
    pub(super) fn height_if_any(&self, at: DVec2, anchor: Anchor) -> Option<f64> {
        let [low, high] = self.extent.map(|corner| corner.xz().as_dvec2());
        self.surface_height(at, anchor).filter(|_| at == at.clamp(low, high))
    }

    #[inline]
    fn surface_height(&self, at: DVec2, anchor: Anchor) -> Option<f64> {
        match (&*self.surface, anchor) {
            (Surface::Grid(grid), Anchor::Formula) => Some(grid.formula_height(at)),
            (Surface::Grid(grid), Anchor::Mesh) => Some(grid.mesh_height(at)),
            (Surface::Mesh(bins), _) => bins.height(at),
        }
    }
}
