//! Draws the scenes that harness exports, as a worker.

mod export;
mod lambert;
mod play;
mod spawn;

use bevy::asset::AssetMetaCheck;
use bevy::pbr::PbrPlugin;
use bevy::prelude::*;
use harness_bevy::{Greeting, History, Variant};

fn main() -> Result {
    harness_bevy::serve(Greeting { engine: "bevy", version: "0.19.1", has_background: true }, build)
}

fn build(variant: &Variant) -> Result<App, String> {
    let folder = variant.scene.as_ref().ok_or("it draws only scenes that have groups")?;
    let export = export::Export::read(folder).map_err(|cause| cause.to_string())?;
    let lacking = Vec::from_iter(
        export.features.iter().map(String::as_str).filter(|feature| *feature != "clips"),
    );
    if !lacking.is_empty() {
        return Err(format!("it lacks {}", lacking.join(", ")));
    }
    let assets = AssetPlugin {
        file_path: folder.display().to_string(),
        meta_check: AssetMetaCheck::Never,
        ..default()
    };
    let pbr = PbrPlugin {
        prepass_enabled: false,
        add_default_deferred_lighting_plugin: false,
        ..default()
    };
    let mut app = App::new();
    app.add_plugins((
        harness_bevy::plugins(variant).set(assets).set(pbr),
        lambert::plugin,
        spawn::plugin,
    ))
    .insert_resource(export)
    .add_systems(History, play::choose_levels)
    .add_systems(Update, (play::move_camera, play::show_levels, play::set_clocks));
    Ok(app)
}
