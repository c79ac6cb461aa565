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

struct ModelFacts {
    /// The name of its group.
    key: String,
    path: String,
    bounds: Bounds,
    /// Of the box around it.
    sides: Vec3,
    levels: usize,
    triangles: usize,
    /// What it would play, if it has both a skin and a clip that moves.
    clip: Option<String>,
    /// What `bounds` and `sides` have been multiplied by.
    scale: f32,
}

impl ModelFacts {
    fn load(key: String, source: ModelRef, library: &mut Library) -> Result<Self> {
        let model = library.model(&Recipe::plain(&source))?;
        let is_skinned =
            matches!(&source, ModelRef::File(path) if super::inspect(Path::new(path))?.joints > 0);
        let clips = if is_skinned { library.clips(&source, Travel::None)? } else { None };
        let clip = clips.as_deref().and_then(default_clip).filter(|clip| clip.moves);
        let [low, high] = bounding_box(model.levels[0].positions());
        Ok(Self {
            key,
            path: source.to_string(),
            bounds: model.bounds,
            sides: high - low,
            levels: model.levels.len(),
            triangles: model.levels[0].triangle_count(),
            clip: clip.map(|clip| clip.name.clone()),
            scale: 1.0,
        })
    }

    fn size(&self) -> f64 {
        self.sides.max_element().into()
    }
}

/// Writes the experiment, and returns its path. With no `paths`, it is about a built-in tree.
pub fn init(lab: &Lab, paths: &[PathBuf]) -> Result<PathBuf> {
    let mut library = Library::new(PathBuf::new(), Cache::default());
    let mut models = Vec::new();
    for path in paths {
        let source = ModelRef::File(path.to_string_lossy().into());
        models.push(ModelFacts::load(group_name(path, &models), source, &mut library)?);
    }
    if paths.is_empty() {
        let source = ModelRef::Builtin(Builtin::Conifer);
        models.push(ModelFacts::load("trees".into(), source, &mut library)?);
    }
    match_units(&mut models);

    let folder = lab.path("experiments");
    std::fs::create_dir_all(&folder).writing(&folder)?;
    for (model, path) in models.iter_mut().zip(paths) {
        model.path = relative_path(path, &folder)?;
    }
    let path = folder.join(format!("{}.toml", models[0].key));
    if path.exists() {
        return Err(Error::input(format!("{} exists already", path.display()))
            .with_help("move it away, or name another folder"));
    }
    let text = text::experiment(&models);
    ExperimentFile::new("it", &text).resolve(&mut NoAssets).map_err(|_| {
        let sizes: Vec<_> = models.iter().map(|model| model.size().to_string()).collect();
        Error::input(format!("no scene can be fitted to a size of {} units", sizes.join(" and ")))
            .with_help("export the model in metres")
    })?;
    let schema = lab.path("experiment.schema.json");
    if !schema.exists() && !schema.is_symlink() {
        files::write(&schema, files::pretty_json(&crate::experiment::schema()))?;
    }
    File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())).writing(&path)?;
    Ok(path)
}

/// A model in millimetres is scaled to metres, as is one in centimetres among models in metres.
fn match_units(models: &mut [ModelFacts]) {
    let smallest = models.iter().map(ModelFacts::size).fold(f64::INFINITY, f64::min);
    for model in models {
        model.scale = match model.size() {
            size if size > 100.0 * LARGEST_IN_METRES => 0.001,
            size if size > LARGEST_IN_METRES && smallest < LARGEST_IN_METRES => 0.01,
            _ => 1.0,
        };
        let Bounds { radius, bottom, top } = model.bounds;
        let [radius, bottom, top] = [radius, bottom, top].map(|length| length * model.scale);
        model.bounds = Bounds { radius, bottom, top };
        model.sides *= model.scale;
    }
}

/// The words of a model's file name, and a number if an `earlier` model has the same.
fn group_name(model: &Path, earlier: &[ModelFacts]) -> String {
    let stem = model.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = stem.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut name: String = Vec::from_iter(words).join("-").chars().take(40).collect();
    if name.is_empty() {
        name = "model".into();
    }
    if earlier.iter().any(|known| known.key == name) {
        name = format!("{name}-{}", earlier.len() + 1);
    }
    name
}

fn relative_path(model: &Path, folder: &Path) -> Result<String> {
    let absolute =
        |path: &Path| Path::new(".").join(path).canonicalize().reading(path, Fault::Input);
    let full = absolute(model.parent().unwrap_or(Path::new("")))?
        .join(model.file_name().unwrap_or_default());
    let folder = absolute(folder)?;
    let by_ancestor = folder.ancestors().enumerate().find_map(|(steps, ancestor)| {
        Some(Path::new(&"../".repeat(steps)).join(full.strip_prefix(ancestor).ok()?))
    });
    // Two drives of Windows share no ancestor.
    let relative = by_ancestor.unwrap_or(full);
    Ok(relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}
