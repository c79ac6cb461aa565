//! Defaults that depend on other keys, and on the sizes of the assets.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::DVec3;
use toml::de::DeTable;

use super::overrides::locate;
use super::problem::Problem;
use super::{
    Animation, Assets, Camera, CameraPath, CameraPose, ClipFacts, FARTHEST, Group, GroupSpec,
    ModelRef, Name, OneOrMore, Orbit, Placements, Relief, SceneSpec, Settings, Switch, Terrain,
    TerrainSpec, default_clip,
};
use crate::error::Error;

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
    area: [Option<[f64; 2]>; 2],
    /// The lowest and the highest ground.
    ground: Option<[f64; 2]>,
    /// The lowest and the highest y that placements over a backdrop give.
    own_heights: Option<[f64; 2]>,
    /// Whether any instance takes its height from the terrain.
    lacks_heights: bool,
    /// Of the shortest and the tallest model.
    heights: Option<[f64; 2]>,
    /// The same, with a model that lies flat counted as a quarter of its width.
    sizes: Option<[f64; 2]>,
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
        origin: DVec3,
        file: &DeTable<'_>,
        assets: &mut dyn Assets,
    ) -> Result<(), Problem> {
        let at = |path: &[&str]| {
            let span = locate(file, path);
            move |Error { message, help, .. }| Problem { span, message, help }
        };
        // As the scene will have them, in 32 bits.
        let local = |axis: usize, range: [f64; 2]| {
            range.map(|value| f64::from((value - origin[axis]) as f32))
        };
        let terrain = settings.terrain.get();
        if let Some(terrain) = terrain {
            let base = terrain.base.unwrap_or(0.0);
            if let Some(path) = &terrain.heightmap {
                let range = assets.heightmap_range(path).map_err(at(&["terrain", "heightmap"]))?;
                widen(&mut self.ground, range.map(|y| base + y * terrain.height));
            } else if let Some(path) = &terrain.mesh {
                let extent = assets.ground_extent(path).map_err(at(&["terrain", "mesh"]))?;
                if let Some([low, high]) = extent {
                    widen(&mut self.ground, local(1, [low[1], high[1]]));
                }
            } else if base != 0.0 {
                widen(&mut self.ground, [base; 2]);
            }
        }
        for (name, group) in settings.groups() {
            let key = |key| ["groups", name.as_str(), key];
            let models = group.model.iter().flat_map(|source| &source.0);
            let extents: Result<Vec<_>, _> = models.map(|one| assets.model_extent(one)).collect();
            let Some(&[low, high]) = extents.map_err(at(&key("model")))?.first() else { continue };
            if let Some((animation, model)) = group.animation.get().zip(group.finest_model()) {
                let path = key("animation");
                if let Some(clips) = assets.clips(model, animation.travel).map_err(at(&path))? {
                    let span = |key| locate(file, &[&path[..], &[key]].concat());
                    let pace = self.include_clips(animation, model, &clips, span)?;
                    self.pace = self.pace.max(pace * animation.speed[1] * group.scale[1]);
                }
            }
            let scale = (group.scale[0] + group.scale[1]) / 2.0;
            let [width, height] = [0, 1].map(|axis| (high[axis] - low[axis]) * scale);
            widen(&mut self.heights, [height; 2]);
            widen(&mut self.sizes, [height.max(width / 4.0); 2]);
            let fitted = tidy((high[0] - low[0]) * scale * SPACING).max(1e-4);
            let shared = *self.spacings.entry(name.clone()).or_insert(fitted);
            let spacing = group.spacing.unwrap_or(shared);
            let [x, z] = match &group.placements {
                Some(path) => {
                    let key = key("placements");
                    let Some(facts) = assets.placement_facts(path).map_err(at(&key))? else {
                        continue;
                    };
                    let (x, z) = (local(0, facts.x), local(2, facts.z));
                    let y = facts.y.map(|y| local(1, y));
                    if [x, z].iter().chain(&y).flatten().any(|edge| edge.abs() > FARTHEST) {
                        let message = format!(
                            "{path} has a row over the limit of {FARTHEST} units from the scene's origin, {:?}",
                            origin.to_array()
                        );
                        let help = "keep all rows to one site, with `origin` near it or left out";
                        return Err(Problem::new(locate(file, &key), message, help));
                    }
                    self.include_heights(y, facts.lacks_heights, terrain);
                    [x, z].map(|[least, most]| [least - spacing, most + spacing])
                }
                None => {
                    self.lacks_heights = true;
                    let columns = f64::from(group.count.unwrap_or(COUNT)).sqrt().ceil();
                    let half = (columns / 2.0 + 1.0) * spacing + group.jitter.unwrap_or(0.0);
                    [[-half, half]; 2]
                }
            };
            widen(&mut self.area[0], x);
            widen(&mut self.area[1], z);
        }
        Ok(())
    }

    fn width(&self) -> f64 {
        self.area.iter().flatten().map(|[least, most]| most - least).fold(0.0, f64::max)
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

    /// The height of a backdrop: under the lowest row, but not raised if other instances stand on it.
    fn backdrop_base(&self) -> Option<f64> {
        let [lowest, _] = self.own_heights?;
        Some(if self.lacks_heights && (0.0..self.width()).contains(&lowest) { 0.0 } else { lowest })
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
                let end = (seconds * 1e3 + 0.05).floor() / 1e3;
                let help = format!("use a time from 0 to {end:.3}, where {name} ends");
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

    /// Fills in what `file` left out, and returns the scene that `settings` then describe.
    pub fn fill(
        &self,
        settings: &mut Settings,
        origin: DVec3,
        file: &DeTable<'_>,
    ) -> Result<SceneSpec, Problem> {
        let [smallest, _] = self.sizes.unwrap_or([1.0; 2]);
        let near = *settings.camera.near.get_or_insert(tidy(smallest / 60.0).clamp(1e-4, 1e3));
        let camera = self.fill_camera(&mut settings.camera, origin);
        let last_key = settings.camera.keys.as_ref().and_then(|keys| keys.last());
        let path_seconds = last_key.map(|key| key.time).filter(|time| *time > 0.0);
        let seconds = *settings.render.duration.get_or_insert(path_seconds.unwrap_or(DURATION));
        if settings.trials.count.0.is_none() {
            settings.trials.max_seconds.get_or_insert(AUTO_TRIALS_SECONDS);
        }
        let terrain = settings.terrain.0.as_mut().map(|table| self.fill_terrain(table, seconds));
        let mut groups = Vec::new();
        for (name, group) in &mut settings.groups {
            if let Some(group) = &mut group.0 {
                groups.push(self.fill_group(name, group, file)?.into());
            }
        }
        let (seed, frames) = (settings.seed, settings.timeline_frames());
        let render = settings.render.clone();
        Ok(SceneSpec { seed, render, seconds, frames, origin, camera, near, terrain, groups })
    }

    fn fill_camera(&self, camera: &mut Camera, origin: DVec3) -> CameraPath {
        let [_, tallest] = self.heights.unwrap_or([1.0; 2]);
        let [floor, peak] = self.ground.unwrap_or_default();
        let floor = self.backdrop_base().map_or(floor, |base| base.min(floor));
        let [x, z] = self.area.map(|range| range.map_or(0.0, |[low, high]| (low + high) / 2.0));
        let y = origin.y + (floor + peak) / 2.0 + tidy(tallest / 3.0);
        let target = DVec3::from(*camera.target.get_or_insert([origin.x + x, y, origin.z + z]));
        let width = self.width().max(3.3 * tallest).min(FARTHEST);
        let (radius, fov) = (tidy(width * 0.6), camera.fov);
        let height = target.y + tidy(width / 6.0 + (peak - floor) / 2.0);

        camera.orbit.take_if(|orbit| orbit.0.is_none());
        if let Some(Switch(Some(orbit))) = &mut camera.orbit {
            let radius = *orbit.radius.get_or_insert(radius);
            let height = *orbit.height.get_or_insert(height);
            let Orbit { speed, start, .. } = *orbit;
            CameraPath::Orbit { target, fov, radius, height, speed, start }
        } else if let Some(keys) = &mut camera.keys {
            let keys = keys.iter_mut().map(|key| {
                let target = (*key.target.get_or_insert(target.into())).into();
                let fov = *key.fov.get_or_insert(fov);
                (key.time, CameraPose { eye: key.eye.into(), target, fov })
            });
            CameraPath::Keys(keys.collect())
        } else {
            let eye = *camera.eye.get_or_insert([target.x, height, target.z + radius]);
            CameraPath::Still(CameraPose { eye: eye.into(), target, fov })
        }
    }

    fn fill_terrain(&self, terrain: &mut Terrain, seconds: f64) -> TerrainSpec {
        let reach = self.area.iter().flatten().flatten().map(|edge| edge.abs()).fold(0.0, f64::max);
        // Rounding may take a twentieth off.
        let fitted = tidy(2.1 * (reach + self.pace * seconds)).clamp(1e-3, FARTHEST);
        let size = *terrain.size.get_or_insert(fitted);
        let backdrop_base = self.backdrop_base().filter(|_| terrain.backdrop);
        let base = *terrain.base.get_or_insert(backdrop_base.unwrap_or(0.0));
        let relief = match (&terrain.mesh, &terrain.heightmap) {
            (Some(path), _) => return TerrainSpec::Mesh(path.clone()),
            (_, Some(path)) => Relief::Heightmap { map: path.clone(), height: terrain.height },
            (None, None) => {
                let slope = *terrain.slope.get_or_insert([0.0; 2]);
                Relief::Formula { slope: slope.into(), waves: terrain.waves.0 }
            }
        };
        TerrainSpec::Grid { size, base, segments: terrain.segments.0, relief }
    }

    fn fill_group(
        &self,
        name: &Name,
        group: &mut Group,
        file: &DeTable<'_>,
    ) -> Result<GroupSpec, Problem> {
        let Some(OneOrMore(model)) = group.model.clone() else {
            let span = locate(file, &["groups", name.as_str()]);
            let help = "add: model = \"tree.glb\", or \"builtin:conifer\"";
            return Err(Problem::new(span, format!("`groups.{name}` has no model"), help));
        };
        let clip = model.first().and_then(|model| self.clips.get(&model.to_string()));
        if let Some((animation, clip)) = group.animation.0.as_mut().zip(clip) {
            animation.clip.get_or_insert_with(|| OneOrMore(vec![clip.clone()]));
        }
        let spacing = *group.spacing.get_or_insert(self.spacings.get(name).copied().unwrap_or(1.0));
        let jitter = *group.jitter.get_or_insert(spacing / 4.0);
        let placements = match &group.placements {
            Some(path) => Placements::File(path.clone()),
            None => Placements::Grid { count: *group.count.get_or_insert(COUNT), spacing, jitter },
        };
        if let Some(lod) = &mut group.lod.0
            && lod.distances.is_none()
            && lod.pixel_error.is_none()
        {
            lod.heights.get_or_insert_with(|| HEIGHTS.to_vec());
        }
        let last = group.lod.get().map_or(1, |lod| lod.last_level());
        let ground = group.ground_color.0.as_mut().map(|of| *of.from_level.get_or_insert(last));
        let before_ground = ground.and_then(|level| level.checked_sub(1)).unwrap_or(last);
        let impostor = group.impostor.0.as_mut().map(|impostor| {
            let from_level = *impostor.from_level.get_or_insert(before_ground);
            (*impostor, from_level as u8)
        });
        Ok(GroupSpec {
            name: name.clone(),
            model,
            placements,
            scale: group.scale,
            anchor: group.anchor,
            sink: group.sink,
            residual_limit: group.residual_limit,
            culling: group.culling,
            lod: group.lod.0.clone(),
            impostor,
            ground_color: ground.map(|level| level as u8),
            wind: group.wind.0,
            animation: group.animation.0.clone(),
        })
    }
}
