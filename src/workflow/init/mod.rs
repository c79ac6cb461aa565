//! A new lab, with an experiment that is fitted to its models.

mod text;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use glam::Vec3;

use crate::asset::{Bounds, Cache, Library, Recipe, bounding_box};
use crate::error::{Error, Fault, FileContext, Result};
use crate::evidence::{Lab, files};
use crate::experiment::{
    Assets, Builtin, ExperimentFile, ModelRef, NoAssets, Travel, default_clip,
};
use crate::report::model::LARGEST_IN_METRES;

struct Subject {
    key: String,
    /// As a TOML string.
    path: String,
    bounds: Bounds,
    /// Of the box around it.
    sides: Vec3,
    levels: usize,
    triangles: usize,
    /// What it would play, if it has both a skin and a clip that moves, as a TOML string.
    clip: Option<String>,
    /// What `bounds` and `sides` have been multiplied by.
    scale: f32,
}

impl Subject {
    /// TOML's bare keys are ASCII.
    fn written_key(&self) -> String {
        if self.key.is_ascii() { self.key.clone() } else { format!("\"{}\"", self.key) }
    }

    fn size(&self) -> f64 {
        self.sides.max_element().into()
    }
}

/// Writes the experiment, and returns its path. With no `models`, it is about a built-in tree.
pub fn init(lab: &Lab, models: &[PathBuf]) -> Result<PathBuf> {
    let folder = lab.path("experiments");
    let mut library = Library::new(PathBuf::new(), Cache::default());
    let mut load = |model: ModelRef| -> Result<_> {
        let loaded = library.model(&Recipe::plain(&model))?;
        let is_skinned =
            matches!(&model, ModelRef::File(path) if super::inspect(Path::new(path))?.joints > 0);
        let clips = if is_skinned { library.clips(&model, Travel::None)? } else { None };
        let clip = clips.as_deref().and_then(default_clip).filter(|clip| clip.moves);
        Ok((loaded, clip.map(|clip| clip.name.clone())))
    };
    let mut loaded = models
        .iter()
        .map(|path| Ok((Some(path), load(ModelRef::File(path.to_string_lossy().into()))?)))
        .collect::<Result<Vec<_>>>()?;
    if models.is_empty() {
        loaded.push((None, load(ModelRef::Builtin(Builtin::Conifer))?));
    }
    std::fs::create_dir_all(&folder).writing(&folder)?;

    let mut subjects: Vec<Subject> = Vec::new();
    for (path, (model, clip)) in loaded {
        let (mut key, path) = path
            .map_or(Ok(("trees".into(), "builtin:conifer".into())), |path| {
                describe(path, &folder)
            })?;
        if subjects.iter().any(|known| known.key == key) {
            key = format!("{key}-{}", subjects.len() + 1);
        }
        let (levels, triangles) = (model.levels.len(), model.levels[0].triangle_count());
        let [low, high] = bounding_box(model.levels[0].positions());
        subjects.push(Subject {
            key,
            path: toml::Value::from(path).to_string(),
            bounds: model.bounds,
            sides: high - low,
            levels,
            triangles,
            clip: clip.map(|name| toml::Value::from(name).to_string()),
            scale: 1.0,
        });
    }

    match_units(&mut subjects);

    let path = folder.join(format!("{}.toml", subjects[0].key));
    if path.exists() {
        return Err(Error::input(format!("{} exists already", path.display()))
            .with_help("move it away, or name another folder"));
    }
    let text = text::experiment(&subjects);
    ExperimentFile::new("it", &text).resolve(&mut NoAssets).map_err(|_| {
        let sizes: Vec<_> = subjects.iter().map(|subject| subject.size().to_string()).collect();
        Error::input(format!("no scene can be fitted to a size of {} units", sizes.join(" and ")))
            .with_help("export the model in metres")
    })?;
    let schema = lab.path("experiment.schema.json");
    if !schema.exists() {
        files::write(&schema, files::pretty_json(&crate::experiment::schema()))?;
    }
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
        subject.sides *= subject.scale;
    }
}

/// A name for a model's group, and the way to the model from `folder`.
fn describe(model: &Path, folder: &Path) -> Result<(String, String)> {
    let absolute =
        |path: &Path| Path::new(".").join(path).canonicalize().reading(path, Fault::Input);
    let full = absolute(model.parent().unwrap_or(Path::new("")))?
        .join(model.file_name().unwrap_or_default());
    let way = pathdiff::diff_paths(&full, absolute(folder)?).unwrap_or(full);
    let stem = model.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<_> =
        stem.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let key: String = words.join("-").chars().take(40).collect();
    Ok((
        if key.is_empty() { "model".into() } else { key },
        way.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
    ))
}
