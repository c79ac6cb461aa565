//! The assets of one experiment, each loaded once.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use glam::DVec3;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::gltf::Document;
use super::mesh::bounding_box;
use super::{
    Cache, Files, Heightmap, Level, Model, Outcome, Placement, ReadFile, builtin, placements,
    simplify,
};
use crate::error::{Error, Result};
use crate::experiment::{Assets, Experiment, Extent, FileKind, ModelRef, ModelSource, Source};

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
    pub fn open(source: &Source, cache: Cache) -> Result<(Experiment, Self)> {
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

    /// A model with its own levels, or with those of `ratios` if there are any.
    pub fn model(&mut self, source: &ModelSource, ratios: &[f64]) -> Result<Arc<Model>> {
        let model = match (source.0.as_slice(), ratios) {
            ([only], []) => self.single_model(only)?,
            (list, []) => self.get(format!("stack {list:?}"), |library| {
                Ok(Model::stacked(
                    &list
                        .iter()
                        .map(|one| library.single_model(one))
                        .collect::<Result<Vec<_>>>()?,
                ))
            })?,
            ([finest, ..], _) => self.get(format!("levels {finest:?} {ratios:?}"), |library| {
                Ok(simplified(&*library.single_model(finest)?, &finest.name(), ratios))
            })?,
            ([], _) => return Err(Error::input("a model's list of files is empty")),
        };
        self.notes.extend(model.notes.iter().cloned());
        Ok(model)
    }

    /// Like [`Self::model`], with a note on the levels that a user's files hold.
    pub fn described_model(&mut self, source: &ModelSource, ratios: &[f64]) -> Result<Arc<Model>> {
        let model = self.model(source, ratios)?;
        if model.levels.len() > 1
            && ratios.is_empty()
            && !matches!(source.0[..], [ModelRef::Builtin(_)])
        {
            let [low, high] = bounding_box(model.levels[0].positions());
            let errors = self.level_errors(source, ratios)?;
            let levels = model.levels[1..].iter().zip(errors.iter()).map(|(level, error)| {
                format!(
                    "{} triangles and an error of {:.2}%",
                    level.triangle_count(),
                    error / (high - low).max_element() * 100.0
                )
            });
            let names: Vec<_> = source.0.iter().map(ModelRef::name).collect();
            self.notes.insert(format!(
                "{}: coarser levels have {}",
                names.join(", "),
                Vec::from_iter(levels).join("; ")
            ));
        }
        Ok(model)
    }

    /// See [`Model::level_errors`].
    pub fn level_errors(&mut self, source: &ModelSource, ratios: &[f64]) -> Result<Arc<Vec<f32>>> {
        self.get(format!("errors {source:?} {ratios:?}"), |library| {
            Ok(library.model(source, ratios)?.level_errors())
        })
    }

    pub fn heightmap(&mut self, path: &str) -> Result<Arc<Heightmap>> {
        self.get_file("heightmap", path, |files| Heightmap::decode(&files.read_main()?))
    }

    pub fn placements(&mut self, path: &str) -> Result<Vec<Placement>> {
        let (rows, note) = &*self.get_file("placements", path, |files| {
            let (rows, unused) = placements::parse(&files.read_main()?)?;
            Ok((
                rows,
                (!unused.is_empty())
                    .then(|| format!("{}: columns not used: {}", files.name(), unused.join(", "))),
            ))
        })?;
        self.notes.extend(note.clone());
        Ok(rows.clone())
    }

    fn single_model(&mut self, model: &ModelRef) -> Result<Arc<Model>> {
        match model {
            ModelRef::Builtin(name) => {
                self.get(format!("builtin {name:?}"), |_| Ok(builtin::model(*name)))
            }
            ModelRef::File(path) => {
                self.get_file("model", path, |files| Document::open(files)?.model())
            }
        }
    }

    fn get_file<T>(
        &mut self,
        kind: &str,
        path: &str,
        load: impl FnOnce(&Files) -> Outcome<T>,
    ) -> Result<Arc<T>>
    where
        T: Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        self.get(format!("{kind} {path}"), |library| {
            // An experiment that was written on Windows must work everywhere.
            let files = Files::new(&library.folder.join(path.replace('\\', "/")));
            let value = load(&files)
                .map_err(|cause| Error::input(format!("cannot load {path}: {cause}")))?;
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

fn simplified(model: &Model, name: &str, ratios: &[f64]) -> Model {
    let finest = &model.levels[0];
    let surfaces: Vec<_> = finest
        .parts
        .iter()
        .map(|part| simplify::Surface::rigid(&part.mesh, &part.material))
        .collect();
    let (mut levels, mut notes) = (vec![finest.clone()], model.notes.clone());
    for rung in simplify::ladder(&surfaces, ratios) {
        notes.push(format!("{name}: {}", rung.report));
        let Some(reduced) = rung.surfaces else { continue };
        let parts = reduced
            .into_iter()
            .zip(&finest.parts)
            .map(|(reduced, part)| super::Part { mesh: reduced.mesh, material: part.material });
        levels.push(Level { parts: parts.filter(|part| part.mesh.triangle_count() > 0).collect() });
    }
    Model { notes, ..Model::new(levels, model.textures.clone()) }
}

impl Assets for Library {
    fn model_extent(&mut self, model: &ModelRef) -> Result<Extent> {
        let bounds = self.single_model(model)?.bounds;
        let corner = |side: f32, y: f32| [side, y, side].map(f64::from);
        Ok([corner(-bounds.radius, bounds.bottom), corner(bounds.radius, bounds.top)])
    }

    fn file_extent(&mut self, kind: FileKind, path: &str) -> Result<Extent> {
        Ok(match kind {
            FileKind::Heightmap => self.heightmap(path)?.range().map(|y| [0.0, y, 0.0]),
            FileKind::Ground => {
                let model = self.single_model(&ModelRef::File(path.to_owned()))?;
                bounding_box(model.levels[0].positions()).map(|corner| corner.as_dvec3().into())
            }
            FileKind::Placements => {
                let points = self
                    .placements(path)?
                    .into_iter()
                    .map(|row| DVec3::new(row.x, row.y.unwrap_or(0.0), row.z).as_vec3());
                bounding_box(points).map(|corner| corner.as_dvec3().into())
            }
        })
    }
}
