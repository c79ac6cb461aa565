//! Defaults that depend on other keys, and on the sizes of the assets.

use std::collections::BTreeMap;
use std::ops::Range;

use toml::de::DeTable;

use super::overrides::locate;
use super::problem::Problem;
use super::{
    Animation, Assets, Camera, ClipFacts, FARTHEST, Group, ModelRef, Name, OneOrMore, Settings,
    Terrain, default_clip,
};

/// From the lecodes engine's guide "Many characters on screen".
const HEIGHTS: [f64; 3] = [0.30, 0.12, 0.05];
const COUNT: u32 = 400;
const DURATION: f64 = 2.0;
const AUTO_TRIALS_SECONDS: f64 = 600.0;
/// In widths of the model, so that crowns just clear each other.
const SPACING: f64 = 1.06;

/// `value` to two significant digits.
pub fn tidy(value: f64) -> f64 {
    format!("{value:.1e}").parse().unwrap_or(value)
}

/// What all variants need between them. They share it, so that one with fewer instances or
/// another model is still placed alike and seen from the same point. Places are measured from
/// each variant's `origin`.
#[derive(Default)]
pub struct Fit {
    spacings: BTreeMap<Name, f64>,
    /// The least and the greatest x and z of any instance, with room to spare.
    area: Option<[[f64; 2]; 2]>,
    /// The lowest and the highest ground.
    ground: Option<[f64; 2]>,
    /// The lowest and the highest y that placements over a backdrop give.
    own_heights: Option<[f64; 2]>,
    /// Whether any instance takes its height from the terrain.
    lacks_heights: bool,
    /// Of the shortest and the tallest model.
    heights: Option<[f64; 2]>,
    /// The default clip of each animated model.
    clips: BTreeMap<String, String>,
    /// How far the fastest body gets in a second.
    pace: f64,
}

pub fn widen(range: &mut Option<[f64; 2]>, [low, high]: [f64; 2]) {
    *range = Some(range.map_or([low, high], |[least, most]| [least.min(low), most.max(high)]));
}

impl Fit {
    /// Loads what `settings` name. An error points at the key in `file`.
    pub fn include(
        &mut self,
        settings: &Settings,
        file: &DeTable<'_>,
        assets: &mut dyn Assets,
    ) -> Result<(), Problem> {
        let at = |path: &[&str]| {
            let span = locate(file, path);
            move |error: crate::error::Error| Problem {
                span,
                message: error.message,
                help: error.help,
            }
        };
        let origin = settings.origin.expect("it is filled in first");
        // As the scene will have them, in 32 bits.
        let local = |axis: usize, range: [f64; 2]| {
            range.map(|value| f64::from((value - origin[axis]) as f32))
        };
        let terrain = settings.terrain.get();
        let base = terrain.and_then(|terrain| terrain.base).unwrap_or(0.0);
        if let Some(terrain) = terrain {
            if base != 0.0 && terrain.heightmap.is_none() && terrain.mesh.is_none() {
                widen(&mut self.ground, [base; 2]);
            }
            if let Some(path) = &terrain.heightmap {
                let range = assets.heightmap_range(path).map_err(at(&["terrain", "heightmap"]))?;
                widen(&mut self.ground, range.map(|y| base + y * terrain.height));
            }
            if let Some(path) = &terrain.mesh
                && let Some([low, high]) =
                    assets.ground_extent(path).map_err(at(&["terrain", "mesh"]))?
            {
                widen(&mut self.ground, local(1, [low[1], high[1]]));
            }
        }
        for (name, group) in settings.groups() {
            let models = group
                .model
                .iter()
                .flat_map(|source| &source.0)
                .map(|model| assets.model_extent(model));
            let extents = models.collect::<Result<Vec<_>, _>>().map_err(at(&[
                "groups",
                name.as_str(),
                "model",
            ]))?;
            let Some([low, high]) = extents.first() else { continue };
            if let Some((animation, model)) = group.animation.get().zip(group.finest_model()) {
                let path = ["groups", name.as_str(), "animation"];
                if let Some(clips) = assets.clips(model, animation.travel).map_err(at(&path))? {
                    let span = |key| locate(file, &[&path[..], &[key]].concat());
                    let pace = self.include_clips(animation, model, &clips, span)?;
                    self.pace = self.pace.max(pace * animation.speed[1] * group.scale[1]);
                }
            }
            let scale = (group.scale[0] + group.scale[1]) / 2.0;
            widen(&mut self.heights, [(high[1] - low[1]) * scale; 2]);
            let fitted = *self
                .spacings
                .entry(name.clone())
                .or_insert(tidy((high[0] - low[0]) * scale * SPACING).max(1e-4));
            let spacing = group.spacing.unwrap_or(fitted);
            let [low, high] = match &group.placements {
                Some(path) => {
                    let key = ["groups", name.as_str(), "placements"];
                    let Some(facts) = assets.placement_facts(path).map_err(at(&key))? else {
                        continue;
                    };
                    let (x, z) = (local(0, facts.x), local(2, facts.z));
                    let y = facts.y.map_or([0.0; 2], |y| local(1, y));
                    if [x, y, z].as_flattened().iter().any(|edge| edge.abs() > FARTHEST) {
                        let message = format!(
                            "{path} has a row over the limit of {FARTHEST} units from the scene's origin, {origin:?}"
                        );
                        let help = "keep all rows to one site, with `origin` near it or left out";
                        return Err(Problem::new(locate(file, &key), message, help));
                    }
                    self.include_heights(facts.y.map(|_| y), facts.lacks_heights, terrain);
                    [[x[0] - spacing, z[0] - spacing], [x[1] + spacing, z[1] + spacing]]
                }
                None => {
                    self.lacks_heights = true;
                    let half = (f64::from(group.count.unwrap_or(COUNT)).sqrt().ceil() / 2.0 + 1.0)
                        * spacing
                        + group.jitter.unwrap_or(0.0);
                    [[-half; 2], [half; 2]]
                }
            };
            let [least, most] = self.area.unwrap_or([low, high]);
            self.area = Some([
                [0, 1].map(|axis| least[axis].min(low[axis])),
                [0, 1].map(|axis| most[axis].max(high[axis])),
            ]);
        }
        Ok(())
    }

    fn include_heights(
        &mut self,
        given: Option<[f64; 2]>,
        lacks_some: bool,
        terrain: Option<&Terrain>,
    ) {
        self.lacks_heights |= lacks_some;
        let Some(given) = given else { return };
        widen(&mut self.ground, given);
        if terrain.is_some_and(|terrain| terrain.backdrop) {
            widen(&mut self.own_heights, given);
        } else if lacks_some && terrain.is_none_or(Terrain::is_flat) {
            widen(&mut self.ground, [terrain.and_then(|terrain| terrain.base).unwrap_or(0.0); 2]);
        }
    }

    /// The height of a backdrop, which buries nothing. Birds do not lift it from under the trees.
    fn backdrop_base(&self) -> Option<f64> {
        let ([lowest, _], [low, high]) = self.own_heights.zip(self.area)?;
        let width = (high[0] - low[0]).max(high[1] - low[1]);
        Some(if self.lacks_heights && (0.0..width).contains(&lowest) { 0.0 } else { lowest })
    }

    /// Checks the names of an animation's clips, and returns the pace of the fastest.
    fn include_clips<'k>(
        &mut self,
        animation: &Animation,
        model: &ModelRef,
        clips: &[ClipFacts],
        span: impl Fn(&'k str) -> Option<Range<usize>>,
    ) -> Result<f64, Problem> {
        let names: Vec<&str> = clips.iter().map(|clip| clip.name.as_str()).collect();
        let Some(default) = default_clip(clips).map(|clip| clip.name.clone()) else {
            let message = format!("{} has no clips to play", model.name());
            return Err(Problem::new(span("clip"), message, "remove `animation`"));
        };
        let find = |key, name: &String| {
            clips.iter().find(|clip| clip.name == *name).ok_or_else(|| {
                let message = format!("{} has no clip `{name}`", model.name());
                Problem::new(span(key), message, format!("its clips are: {}", names.join(", ")))
            })
        };
        for event in &animation.events {
            let ClipFacts { name, seconds, .. } = find("events", &event.clip)?;
            // A clip's length is stored as a 32-bit number.
            if !(0.0..=seconds + 1e-4).contains(&event.time) {
                let message = format!("the event `{}` is outside its clip", event.name);
                let help = format!(
                    "use a time from 0 to {:.3}, where {name} ends",
                    (seconds * 1e3 + 0.05).floor() / 1e3
                );
                return Err(Problem::new(span("events"), message, help));
            }
        }
        let mut played =
            animation.clips().iter().chain(animation.clip.is_none().then_some(&default));
        let pace =
            played.try_fold(0.0, |most, name| find("clip", name).map(|clip| clip.pace.max(most)));
        self.clips.insert(model.to_string(), default);
        pace
    }

    /// Fills in what the file left out.
    pub fn fill(&self, settings: &mut Settings) {
        self.fill_camera(&mut settings.camera, settings.origin.expect("it is filled in first"));
        let last_key = settings.camera.keys.as_ref().and_then(|keys| keys.last());
        let path_seconds = last_key.map(|key| key.time).filter(|time| *time > 0.0);
        let seconds = *settings.render.duration.get_or_insert(path_seconds.unwrap_or(DURATION));
        if settings.trials.count.0.is_none() {
            settings.trials.max_seconds.get_or_insert(AUTO_TRIALS_SECONDS);
        }
        if let Some(terrain) = &mut settings.terrain.0 {
            let reach = self
                .area
                .iter()
                .flatten()
                .flatten()
                .fold(0.0, |most: f64, edge| most.max(edge.abs()));
            // Rounding may take a twentieth off.
            terrain
                .size
                .get_or_insert(tidy(2.1 * (reach + self.pace * seconds)).clamp(1e-3, FARTHEST));
            let backdrop_base = self.backdrop_base().filter(|_| terrain.backdrop);
            terrain.base.get_or_insert(backdrop_base.unwrap_or(0.0));
            if terrain.heightmap.is_none() && terrain.mesh.is_none() {
                terrain.slope.get_or_insert([0.0; 2]);
            }
        }
        for (name, group) in
            settings.groups.iter_mut().filter_map(|(name, group)| Some((name, group.0.as_mut()?)))
        {
            let clip = group.finest_model().and_then(|model| self.clips.get(&model.to_string()));
            if let Some((animation, clip)) = group.animation.0.as_mut().zip(clip) {
                animation.clip.get_or_insert_with(|| OneOrMore(vec![clip.clone()]));
            }
            fill_group(group, self.spacings.get(name).copied().unwrap_or(1.0));
        }
    }

    fn fill_camera(&self, camera: &mut Camera, origin: [f64; 3]) {
        let [low, high] = self.area.unwrap_or_default();
        let ([shortest, tallest], [floor, peak]) =
            (self.heights.unwrap_or([1.0; 2]), self.ground.unwrap_or_default());
        let floor = self.backdrop_base().map_or(floor, |base| base.min(floor));
        let width = (high[0] - low[0]).max(high[1] - low[1]).max(3.3 * tallest).min(FARTHEST);
        camera.near.get_or_insert(tidy(shortest / 60.0).clamp(1e-4, 1e3));
        let middle = [
            origin[0] + (low[0] + high[0]) / 2.0,
            origin[1] + (floor + peak) / 2.0 + tidy(tallest / 3.0),
            origin[2] + (low[1] + high[1]) / 2.0,
        ];
        let target @ [x, y, z] = *camera.target.get_or_insert(middle);
        let (radius, height) = (tidy(width * 0.6), y + tidy(width / 6.0 + (peak - floor) / 2.0));

        camera.orbit.take_if(|orbit| orbit.0.is_none());
        if let Some(orbit) = camera.orbit.as_mut().and_then(|orbit| orbit.0.as_mut()) {
            orbit.radius.get_or_insert(radius);
            orbit.height.get_or_insert(height);
        } else if let Some(keys) = &mut camera.keys {
            for key in keys {
                key.target.get_or_insert(target);
                key.fov.get_or_insert(camera.fov);
            }
        } else {
            camera.eye.get_or_insert([x, height, z + radius]);
        }
    }
}

fn fill_group(group: &mut Group, spacing: f64) {
    let spacing = *group.spacing.get_or_insert(spacing);
    group.jitter.get_or_insert(spacing / 4.0);
    if group.placements.is_none() {
        group.count.get_or_insert(COUNT);
    }
    if let Some(lod) = &mut group.lod.0
        && lod.distances.is_none()
        && lod.pixel_error.is_none()
    {
        lod.heights.get_or_insert_with(|| HEIGHTS.to_vec());
    }
    let last = group.lod.get().map_or(1, |lod| lod.last_level());
    if let Some(ground) = &mut group.ground_color.0 {
        ground.from_level.get_or_insert(last);
    }
    if let Some(impostor) = &mut group.impostor.0 {
        let before_ground =
            group.ground_color.get().and_then(|ground| ground.from_level?.checked_sub(1));
        impostor.from_level.get_or_insert(before_ground.unwrap_or(last));
    }
}
