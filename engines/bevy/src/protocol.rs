//! The worker's end of the protocol, which docs/workers.md describes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bevy::prelude::*;
use bevy::render::settings::Backends;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::stage::Stage;

/// Frames are handed over this many at a time, so that a long turn is not taken for a hang.
const HANDOVER: usize = 32;

pub struct Greeting {
    pub engine: &'static str,
    pub version: &'static str,
    /// Whether the apps mark their [`Subject`](crate::Subject).
    pub has_background: bool,
}

#[derive(Clone, Default, Deserialize)]
pub struct Variant {
    pub name: String,
    pub size: [u32; 2],
    pub frames: u32,
    pub params: Value,
    /// The folder of an export, unless the app has a scene of its own.
    pub scene: Option<PathBuf>,
    #[serde(skip)]
    pub(crate) backends: Option<Backends>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Request {
    Load { backend: Option<String>, variants: Vec<Variant> },
    Draw { variant: String, first: u32, count: u32, planted: Option<f64> },
    Capture { variant: String, frame: u32, instances: bool, path: PathBuf },
}

/// Answers harness until it hangs up. Each variant gets an app of its own, so that none slows
/// another: `build` makes it, with [`plugins`](crate::plugins), or says why it cannot.
pub fn serve(greeting: Greeting, build: impl Fn(&Variant) -> Result<App, String>) -> Result {
    let Greeting { engine, version, has_background } = greeting;
    let capabilities = &["plant", "background"][..1 + usize::from(has_background)];
    println!(
        "{}",
        json!({ "protocols": [1], "engine": engine, "version": version, "capabilities": capabilities })
    );
    let mut stages = BTreeMap::new();
    for line in std::io::stdin().lines() {
        match serde_json::from_str(&line?)? {
            Request::Load { backend, variants } => {
                stages.clear();
                let backends = Some(backends(backend.as_deref()));
                let mut unsupported = BTreeMap::new();
                for variant in variants {
                    let variant = Variant { backends, ..variant };
                    match build(&variant) {
                        Ok(app) => {
                            drop(stages.insert(variant.name, Stage::new(app, variant.frames)?))
                        }
                        Err(why) => drop(unsupported.insert(variant.name, why)),
                    }
                }
                let adapter = match stages.values().next() {
                    Some(stage) => stage.adapter(),
                    None => blank(backends)?.adapter(),
                };
                println!(
                    "{}",
                    json!({ "type": "loaded", "adapter": adapter, "unsupported": unsupported })
                );
            }
            Request::Draw { variant, first, count, planted } => {
                let stage = stages.get_mut(&variant).ok_or("no such variant is loaded")?;
                for numbers in Vec::from_iter(first..first + count).chunks(HANDOVER) {
                    let frames =
                        numbers.iter().map(|number| stage.time(*number, planted.unwrap_or(0.0)));
                    println!(
                        "{}",
                        json!({ "type": "frames", "frames": frames.collect::<Result<Vec<_>>>()? })
                    );
                }
            }
            Request::Capture { variant, frame, instances, path } => {
                let stage = stages.get_mut(&variant).ok_or("no such variant is loaded")?;
                stage.capture(frame, instances)?.save(path)?;
                println!("{}", json!({ "type": "captured" }));
            }
        }
    }
    Ok(())
}

/// A wish for GL, which Bevy is built without, or for another system's backend gets what it does have.
fn backends(asked: Option<&str>) -> Backends {
    let own = match std::env::consts::OS {
        "macos" => Backends::METAL,
        "windows" => Backends::DX12 | Backends::VULKAN,
        _ => Backends::VULKAN,
    };
    asked.map(Backends::from_comma_list).filter(|asked| asked.intersects(own)).unwrap_or(own)
}

fn blank(backends: Option<Backends>) -> Result<Stage> {
    let mut app = App::new();
    app.add_plugins(crate::plugins(&Variant { size: [1, 1], backends, ..default() }));
    Stage::new(app, 1)
}
