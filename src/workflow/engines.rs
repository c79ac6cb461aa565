//! From the engines that a command line names to what their workers are told.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use super::export;
use super::inputs::LoadedExperiment;
use crate::asset::{Cache, Library};
use crate::error::{Error, Result};
use crate::experiment::{Name, Variant};
use crate::measure::Launcher;
use crate::measure::protocol::VariantSpec;
use crate::measure::source::{Engine, Source};

/// Each engine's program and arguments.
pub type Commands = BTreeMap<Name, Vec<String>>;

/// The other engines that an experiment uses. Scenes of ours that they draw are exported into `folder`.
pub(super) fn sources(
    loaded: &LoadedExperiment,
    commands: &Commands,
    launcher: &Launcher,
    adapter: Option<&str>,
    folder: &Path,
) -> Result<Vec<Rc<dyn Source>>> {
    let mut library = Library::new(loaded.file.folder.clone(), Cache::default());
    let mut engines = BTreeMap::new();
    for (index, variant) in loaded.experiment.variants.iter().enumerate() {
        let settings = &variant.settings;
        let Some(name) = settings.engine.foreign() else { continue };
        let Some([program, arguments @ ..]) = commands.get(name).map(Vec::as_slice) else {
            return Err(no_command(variant, commands));
        };
        let (size, frames) = (settings.render.size, settings.timeline_frames());
        let params = serde_json::json!(settings.params);
        let mut spec = VariantSpec::new(variant.name.clone(), size, frames, params);
        if settings.groups().next().is_some() {
            let scene = folder.join(format!("scene-{index}"));
            let exported =
                export::write(variant, &mut library, export::Convention::Worker, adapter, &scene)?;
            (spec.instances, spec.atlas_bytes) = (exported.instances, exported.atlas_bytes);
            spec.scene = Some(scene);
        }
        let new = || Engine::new(name.clone(), launcher.for_command(program, arguments));
        engines.entry(name).or_insert_with(new).specs.push(spec);
    }
    Ok(engines.into_values().map(|engine| Rc::new(engine) as _).collect())
}

fn no_command(variant: &Variant, commands: &Commands) -> Error {
    let (variant, engine) = (&variant.name, &variant.settings.engine.0);
    let given = match &Vec::from_iter(commands.keys().map(Name::as_str))[..] {
        [] => "none".into(),
        names => format!("only `{}`", names.join("`, `")),
    };
    Error::input(format!(
        "the variant `{variant}` needs the engine `{engine}`, and the command line names {given}"
    ))
    .with_help(format!("add --engine {engine}='COMMAND'; an experiment file never names a command"))
}
