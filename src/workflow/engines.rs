//! From the engines that a command line names to what their workers are told.

use std::collections::BTreeMap;
use std::path::Path;

use super::inputs::Loaded;
use super::{Rig, export};
use crate::asset::{Cache, Library};
use crate::error::{Error, Result};
use crate::experiment::Name;
use crate::measure::Engine;
use crate::measure::protocol::Brief;

/// Each engine's program and arguments.
pub type Commands = BTreeMap<Name, Vec<String>>;

/// The engines that an experiment uses. Scenes of ours that they draw are exported into `folder`.
pub(super) fn hire(
    loaded: &Loaded,
    commands: &Commands,
    rig: &Rig<'_>,
    folder: &Path,
) -> Result<Vec<Engine>> {
    let (mut engines, mut library) = (Vec::<Engine>::new(), None);
    for (index, variant) in loaded.experiment.variants.iter().enumerate() {
        let settings = &variant.settings;
        let Some(name) = settings.engine.foreign() else { continue };
        let Some([program, arguments @ ..]) = commands.get(name).map(Vec::as_slice) else {
            let given = Vec::from_iter(commands.keys().map(Name::as_str));
            let message = format!(
                "the variant `{}` needs the engine `{name}`, and the command line names {}",
                variant.name,
                if given.is_empty() {
                    "none".into()
                } else {
                    format!("only `{}`", given.join("`, `"))
                }
            );
            return Err(Error::input(message).with_help(format!(
                "add --engine {name}='COMMAND'; an experiment file never names a command"
            )));
        };
        let mut brief = Brief {
            name: variant.name.clone(),
            size: settings.render.size,
            frames: settings.timeline_frames(),
            params: serde_json::json!(settings.params),
            scene: None,
            instances: 0,
            atlas_bytes: 0,
        };
        if settings.groups().next().is_some() {
            let library = library.get_or_insert_with(|| {
                Library::new(loaded.source.folder.clone(), Cache::default())
            });
            let scene = folder.join(format!("scene-{index}"));
            let exported = export::write(
                variant,
                library,
                export::Target::Worker,
                rig.adapter.as_deref(),
                &scene,
            )?;
            brief = Brief {
                scene: Some(scene),
                instances: exported.instances,
                atlas_bytes: exported.atlas_bytes,
                ..brief
            };
        }
        if engines.iter().all(|engine| engine.name != *name) {
            engines.push(Engine::new(name.clone(), rig.launcher.for_command(program, arguments)));
        }
        engines
            .iter_mut()
            .filter(|engine| engine.name == *name)
            .for_each(|engine| engine.briefs.push(brief.clone()));
    }
    Ok(engines)
}
