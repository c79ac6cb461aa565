//! The assets of one experiment, each loaded once.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::files::find_in_any_case;
use super::gltf::Document;
use super::mesh::{bounding_box, longest_side};
use super::rig::Gait;
use super::{
    AT_REST, Cache, FileResult, Files, Heightmap, Model, Placement, ReadFile, builtin, placements,
};
use crate::error::{Error, Result};
use crate::experiment::{
    Assets, ClipFacts, Experiment, ExperimentFile, Extent, ModelRef, PlacementFacts, Travel,
};

/// What a group's model is made from.
#[derive(Clone, Copy, Debug)]
pub struct Recipe<'a> {
    /// One model, or one for each level.
    pub source: &'a [ModelRef],
    /// Of the levels to make, in place of the model's own.
    pub ratios: &'a [f64],
    pub animated: bool,
}

impl<'a> Recipe<'a> {
    /// One model as it is, at rest.
    pub fn plain(model: &'a ModelRef) -> Self {
        Self { source: std::slice::from_ref(model), ratios: &[], animated: false }
    }
}

pub struct Library {
    folder: PathBuf,
    pub cache: Cache,
    loaded: HashMap<String, Arc<dyn Any + Send + Sync>>,
    /// By the path that the experiment gives, that file and its side files. The cache adds none.
    pub files: BTreeMap<String, Vec<ReadFile>>,
    /// What the experiment's author should know of how its assets were taken.
    pub notes: BTreeSet<String>,
}

impl Library {
    /// Resolves an experiment, and loads every file that it names.
    pub fn open(source: &ExperimentFile, cache: Cache) -> Result<(Experiment, Self)> {
        let mut library = Self::new(source.folder.clone(), cache);
        Ok((source.resolve(&mut library)?, library))
    }

    pub fn new(folder: PathBuf, cache: Cache) -> Self {
        Self {
            folder,
            cache,
            loaded: HashMap::new(),
            files: BTreeMap::new(),
            notes: BTreeSet::new(),
        }
    }

    pub fn model(&mut self, recipe: &Recipe<'_>) -> Result<Arc<Model>> {
        let Recipe { source, ratios, animated } = *recipe;
        let model = match (source, ratios) {
            ([], _) => return Err(Error::input("a model's list of files is empty")),
            ([only], []) => self.single_model(only, animated)?,
            (list, []) => self.get(format!("stack {list:?}"), |library| {
                let models = list.iter().map(|one| library.single_model(one, false));
                Ok(Model::stacked(&models.collect::<Result<Vec<_>>>()?))
            })?,
            ([finest, ..], _) => self.get(format!("levels {recipe:?}"), |library| {
                Ok(library.single_model(finest, animated)?.simplified(&finest.name(), ratios))
            })?,
        };
        self.notes.extend(model.notes.iter().cloned());
        Ok(model)
    }

    /// See [`Model::switched`].
    pub fn switched_model(
        &mut self,
        recipe: &Recipe<'_>,
        mesh: bool,
        bones: bool,
        coarsest: u8,
    ) -> Result<Arc<Model>> {
        let model = self.model(recipe)?;
        if mesh && !(bones && recipe.animated) {
            return Ok(model);
        }
        let key = format!("switched {recipe:?} {mesh} {bones} {coarsest}");
        self.get(key, |_| Ok(model.switched(mesh, bones, coarsest)))
    }

    /// Like [`Self::model`], with a note on the levels that a user's files hold.
    pub fn described_model(&mut self, recipe: &Recipe<'_>) -> Result<Arc<Model>> {
        let model = self.model(recipe)?;
        if model.levels.len() > 1
            && recipe.ratios.is_empty()
            && !matches!(recipe.source, [ModelRef::Builtin(_)])
        {
            let size = longest_side(model.levels[0].positions());
            let errors = self.level_errors(recipe)?;
            let levels = model.levels[1..].iter().zip(errors.iter()).map(|(level, error)| {
                let (triangles, percent) = (level.triangle_count(), error / size * 100.0);
                format!("{triangles} triangles and an error of {percent:.2}%")
            });
            let names = Vec::from_iter(recipe.source.iter().map(ModelRef::name)).join(", ");
            let levels = Vec::from_iter(levels).join("; ");
            self.notes.insert(format!("{names}: coarser levels have {levels}"));
        }
        Ok(model)
    }

    /// See [`Model::level_errors`].
    pub fn level_errors(&mut self, recipe: &Recipe<'_>) -> Result<Arc<Vec<f32>>> {
        self.get(format!("errors {recipe:?}"), |library| Ok(library.model(recipe)?.level_errors()))
    }

    /// A terrain mesh, whose place is [`Model::origin`].
    pub fn ground(&mut self, path: &str) -> Result<Arc<Model>> {
        let model = self.get_file("ground", path, |files| Document::open(files)?.ground())?;
        self.notes.extend(model.notes.iter().cloned());
        Ok(model)
    }

    pub fn heightmap(&mut self, path: &str) -> Result<Arc<Heightmap>> {
        self.get_file("heightmap", path, |files| Heightmap::decode(&files.read_main()?))
    }

    pub fn placements(&mut self, path: &str) -> Result<Vec<Placement>> {
        let (rows, note) = &*self.get_file("placements", path, |files| {
            let (rows, unused) = placements::parse(&files.read_main()?)?;
            let note = format!("{}: columns not used: {}", files.name(), unused.join(", "));
            Ok((rows, (!unused.is_empty()).then_some(note)))
        })?;
        self.notes.extend(note.clone());
        Ok(rows.clone())
    }

    fn single_model(&mut self, model: &ModelRef, animated: bool) -> Result<Arc<Model>> {
        match (model, animated) {
            (ModelRef::Builtin(name), _) => {
                self.get(format!("builtin {name:?} {animated}"), |_| {
                    let made = builtin::model(*name);
                    if made.rig.is_none() || animated {
                        return Ok(made);
                    }
                    Ok(Model { notes: vec![format!("{model}: {AT_REST}")], ..made.at_rest() })
                })
            }
            (ModelRef::File(path), false) => {
                self.get_file("model", path, |files| Document::open(files)?.model())
            }
            (ModelRef::File(path), true) => {
                self.get_file("character", path, |files| Document::open(files)?.animated_model())
            }
        }
    }

    fn get_file<T>(
        &mut self,
        kind: &str,
        path: &str,
        load: impl FnOnce(&Files) -> FileResult<T>,
    ) -> Result<Arc<T>>
    where
        T: Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        self.get(format!("{kind} {path}"), |library| {
            // An experiment that was written on Windows must work everywhere.
            let written = library.folder.join(path.replace('\\', "/"));
            let failed = |cause| Error::input(format!("cannot load {path}: {cause}"));
            let files = Files::new(&find_in_any_case(&written).map_err(failed)?);
            let value = load(&files).map_err(failed)?;
            library.files.insert(path.to_owned(), files.into_list());
            Ok(value)
        })
    }

    fn get<T>(&mut self, key: String, make: impl FnOnce(&mut Self) -> Result<T>) -> Result<Arc<T>>
    where
        T: Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        if let Some(known) = self.loaded.get(&key) {
            return Ok(known.clone().downcast().expect("a key has one type"));
        }
        let value = Arc::new(self.cache.clone().get_or_make(&key, || make(self))?);
        self.loaded.insert(key, value.clone());
        Ok(value)
    }
}

impl Assets for Library {
    fn model_extent(&mut self, model: &ModelRef) -> Result<Extent> {
        let bounds = self.single_model(model, false)?.bounds;
        let corner = |side: f32, y: f32| [side, y, side].map(f64::from);
        Ok([corner(-bounds.radius, bounds.bottom), corner(bounds.radius, bounds.top)])
    }

    fn clips(&mut self, model: &ModelRef, travel: Travel) -> Result<Option<Vec<ClipFacts>>> {
        let facts = self.get(format!("clips {model:?} {travel:?}"), |library| {
            let model = library.single_model(model, true)?;
            let Some(rig) = &model.rig else { return Ok(Vec::new()) };
            let moves_mesh = rig.joints_moving(&model.levels[0].bones);
            let clips = rig.clips.iter().map(|clip| ClipFacts {
                name: clip.name.clone(),
                seconds: clip.seconds.into(),
                pace: (Gait::new(&model, clip, travel).stride.length() / clip.seconds.max(1e-3))
                    .into(),
                moves: clip.tracks.iter().any(|track| {
                    track.moves() && track.target.joint().is_none_or(|joint| moves_mesh[joint])
                }),
            });
            Ok(Vec::from_iter(clips))
        })?;
        Ok(Some(facts.to_vec()))
    }

    fn heightmap_range(&mut self, path: &str) -> Result<[f64; 2]> {
        Ok(self.heightmap(path)?.range())
    }

    fn ground_extent(&mut self, path: &str) -> Result<Option<Extent>> {
        let model = self.ground(path)?;
        let corners = bounding_box(model.levels[0].positions());
        Ok(Some(corners.map(|corner| (model.origin + corner.as_dvec3()).into())))
    }

    fn placement_facts(&mut self, path: &str) -> Result<Option<PlacementFacts>> {
        let facts = self.get(format!("placement facts {path}"), |library| {
            let rows = library.placements(path)?;
            let range = |column: fn(&Placement) -> Option<f64>| {
                let values = || rows.iter().filter_map(column);
                Some([values().reduce(f64::min)?, values().reduce(f64::max)?])
            };
            Ok(PlacementFacts {
                x: range(|row| Some(row.x)).expect("it has rows"),
                z: range(|row| Some(row.z)).expect("it has rows"),
                y: range(|row| row.y),
                lacks_heights: rows.iter().any(|row| row.y.is_none()),
            })
        })?;
        Ok(Some(*facts))
    }
}
