//! The range of every key, and the rules between keys.

use std::ops::RangeInclusive;

use toml::de::DeTable;

use super::detail::{MOST_LEVELS, MOST_THRESHOLDS};
use super::overrides::{find, locate};
use super::problem::Problem;
use super::{
    Animation, Backends, Budgets, Camera, Group, Impostor, Layout, Lod, Margins, Render, Settings,
    Terrain, Trials,
};
use crate::metric::Unit;

/// Past this, 32-bit positions are coarser than a tenth of a unit.
pub const FARTHEST: f64 = 1e6;
/// Survey coordinates stay under this, even in millimetres.
pub const LARGEST_COORDINATE: f64 = 1e11;
const COORDINATE: RangeInclusive<f64> = -LARGEST_COORDINATE..=LARGEST_COORDINATE;
const LENGTH: RangeInclusive<f64> = 1e-4..=FARTHEST;
const FOV: RangeInclusive<f64> = 0.1..=170.0;
pub const MOST_INSTANCES: u32 = 10_000_000;
pub const MOST_VIEWS: u32 = 256;
const LONGEST_ATLAS: u32 = 4096;
pub const MOST_GROUND_COLORS: usize = 4;
const MOST_EVENTS: usize = 1000;
const MOST_SAMPLES: u64 = 10_000_000;
const LONGEST_TIMELINE: f64 = 600.0;

pub const RATIOS_RULE: &str =
    "give up to 7 shares between 0 and 1, from large to small, such as 0.5 and 0.2";

pub fn are_ratios(ratios: &[f64]) -> bool {
    ratios.len() <= MOST_THRESHOLDS
        && ratios.iter().all(|ratio| 0.0 < *ratio && *ratio < 1.0)
        && ratios.is_sorted_by(f64::gt)
}

type Checked = Result<(), Problem>;

/// One table of the file, which knows where its keys were written.
struct Table<'a> {
    file: &'a DeTable<'a>,
    path: Vec<&'a str>,
}

impl<'a> Table<'a> {
    fn at(&self, key: &'a str) -> Self {
        Self { file: self.file, path: [self.path.as_slice(), &[key]].concat() }
    }

    fn require(&self, holds: bool, complaint: &str, help: &str) -> Checked {
        if holds {
            return Ok(());
        }
        let message = format!("`{}` {complaint}", self.path.join("."));
        Err(Problem::new(locate(self.file, &self.path), message, help))
    }

    fn within<T: Into<f64>>(
        &self,
        key: &'a str,
        values: impl IntoIterator<Item = T>,
        range: RangeInclusive<f64>,
    ) -> Checked {
        let holds = values.into_iter().all(|value| range.contains(&value.into()));
        let help = format!("use a value from {} to {}", range.start(), range.end());
        self.at(key).require(holds, "is out of range", &help)
    }

    fn spans(&self, key: &'a str, ends: [f64; 2], range: RangeInclusive<f64>) -> Checked {
        self.within(key, ends, range)?;
        self.at(key).require(ends[0] <= ends[1], "runs backwards", "write [smallest, largest]")
    }
}

pub fn settings<'a>(settings: &'a Settings, file: &'a DeTable<'a>) -> Checked {
    let top = Table { file, path: Vec::new() };
    let fits_toml = i64::try_from(settings.seed).is_ok();
    top.at("seed").require(fits_toml, "is out of range", "use a whole number under 2^63")?;
    top.within("origin", settings.origin.into_iter().flatten(), COORDINATE)?;
    for (name, spec) in settings.groups() {
        group(spec, &top.at("groups").at(name.as_str()))?;
    }
    let instances: u64 =
        settings.groups().map(|(_, group)| u64::from(group.count.unwrap_or(0))).sum();
    let help = format!("a scene holds {MOST_INSTANCES} at most");
    let fits = instances <= MOST_INSTANCES.into();
    top.at("groups").require(fits, "has too many instances", &help)?;
    let on_ground = settings.groups().filter(|(_, group)| group.ground_color.get().is_some());
    for (index, (name, _)) in on_ground.enumerate() {
        let table = top.at("groups").at(name.as_str()).at("ground_color");
        table.require(settings.terrain.get().is_some(), "needs a ground", "turn `terrain` on")?;
        let help = format!("{MOST_GROUND_COLORS} groups can have it");
        table.require(index < MOST_GROUND_COLORS, "is one too many", &help)?;
    }
    if let Some(spec) = settings.terrain.get() {
        terrain(spec, &top.at("terrain"))?;
    }
    camera(&settings.camera, &top.at("camera"))?;
    render(&settings.render, &top.at("render"))?;
    trials(&settings.trials, &top.at("trials"))?;
    top.at("quality").within("every", settings.quality.every.0, 1.0..=1e6)?;
    margins(&settings.gate.margin, &top.at("gate").at("margin"))?;
    settings.budgets.get().map_or(Ok(()), |spec| budgets(spec, &top.at("budgets")))
}

fn margins(margins: &Margins, table: &Table<'_>) -> Checked {
    // A margin of 2 is far more likely to mean 2% than 200%.
    margins.iter().try_for_each(|(metric, share)| {
        let help = "use a share from 0 to 1: 2% is 0.02";
        table.at(metric.row().name).require((0.0..=1.0).contains(&share), "is out of range", help)
    })
}

fn budgets(budgets: &Budgets, table: &Table<'_>) -> Checked {
    budgets.iter().try_for_each(|(figure, limit)| {
        let most = match figure.metric.row().unit {
            Unit::Time => 1e6,
            Unit::Count | Unit::Bytes => 1e15,
            Unit::Flip => 1.0,
        };
        table.within(&figure.budget_key(), [limit], 0.0..=most)
    })
}

/// Bounds the memory that a report needs. What is left to `"auto"` keeps itself small.
pub fn length(trials: &Trials, variants: usize, file: &DeTable<'_>) -> Checked {
    let frames = u64::from(trials.warmup.0.unwrap_or(0) + trials.frames.0.unwrap_or(0));
    let samples = frames * u64::from(trials.count.0.unwrap_or(48)) * variants as u64;
    let help = format!("count × (warmup + frames) × variants can be {MOST_SAMPLES} at most");
    let table = Table { file, path: vec!["trials"] };
    table.require(samples <= MOST_SAMPLES, &format!("asks for {samples} samples a backend"), &help)
}

fn render(render: &Render, table: &Table<'_>) -> Checked {
    table.within("size", render.size, 16.0..=8192.0)?;
    table.within("refresh_hz", [render.refresh_hz], 1.0..=10_000.0)?;
    table.within("duration", render.duration, 1e-4..=LONGEST_TIMELINE)?;
    let help = "use 1 or 4, which every adapter has";
    table.at("msaa").require([1, 4].contains(&render.msaa), "is not supported", help)?;
    table.within("shadow_size", [render.shadow_size], 64.0..=8192.0)?;
    table.within("shadow_distance", render.shadow_distance, LENGTH)?;
    let Backends::These(list) = &render.backends else { return Ok(()) };
    let is_set = !list.is_empty() && (1..list.len()).all(|end| !list[..end].contains(&list[end]));
    table.at("backends").require(is_set, "is empty or repeats a backend", "name each once")
}

fn trials(trials: &Trials, table: &Table<'_>) -> Checked {
    table.within("count", trials.count.0, 1.0..=500.0)?;
    table.within("warmup", trials.warmup.0, 0.0..=100_000.0)?;
    table.within("frames", trials.frames.0, 1.0..=1e6)?;
    table.within("burst", trials.burst.0, 1.0..=1e6)?;
    table.within("max_seconds", trials.max_seconds, 0.001..=1e6)
}

fn camera(camera: &Camera, table: &Table<'_>) -> Checked {
    let looks = |table: Table<'_>, eye: [f64; 3], target: [f64; 3]| {
        let apart = eye.iter().zip(target).any(|(eye, target)| (eye - target).abs() > 1e-9);
        table.require(apart, "puts the eye on its target", "move one of the two")
    };
    let target = camera.target.unwrap_or_default();
    table.within("target", target, COORDINATE)?;
    table.within("fov", [camera.fov], FOV)?;
    table.within("near", camera.near, LENGTH)?;
    if let Some(eye) = camera.eye {
        table.within("eye", eye, COORDINATE)?;
        looks(table.at("eye"), eye, target)?;
    }
    if let Some(orbit) = camera.orbit() {
        let table = table.at("orbit");
        table.within("radius", orbit.radius, LENGTH)?;
        table.within("height", orbit.height, COORDINATE)?;
        table.within("speed", [orbit.speed], -3600.0..=3600.0)?;
        table.within("start", [orbit.start], -360.0..=360.0)?;
    }
    let Some(list) = &camera.keys else { return Ok(()) };
    let table = table.at("keys");
    table.require(!list.is_empty(), "is empty", "add a [[camera.keys]] with `time` and `eye`")?;
    let mut before = f64::NEG_INFINITY;
    for (index, key) in list.iter().enumerate() {
        let entry = find(table.file, &table.path)
            .and_then(|list| list.get_ref().get(index)?.get_ref().as_table());
        let table = Table { file: entry.unwrap_or(table.file), path: Vec::new() };
        table.within("time", [key.time], 0.0..=LONGEST_TIMELINE)?;
        let help = "list the keys in order of time";
        table.at("time").require(key.time > before, "is not after the previous key's", help)?;
        table.within("eye", key.eye, COORDINATE)?;
        table.within("target", key.target.into_iter().flatten(), COORDINATE)?;
        table.within("fov", key.fov, FOV)?;
        looks(table.at("eye"), key.eye, key.target.unwrap_or(target))?;
        before = key.time;
    }
    Ok(())
}

fn terrain(terrain: &Terrain, table: &Table<'_>) -> Checked {
    table.within("size", terrain.size, LENGTH)?;
    table.within("segments", terrain.segments.0, 1.0..=2048.0)?;
    table.within("height", [terrain.height], 0.0..=FARTHEST)?;
    table.within("base", terrain.base, -FARTHEST..=FARTHEST)?;
    table.within("slope", terrain.slope.into_iter().flatten(), -10.0..=10.0)?;
    let Some(waves) = terrain.waves.get() else { return Ok(()) };
    table.at("waves").within("height", [waves.height], 0.0..=FARTHEST)?;
    table.at("waves").within("frequency", waves.frequency, 0.0..=1000.0)
}

fn group(group: &Group, table: &Table<'_>) -> Checked {
    let files = group.model.iter().flat_map(|source| &source.0).count();
    let fits = (1..=MOST_LEVELS).contains(&files);
    table.at("model").require(fits, "must list 1 to 8 levels", "list the finest first")?;
    table.within("count", group.count, 1.0..=MOST_INSTANCES.into())?;
    table.within("spacing", group.spacing, LENGTH)?;
    let fits =
        f64::from(group.count.unwrap_or(0)).sqrt() * group.spacing.unwrap_or(0.0) <= FARTHEST;
    let help = format!("lower `spacing` or `count` until it is under {FARTHEST} units wide");
    table.at("spacing").require(fits, "makes the grid too wide", &help)?;
    table.within("jitter", group.jitter, 0.0..=FARTHEST)?;
    table.spans("scale", group.scale, 1e-4..=1e4)?;
    table.within("sink", [group.sink], -FARTHEST..=FARTHEST)?;
    table.within("residual_limit", [group.residual_limit], 0.0..=100.0)?;
    if let Some(spec) = group.lod.get() {
        lod(spec, &table.at("lod"))?;
    }
    if let Some(spec) = group.animation.get() {
        let help = "name one file; `harness lod` and lod.ratios give it levels";
        table.at("model").require(files == 1, "is a list, which cannot be animated", help)?;
        animation(spec, &table.at("animation"))?;
    }
    if let Some(wind) = group.wind.get() {
        let table = table.at("wind");
        table.within("strength", [wind.strength], 0.0..=0.5)?;
        table.within("frequency", [wind.frequency], 0.0..=10.0)?;
        table.within("direction", [wind.direction], -360.0..=360.0)?;
    }
    let for_plants = [
        ("wind", group.wind.get().is_some()),
        ("ground_color", group.ground_color.get().is_some()),
        ("impostor", group.impostor.get().is_some_and(|impostor| impostor.patch > 0.0)),
    ];
    for (key, is_set) in for_plants.into_iter().filter(|_| group.animation.get().is_some()) {
        let help = "wind, patches and ground colour are for groups with no `animation`";
        table.at(key).require(!is_set, "does not suit a crowd", help)?;
    }
    let chosen = group.lod.get().filter(|lod| lod.level.0.is_none());
    let levels = 0.0..=chosen.map_or(MOST_THRESHOLDS as u32, Lod::last_level).into();
    if let Some(ground) = group.ground_color.get() {
        table.at("ground_color").within("from_level", ground.from_level, levels.clone())?;
    }
    let Some(spec) = group.impostor.get() else { return Ok(()) };
    table.at("impostor").within("from_level", spec.from_level, levels)?;
    impostor(spec, &table.at("impostor"))
}

fn impostor(impostor: &Impostor, table: &Table<'_>) -> Checked {
    table.within("cell", [impostor.cell], 16.0..=1024.0)?;
    table.within("patch", [impostor.patch], 0.0..=FARTHEST)?;
    if impostor.layout == Layout::Azimuth {
        return table.within("views", [impostor.views], 1.0..=64.0);
    }
    let (side, most) = (impostor.views, MOST_VIEWS.isqrt());
    let help =
        format!("use 3 to {most}: in this layout it counts the views along each side of a grid");
    table.at("views").require((3..=most).contains(&side), "is out of range", &help)?;
    let help = format!("views × cell can be {LONGEST_ATLAS} at most");
    let fits = side * impostor.cell <= LONGEST_ATLAS;
    table.at("cell").require(fits, "makes the atlas too large", &help)
}

fn animation(animation: &Animation, table: &Table<'_>) -> Checked {
    let has_clips = animation.clip.as_ref().is_none_or(|clips| !clips.0.is_empty());
    table.at("clip").require(has_clips, "is empty", "name a clip, or leave the key out")?;
    table.spans("speed", animation.speed, 0.0..=100.0)?;
    table.spans("phase", animation.phase, 0.0..=1.0)?;
    let fits = (1..=MOST_LEVELS).contains(&animation.intervals.len());
    table.at("intervals").require(fits, "must have 1 to 8 values", "give one for each level")?;
    table.within("intervals", animation.intervals.iter().copied(), 1.0..=60.0)?;
    let fits = animation.events.len() <= MOST_EVENTS;
    table.at("events").require(fits, "is too long", &format!("list {MOST_EVENTS} at most"))
}

fn lod(lod: &Lod, table: &Table<'_>) -> Checked {
    let thresholds = |key, list: &[f64], range, in_order: fn(&f64, &f64) -> bool, help| {
        let complaint = format!("must have 1 to {MOST_THRESHOLDS} values");
        let fits = (1..=MOST_THRESHOLDS).contains(&list.len());
        table.at(key).require(fits, &complaint, "for full detail everywhere, use `lod = false`")?;
        table.within(key, list.iter().copied(), range)?;
        table.at(key).require(list.is_sorted_by(in_order), "is out of order", help)
    };
    if let Some(list) = &lod.distances {
        thresholds("distances", list, LENGTH, f64::lt, "list them from near to far")?;
    }
    if let Some(list) = &lod.heights {
        thresholds("heights", list, 1e-6..=10.0, f64::gt, "list them from large to small")?;
    }
    table.within("pixel_error", lod.pixel_error, 0.01..=1000.0)?;
    let complaint = "is out of range or out of order";
    table.at("ratios").require(are_ratios(&lod.ratios), complaint, RATIOS_RULE)?;
    table.within("level", lod.level.0, 0.0..=MOST_THRESHOLDS as f64)?;
    table.within("bias", [lod.bias], 0.001..=1000.0)?;
    table.within("fade", [lod.fade], 0.0..=10.0)?;
    table.within("hysteresis", [lod.hysteresis], 1.0..=10.0)
}
