//! The ground, and how high it is.

mod bins;
mod grid;

use std::sync::Arc;

use glam::DVec2;

use crate::asset::{Level, Library, Model};
use crate::error::Result;
use crate::experiment::{self, Anchor, ModelRef, ModelSource};
use bins::Bins;
use grid::Grid;

#[derive(Clone, Debug)]
pub struct Terrain {
    /// Its finest level is drawn.
    pub model: Arc<Model>,
    surface: Surface,
}

#[derive(Clone, Debug)]
enum Surface {
    Grid(Grid),
    Mesh(Bins),
}

impl Terrain {
    pub fn new(spec: &experiment::Terrain, library: &mut Library) -> Result<Self> {
        if let Some(path) = &spec.mesh {
            let model = library.model(&ModelSource(vec![ModelRef::File(path.clone())]), &[])?;
            return Ok(Self { surface: Surface::Mesh(Bins::new(&model.levels[0])), model });
        }
        let grid = Grid::new(
            spec,
            spec.heightmap.as_ref().map(|path| library.heightmap(path)).transpose()?,
        );
        Ok(Self {
            model: Arc::new(Model::new(vec![Level::plain(grid.mesh())], Vec::new())),
            surface: Surface::Grid(grid),
        })
    }

    /// Where an instance at (x, z) stands. Beyond the ground it is a guess, which the raycast shows.
    pub fn height(&self, at: DVec2, anchor: Anchor) -> f64 {
        match (&self.surface, anchor) {
            (Surface::Grid(grid), Anchor::Formula) => grid.formula_height(at),
            (Surface::Grid(grid), Anchor::Mesh) => grid.mesh_height(at),
            (Surface::Mesh(bins), _) => bins.height(at).unwrap_or(0.0),
        }
    }
}
