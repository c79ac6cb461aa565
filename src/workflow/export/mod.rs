//! One variant, written out for use in an engine.

mod godot;
mod group;
mod layout;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use glam::DVec3;

use super::Job;
use crate::asset::gltf::{Composer, Document, LevelOptions, LevelStyle};
use crate::asset::{Cache, Files, Library};
use crate::error::{Error, Fault, FileContext, Result};
use crate::evidence::{files, ownership};
use crate::experiment::{Backends, Experiment, ModelRef, Name, SceneSpec, Variant};
use crate::measure::adapters;
use crate::render::{self, Atlas, Renderer};
use crate::scene::{Group, Scene};
use layout::{FORMAT, Index};

const INDEX: &str = "scene.json";
const GROUND: &str = "ground.glb";
const THREE_MODULE: (&str, &str) =
    ("harness-export.mjs", include_str!("../../../engines/three/harness-export.mjs"));

/// Whose way of naming and laying out files an export follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    Three,
    Unity,
    Godot,
    /// Nothing but the scene.
    Worker,
}

pub struct Exported {
    pub files: Vec<String>,
    pub notes: BTreeSet<String>,
    pub instances: u64,
    pub atlas_bytes: u64,
}

/// Contents by their names.
type Bundle = BTreeMap<String, Vec<u8>>;

pub fn export(
    job: &Job,
    variant: Option<&Name>,
    convention: Convention,
    adapter: Option<&str>,
    folder: &Path,
) -> Result<Exported> {
    let (experiment, mut library) = Library::open(&job.source(), Cache::default())?;
    ownership::require_outside_evidence(&folder.join(INDEX))?;
    // They are replaced or removed, and a model may well have been taken from among them.
    let inputs = Vec::from_iter(library.files.values().flatten().map(|file| file.path.clone()));
    for name in earlier_files(folder)? {
        ownership::require_no_input(&folder.join(name), &inputs)?;
    }
    write(choose(&experiment, variant)?, &mut library, convention, adapter, folder)
}

/// Nothing is written until all has been made.
pub(super) fn write(
    variant: &Variant,
    library: &mut Library,
    convention: Convention,
    adapter: Option<&str>,
    folder: &Path,
) -> Result<Exported> {
    let (earlier, spec) = (earlier_files(folder)?, variant.scene());
    let scene = Scene::new(spec, library)?;
    let origin = scene.camera.origin;
    if origin != DVec3::ZERO {
        let note = format!("positions are measured from {origin}, which is `origin` in {INDEX}");
        library.notes.insert(note);
    }
    let is_for_user = convention != Convention::Worker;
    let mut renderer = None;
    if scene.groups.iter().any(|group| group.impostor.is_some()) {
        let backends = if is_for_user { &spec.render.backends } else { &Backends::Best };
        let device = adapters::choose(&render::adapters(), backends, adapter)?.remove(0);
        renderer = Some(Renderer::open(&device.adapter, device.nth)?);
    }

    let (mut bundle, mut atlas_bytes) = (Bundle::new(), 0);
    let mut index = Index::new(&variant.name, spec, &scene);
    let mut stems = BTreeSet::from(["ground".to_owned()]);
    for group in &scene.groups {
        let atlas = renderer.as_mut().map(|renderer| renderer.bake(group)).transpose()?.flatten();
        atlas_bytes += atlas.as_ref().map_or(0, Atlas::bytes);
        let stem = free_stem(group, &mut stems);
        let entry = group::write(&mut bundle, &stem, &scene, group, atlas.as_ref(), convention);
        let entry = index.groups.push_mut(entry.map_err(Error::input)?);
        if convention == Convention::Godot {
            bundle.insert(format!("{stem}.tscn"), godot::scene(entry).into());
        }
    }
    if let Some(terrain) = &scene.terrain {
        let mut composer = Composer::of(&terrain.model);
        composer.add_level("ground", &terrain.model.levels[0]);
        bundle.insert(GROUND.into(), composer.finish().map_err(Error::input)?);
        index.ground = Some(GROUND);
    }
    if is_for_user {
        add_sources(&mut bundle, spec, library)?;
    }
    if convention == Convention::Three {
        bundle.insert(THREE_MODULE.0.into(), THREE_MODULE.1.into());
    }
    index.files = bundle.keys().cloned().chain([INDEX.into()]).collect();
    bundle.insert(INDEX.into(), files::pretty_json(&index).into());
    replace(folder, &earlier, &bundle)?;
    let instances = scene.instance_count() as u64;
    Ok(Exported { files: index.files, notes: library.notes.clone(), instances, atlas_bytes })
}

/// What a group's files are named. It is added to those `taken`, where case does not count.
fn free_stem(group: &Group, taken: &mut BTreeSet<String>) -> String {
    let plain = group.name.file_stem() + if group.is_patch_cards() { "-patches" } else { "" };
    let (mut stem, mut number) = (plain.clone(), 1);
    while !taken.insert(stem.to_lowercase()) {
        number += 1;
        stem = format!("{plain}-{number}");
    }
    stem
}

/// Puts `bundle` in the place of the files of an `earlier` export, and of no others.
fn replace(folder: &Path, earlier: &[String], bundle: &Bundle) -> Result<()> {
    let new = bundle.keys().filter(|name| !earlier.contains(name));
    if let Some(theirs) = new.map(|name| folder.join(name)).find(|path| path.exists()) {
        return Err(Error::input(format!("{} exists, and no export wrote it", theirs.display()))
            .with_help("move it away, or name another folder"));
    }
    for (name, bytes) in bundle {
        let path = folder.join(name);
        files::replace(&path, |file| file.write_all(bytes).writing(&path))?;
    }
    let stale = earlier.iter().filter(|name| !bundle.contains_key(*name));
    for path in stale.map(|name| folder.join(name)).filter(|path| path.is_file()) {
        std::fs::remove_file(&path).writing(&path)?;
    }
    Ok(())
}

fn choose<'a>(experiment: &'a Experiment, name: Option<&Name>) -> Result<&'a Variant> {
    let found = match (name, &experiment.variants[..]) {
        (Some(name), _) => experiment.variant(name).ok_or(format!("there is no variant `{name}`")),
        (None, [only]) => Ok(only),
        (None, _) => Err("the file has several variants, so --variant must name one".to_owned()),
    };
    let names = Vec::from_iter(experiment.variants.iter().map(|variant| variant.name.as_str()));
    let help = format!("its variants are: {}", names.join(", "));
    found.map_err(|message| Error::input(message).with_help(help))
}

/// What an earlier export wrote into `folder`, which this one replaces.
fn earlier_files(folder: &Path) -> Result<Vec<String>> {
    if folder.exists() && !folder.is_dir() {
        return Err(Error::input(format!("{} is not a folder", folder.display())));
    }
    let index: serde_json::Value = files::read_json(&folder.join(INDEX)).unwrap_or_default();
    let listed = index["files"].as_array().filter(|_| index["format"] == FORMAT);
    let names = listed.into_iter().flatten().filter_map(|name| name.as_str());
    let is_in_folder = |name: &&str| Path::new(name).file_name() == Some(name.as_ref());
    Ok(names.filter(is_in_folder).map(Into::into).collect())
}

/// The user's own files with the same ratios, since what is measured has only base colours.
fn add_sources(bundle: &mut Bundle, spec: &SceneSpec, library: &Library) -> Result<()> {
    for group in &spec.groups {
        let (ModelRef::File(path), Some(lod)) = (&group.model[0], &group.lod) else { continue };
        let bones = lod.bones && group.animation.is_some();
        if lod.ratios.is_empty() && !bones {
            continue;
        }
        let options = LevelOptions {
            ratios: lod.ratios.clone(),
            min_triangles: 0,
            bones,
            style: LevelStyle::Siblings,
            as_text: false,
        };
        let path = &library.files[path][0].path;
        let (bytes, ..) = Document::open(&Files::new(path))
            .and_then(|document| document.add_levels(&options))
            .reading(path, Fault::Input)?;
        bundle.insert(format!("{}.source.glb", group.name.file_stem()), bytes);
    }
    Ok(())
}
