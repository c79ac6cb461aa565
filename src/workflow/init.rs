//! A new lab, with an experiment that is fitted to its models.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::asset::{Bounds, Cache, Library};
use crate::error::{Error, Fault, FileContext, Result};
use crate::evidence::{Lab, files};
use crate::experiment::{Builtin, ModelRef, ModelSource, NoAssets, Source, tidy};
use crate::report::model::LARGEST_IN_METRES;

/// About what a software adapter draws in a tenth of a second.
const TRIANGLES: usize = 1_000_000;
const RATIOS: &str = "[0.5, 0.2]";
/// The shares of the picture's height at which the levels switch.
const SWITCHES: [f64; 2] = [0.25, 0.12];
/// How much of the world the picture's height spans one unit away, at a field of view of 50°.
const SPAN: f64 = 0.933;

struct Subject {
    key: String,
    /// As a TOML string.
    path: String,
    bounds: Bounds,
    levels: usize,
    triangles: usize,
    /// What `bounds` has been multiplied by.
    scale: f32,
}

impl Subject {
    fn size(&self) -> f64 {
        self.bounds.height().max(2.0 * self.bounds.radius).into()
    }
}

/// Writes the experiment, and returns its path. With no `models`, it is about a built-in tree.
pub fn init(lab: &Lab, models: &[PathBuf]) -> Result<PathBuf> {
    let folder = lab.path("experiments");
    let mut library = Library::new(PathBuf::new(), Cache::default());
    let mut load = |model: ModelRef| library.model(&ModelSource(vec![model]), &[]);
    let mut loaded = models
        .iter()
        .map(|path| Ok((Some(path), load(ModelRef::File(path.to_string_lossy().into()))?)))
        .collect::<Result<Vec<_>>>()?;
    if models.is_empty() {
        loaded.push((None, load(ModelRef::Builtin(Builtin::Conifer))?));
    }
    std::fs::create_dir_all(&folder).writing(&folder)?;

    let mut subjects: Vec<Subject> = Vec::new();
    for (path, model) in loaded {
        let (mut key, path) = path
            .map_or(Ok(("trees".into(), "builtin:conifer".into())), |path| {
                describe(path, &folder)
            })?;
        if subjects.iter().any(|known| known.key == key) {
            key = format!("{key}-{}", subjects.len() + 1);
        }
        let (levels, triangles) = (model.levels.len(), model.levels[0].triangle_count());
        subjects.push(Subject {
            key,
            path: toml::Value::from(path).to_string(),
            bounds: model.bounds,
            levels,
            triangles,
            scale: 1.0,
        });
    }

    match_units(&mut subjects);

    let path = folder.join(format!("{}.toml", subjects[0].key));
    if path.exists() {
        return Err(Error::input(format!("{} exists already", path.display()))
            .with_help("move it away, or name another folder"));
    }
    let text = experiment(&subjects);
    Source::new("it", &text).resolve(&mut NoAssets).map_err(|_| {
        let sizes: Vec<_> = subjects.iter().map(|subject| subject.size().to_string()).collect();
        Error::input(format!("no scene can be fitted to a size of {} units", sizes.join(" and ")))
            .with_help("export the model in metres")
    })?;
    files::create_parent(&path)?;
    File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())).writing(&path)?;
    Ok(path)
}

/// A model in millimetres is scaled to metres, as is one in centimetres among models in metres.
fn match_units(subjects: &mut [Subject]) {
    let smallest = subjects.iter().map(Subject::size).fold(f64::INFINITY, f64::min);
    for subject in subjects {
        subject.scale = match subject.size() {
            size if size > 100.0 * LARGEST_IN_METRES => 0.001,
            size if size > LARGEST_IN_METRES && smallest < LARGEST_IN_METRES => 0.01,
            _ => 1.0,
        };
        let Bounds { radius, bottom, top } = subject.bounds;
        let [radius, bottom, top] = [radius, bottom, top].map(|length| length * subject.scale);
        subject.bounds = Bounds { radius, bottom, top };
    }
}

/// A bare key for a model's group, and the way to the model from `folder`.
fn describe(model: &Path, folder: &Path) -> Result<(String, String)> {
    let absolute =
        |path: &Path| Path::new(".").join(path).canonicalize().reading(path, Fault::Input);
    let full = absolute(model.parent().unwrap_or(Path::new("")))?
        .join(model.file_name().unwrap_or_default());
    let way = pathdiff::diff_paths(&full, absolute(folder)?).unwrap_or(full);
    let stem = model.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<_> =
        stem.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let key: String = words.join("-").chars().take(40).collect();
    Ok((
        if key.is_empty() { "model".into() } else { key },
        way.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
    ))
}

fn experiment(subjects: &[Subject]) -> String {
    let largest = subjects.iter().map(Subject::size).fold(0.0, f64::max);
    let widest =
        subjects.iter().map(|subject| 2.0 * f64::from(subject.bounds.radius)).fold(0.0, f64::max);
    let tallest =
        subjects.iter().map(|subject| f64::from(subject.bounds.height())).fold(0.0, f64::max);
    let columns = (TRIANGLES / subjects.iter().map(|subject| subject.triangles).sum::<usize>())
        .isqrt()
        .clamp(3, 24);
    // Wide enough for the far side to be past the last switch, and for crowns to clear each other.
    let least_width = 1.4 * largest / (SWITCHES[1] * SPAN);
    let spacing = tidy((widest * (subjects.len() as f64).sqrt()).max(least_width / columns as f64));
    let width = spacing * columns as f64;

    let mut text = format!(
        "# Compares full detail, mesh LOD and impostors. Every size here is fitted to the models.
# `harness preview` on this file draws each variant in seconds, and `harness run` measures them.

[render]
size = [960, 540]

[trials]
max_seconds = 120  # trials stop sooner if every verdict is clear

[camera]  # for a moving one, replace `eye` with: orbit = {{ speed = 15 }}
eye = [0, {eye_y}, {eye_z}]
target = [0, {target_y}, 0]

[terrain]  # or your own ground: heightmap = \"x.png\", or mesh = \"x.glb\"
size = {size}
slope = [0.03, 0.01]
",
        eye_y = tidy(tallest + width / 8.0),
        eye_z = tidy(width / 2.0 + largest),
        target_y = tidy(tallest / 3.0),
        size = tidy((width + 2.0 * spacing) * 1.1),
    );
    for subject in subjects {
        text +=
            &group(subject, columns * columns, spacing, if subjects.len() > 1 { 0.5 } else { 0.4 });
    }
    text + "
# A variant is a name and a set of overrides. Ratios and image errors are against the first.
[[variants]]
name = \"full\"
groups.\"*\".lod.level = 0

[[variants]]
name = \"mesh-lod\"

[[variants]]
name = \"impostors\"
groups.\"*\".impostor = { views = 8, cell = 128, from_level = 2 }  # cards past the second distance
"
}

fn group(subject: &Subject, count: usize, spacing: f64, jitter: f64) -> String {
    let Subject { key, path, bounds, levels, triangles, scale } = subject;
    let (height, jitter) = (tidy(bounds.height().into()), tidy(spacing * jitter));
    let [least, most] = [0.8, 1.2].map(|factor| tidy(factor * f64::from(*scale)));
    let unit = if *scale < 1.0 { "  # its unit seems to be smaller than a metre" } else { "" };
    let [near, far] = SWITCHES.map(|share| tidy(subject.size() / (share * SPAN)));
    let mut text = format!(
        "
[groups.{key}]
model = {path}  # {triangles} triangles, {height} units high
count = {count}  # on a jittered grid; or placements = \"x.csv\"
spacing = {spacing}
jitter = {jitter}
scale = [{least}, {most}]{unit}
lod.distances = [{near}, {far}]  # where it is a quarter and an eighth of the picture's height
"
    );
    if *levels == 1 {
        text += &format!(
            "lod.ratios = {RATIOS}  # levels made on the fly, as `harness lod` would write them\n"
        );
    }
    if bounds.bottom.abs() > 0.2 * bounds.height() {
        text +=
            &format!("sink = {}  # its origin is not at its foot\n", tidy(bounds.bottom.into()));
    }
    text
}
