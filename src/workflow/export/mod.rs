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
use crate::evidence::files;
use crate::experiment::{Backends, Experiment, ModelRef, Name, Settings, Variant};
use crate::measure::adapters;
use crate::render::{self, Atlas, Renderer};
use crate::scene::Scene;
use layout::{FORMAT, Layout};

const INDEX: &str = "scene.json";
const THREE_MODULE: (&str, &str) =
    ("harness-export.mjs", include_str!("../../../engines/three/harness-export.mjs"));

pub use Convention as Target;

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
    write(choose(&experiment, variant)?, &mut library, convention, adapter, folder)
}

/// Nothing is written until all has been made.
pub(super) fn write(
    Variant { name, settings, .. }: &Variant,
    library: &mut Library,
    convention: Convention,
    adapter: Option<&str>,
    folder: &Path,
) -> Result<Exported> {
    let earlier = earlier_files(folder)?;
    let scene = Scene::new(settings, library)?;
    if scene.origin != DVec3::ZERO {
        library.notes.insert(format!(
            "positions are measured from {}, which is `origin` in {INDEX}",
            scene.origin
        ));
    }
    let mut renderer = None;
    if scene.groups.iter().any(|group| group.impostor.is_some()) {
        let backends = if convention == Convention::Worker {
            &Backends::Best
        } else {
            &settings.render.backends
        };
        let device = adapters::choose(&render::adapters(), backends, adapter)?.remove(0);
        renderer = Some(Renderer::open(&device.adapter, device.nth)?);
    }

    let (mut bundle, mut groups, mut atlas_bytes) = (Bundle::new(), Vec::new(), 0);
    let mut stems = BTreeSet::from(["ground".to_owned()]);
    for group in &scene.groups {
        let atlas = renderer.as_mut().map(|renderer| renderer.bake(group)).transpose()?.flatten();
        atlas_bytes += atlas.as_ref().map_or(0, Atlas::bytes);
        let stem = group.name.file_stem() + if group.is_stand_in { "-patches" } else { "" };
        let stem = (1..)
            .map(|number| if number == 1 { stem.clone() } else { format!("{stem}-{number}") })
            .find(|stem| stems.insert(stem.to_lowercase()));
        let stem = stem.expect("numbers do not run out");
        let entry = group::write(
            &mut bundle,
            &stem,
            &scene,
            group,
            settings.group(&group.name),
            atlas.as_ref(),
            convention,
        )
        .map_err(Error::input)?;
        if convention == Convention::Godot {
            bundle.insert(format!("{stem}.tscn"), godot::scene(&entry).into());
        }
        groups.push(entry);
    }
    let ground = scene.terrain.as_ref().map(|terrain| {
        let mut composer = Composer::of(&terrain.model);
        composer.add_level("ground", &terrain.model.levels[0]);
        bundle.insert("ground.glb".into(), composer.finish().map_err(Error::input)?);
        Ok("ground.glb".to_owned())
    });
    let ground = ground.transpose()?;
    if convention != Convention::Worker {
        add_sources(&mut bundle, settings, library)?;
    }
    if convention == Convention::Three {
        bundle.insert(THREE_MODULE.0.into(), THREE_MODULE.1.into());
    }
    let names: Vec<String> = bundle.keys().cloned().chain([INDEX.into()]).collect();
    let layout = Layout::new(name, settings, &scene, ground, groups, names.clone());
    bundle.insert(INDEX.into(), files::pretty_json(&layout).into());

    if let Some(theirs) =
        names.iter().find(|name| !earlier.contains(name) && folder.join(name).exists())
    {
        return Err(Error::input(format!(
            "{} exists, and no export wrote it",
            folder.join(theirs).display()
        ))
        .with_help("move it away, or name another folder"));
    }
    for (name, bytes) in &bundle {
        files::replace(&folder.join(name), |file| {
            file.write_all(bytes).writing(&folder.join(name))
        })?;
    }
    for stale in earlier
        .iter()
        .filter(|name| !names.contains(name))
        .map(|name| folder.join(name))
        .filter(|path| path.is_file())
    {
        std::fs::remove_file(&stale).writing(&stale)?;
    }
    Ok(Exported {
        files: names,
        notes: library.notes.clone(),
        instances: scene.instance_count() as u64,
        atlas_bytes,
    })
}

fn choose<'a>(experiment: &'a Experiment, name: Option<&Name>) -> Result<&'a Variant> {
    let found = match (name, &experiment.variants[..]) {
        (Some(name), _) => {
            experiment.variant(name).ok_or_else(|| format!("there is no variant `{name}`"))
        }
        (None, [only]) => Ok(only),
        (None, _) => Err("the file has several variants, so --variant must name one".to_owned()),
    };
    let names = || {
        Vec::from_iter(experiment.variants.iter().map(|variant| variant.name.as_str())).join(", ")
    };
    found.map_err(|message| {
        Error::input(message).with_help(format!("its variants are: {}", names()))
    })
}

/// What an earlier export wrote into `folder`, which this one replaces.
fn earlier_files(folder: &Path) -> Result<Vec<String>> {
    if folder.exists() && !folder.is_dir() {
        return Err(Error::input(format!("{} is not a folder", folder.display())));
    }
    let index: serde_json::Value = files::read_json(&folder.join(INDEX)).unwrap_or_default();
    let names = index["files"]
        .as_array()
        .filter(|_| index["format"] == FORMAT)
        .into_iter()
        .flatten()
        .filter_map(|name| name.as_str());
    Ok(names
        .filter(|name| Path::new(name).file_name() == Some(name.as_ref()))
        .map(Into::into)
        .collect())
}

/// The user's own files with the same ratios, since what is measured has only base colours.
fn add_sources(bundle: &mut Bundle, settings: &Settings, library: &Library) -> Result<()> {
    for (name, group) in settings.groups() {
        let (Some(ModelRef::File(path)), Some(lod)) = (group.finest_model(), group.lod.get())
        else {
            continue;
        };
        let bones = lod.bones && group.animation.get().is_some();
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
        bundle.insert(format!("{}.source.glb", name.file_stem()), bytes);
    }
    Ok(())
}
