//! The default `origin`: zero, unless placements or a terrain mesh say that the scene is elsewhere.

use glam::DVec3;
use toml::de::DeTable;

use super::defaults::widen;
use super::{Assets, Settings, Terrain};

/// A scene is far from a point that is this many units away, and as many heights of its
/// shortest model.
const FAR: f64 = 1000.0;
/// Instances this many heights above or below the whole ground have another zero than it has.
const OTHER_DATUM: f64 = 10.0;

/// Where the files of one variant put it.
struct Site {
    x: [f64; 2],
    z: [f64; 2],
    /// `None` if all heights come from the terrain.
    y: Option<[f64; 2]>,
    /// The height of its shortest model.
    shortest: f64,
}

/// Fills in each `origin` and returns them. Variants at one site share theirs. If placements have
/// heights of their own, a ground that `files` do not ask for becomes a backdrop.
pub fn fill(all: &mut [Settings], files: &[&DeTable<'_>], assets: &mut dyn Assets) -> Vec<DVec3> {
    let mut origins: Vec<DVec3> = Vec::new();
    for (settings, file) in all.iter_mut().zip(files) {
        // A file that does not load is reported when the other defaults are fitted.
        let Some(site) = Site::of(settings, assets) else { continue };
        if let Some(terrain) = &mut settings.terrain.0 {
            terrain.backdrop |= site.y.is_some() && !file.contains_key("terrain");
        }
        if settings.origin.is_none() {
            let shared = origins.iter().copied().find(|known| !site.is_far_from(*known));
            let origin = shared
                .unwrap_or_else(|| *origins.push_mut(site.origin(settings.terrain.get(), assets)));
            settings.origin = Some(origin.into());
        }
    }
    let first = origins.first().copied().unwrap_or_default();
    all.iter_mut().map(|settings| (*settings.origin.get_or_insert(first.into())).into()).collect()
}

impl Site {
    /// `None` if it has neither placements nor a terrain mesh.
    fn of(settings: &Settings, assets: &mut dyn Assets) -> Option<Self> {
        let (mut x, mut y, mut z) = (None, None, None);
        let mut shortest = f64::INFINITY;
        for (_, group) in settings.groups() {
            let [low, high] = assets.model_extent(group.finest_model()?).ok()?;
            shortest = shortest.min((high[1] - low[1]) * group.scale[0]);
            let Some(path) = &group.placements else { continue };
            let facts = assets.placement_facts(path).ok()??;
            widen(&mut x, facts.x);
            widen(&mut z, facts.z);
            facts.y.into_iter().for_each(|range| widen(&mut y, range));
        }
        if let Some(path) = settings.terrain.get().and_then(|terrain| terrain.mesh.as_ref()) {
            let [low, high] = assets.ground_extent(path).ok()??;
            widen(&mut x, [low[0], high[0]]);
            widen(&mut y, [low[1], high[1]]);
            widen(&mut z, [low[2], high[2]]);
        }
        Some(Self { x: x?, z: z?, y, shortest })
    }

    fn width(&self) -> f64 {
        (self.x[1] - self.x[0]).max(self.z[1] - self.z[0]).max(self.shortest)
    }

    fn is_far_from(&self, point: DVec3) -> bool {
        let above = self.y.map_or(0.0, |y| gap(y, [point.y; 2]));
        let beside = gap(self.x, [point.x; 2]).max(gap(self.z, [point.z; 2]));
        above.max(beside) > (FAR * self.shortest.max(1.0)).max(self.width())
    }

    fn origin(&self, terrain: Option<&Terrain>, assets: &mut dyn Assets) -> DVec3 {
        if !self.is_far_from(DVec3::ZERO) {
            return DVec3::ZERO;
        }
        // A shaped ground of a given size has to lie under all instances.
        let size = terrain.filter(|terrain| !terrain.is_flat()).and_then(|terrain| terrain.size);
        let half = size.unwrap_or(2.5 * self.width()) / 2.0;
        let [x, z] = [self.x, self.z].map(|[low, high]| round_or_middle(high - half, low + half));
        let [floor, peak] = terrain.map_or([0.0; 2], |terrain| relief(terrain, half, assets));
        let apart = self.y.filter(|y| gap(*y, [floor, peak]) > OTHER_DATUM * self.shortest);
        DVec3::new(x, apart.map_or(0.0, |[low, high]| round_or_middle(high - peak, low - floor)), z)
    }
}

/// The lowest and the highest that a ground can be within `half` of the origin, from its y.
fn relief(terrain: &Terrain, half: f64, assets: &mut dyn Assets) -> [f64; 2] {
    let range = match &terrain.heightmap {
        Some(path) => assets.heightmap_range(path).unwrap_or_default().map(|y| y * terrain.height),
        None => {
            let rise: f64 = terrain.slope.iter().flatten().map(|slope| slope.abs() * half).sum();
            let most = rise + terrain.waves.get().map_or(0.0, |waves| waves.height);
            [-most, most]
        }
    };
    range.map(|y| y + terrain.base.unwrap_or(0.0))
}

/// How far apart two ranges are.
fn gap([low, high]: [f64; 2], [other_low, other_high]: [f64; 2]) -> f64 {
    (low - other_high).max(other_low - high).max(0.0)
}

/// A number between two others that is too round to be there by chance, or else their middle.
/// Sites are mostly offset by a round number.
fn round_or_middle(a: f64, b: f64) -> f64 {
    let (middle, length) = (a.midpoint(b), (a - b).abs());
    let step = libm::exp10(libm::log10(10.0 * length).round());
    let round = (middle / step).round() * step;
    if (round - middle).abs() <= length / 2.0 { round } else { middle }
}
