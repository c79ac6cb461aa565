//! The worker's end of the protocol, for our own renderer.

mod culling;
mod inspect;
mod timing;

use std::io::{BufRead, Write};

use image::DynamicImage;

use super::protocol::{self, Census, Greeting, Prepared, Reply, Request};
use crate::asset::{Cache, Library};
use crate::error::{Error, Result};
use crate::evidence::files;
use crate::evidence::pictures::{self, Effort};
use crate::experiment::{Name, Variant};
use crate::render::{self, Atlas, Renderer, Stage};
use crate::scene::{Player, Scene};

/// Answers requests until `input` ends.
pub fn serve(input: impl BufRead, mut output: impl Write) -> Result<()> {
    let lost = |cause| Error::machine(format!("the coordinator is gone: {cause}"));
    let mut send =
        |line: Vec<u8>| output.write_all(&line).and_then(|()| output.flush()).map_err(lost);
    send(files::json_lines(&[greeting()]))?;

    let mut reply = |reply: Reply| send(files::json_lines(&[reply]));
    let mut studio = None;
    for line in input.lines() {
        let request = serde_json::from_str(&line.map_err(lost)?);
        let request = request.map_err(|cause| Error::input(format!("not a request: {cause}")));
        if let Err(error) = request.and_then(|request| answer(request, &mut studio, &mut reply)) {
            reply(Reply::Failed { fault: error.fault, message: error.message, help: error.help })?;
        }
    }
    Ok(())
}

fn greeting() -> Greeting {
    Greeting {
        protocols: vec![protocol::VERSION],
        engine: "harness".into(),
        version: env!("CARGO_PKG_VERSION").into(),
        commit: option_env!("HARNESS_COMMIT").map(Into::into),
        optimized: !cfg!(debug_assertions),
        capabilities: vec![protocol::INSPECT.into()],
    }
}

fn answer(
    request: Request,
    studio: &mut Option<Studio>,
    reply: &mut dyn FnMut(Reply) -> Result<()>,
) -> Result<()> {
    match request {
        Request::Adapters => reply(Reply::Adapters { adapters: render::adapters() }),
        Request::Prepare { device, source, cache, .. } => {
            let (experiment, mut library) = Library::open(&source, Cache(cache))?;
            let mut renderer = Renderer::open(&device.adapter, device.nth)?;
            let sets = experiment
                .variants
                .into_iter()
                .map(|variant| Set::new(&mut renderer, variant, &mut library));
            let sets = sets.collect::<Result<Vec<_>>>()?;
            let prepared = Prepared {
                adapter: renderer.adapter().clone(),
                variants: sets.iter().map(|set| set.variant.name.clone()).collect(),
                read: library.files.into_values().flatten().map(|file| file.sha256).collect(),
                notes: library.notes,
            };
            *studio = Some(Studio { renderer, sets });
            reply(Reply::Prepared(prepared))
        }
        Request::Draw { variant, first, count, planted } => {
            let (renderer, set) = find(studio, &variant)?;
            timing::draw(renderer, set, first, count, planted, &mut |frames| {
                reply(Reply::Frames { frames })
            })
        }
        Request::Capture { variant, frame, instances, path } => {
            let (renderer, Set { scene, player, stage, .. }) = find(studio, &variant)?;
            let list = player.list_at(scene, frame % scene.frames);
            let background = list.without_instances();
            let picture = renderer.capture(stage, if instances { list } else { &background })?;
            pictures::write(&path, &DynamicImage::from(picture).into_rgb8().into(), Effort::Fast)?;
            reply(Reply::Captured)
        }
        Request::Count { variant } => reply(Reply::Counted(find(studio, &variant)?.1.census())),
        Request::Inspect { variant, folder, effort } => {
            let (renderer, set) = find(studio, &variant)?;
            let mut inspection = inspect::inspect(renderer, set, &folder)?;
            if let Some(effort) = effort {
                inspection.culling =
                    culling::compare(renderer, set, effort, &mut || reply(Reply::Working))?;
                inspection.crowd = set.scene.audit_crowds();
            }
            reply(Reply::Inspected(inspection))
        }
    }
}

fn find<'a>(
    studio: &'a mut Option<Studio>,
    name: &Name,
) -> Result<(&'a mut Renderer, &'a mut Set)> {
    let found = studio.as_mut().and_then(|Studio { renderer, sets }| {
        Some((renderer, sets.iter_mut().find(|set| set.variant.name == *name)?))
    });
    found.ok_or_else(|| Error::input(format!("no variant `{name}` is prepared")))
}

struct Studio {
    renderer: Renderer,
    sets: Vec<Set>,
}

/// A variant, ready to draw.
struct Set {
    variant: Variant,
    scene: Scene,
    atlases: Vec<Option<Atlas>>,
    stage: Stage,
    player: Player,
}

impl Set {
    fn new(renderer: &mut Renderer, variant: Variant, library: &mut Library) -> Result<Self> {
        let scene = Scene::new(&variant.settings, library)?;
        let atlases =
            scene.groups.iter().zip(variant.settings.groups()).map(|(group, (_, spec))| {
                let key =
                    format!("atlas {:?} {:?} {:?}", renderer.adapter(), spec.model, group.impostor);
                library.cache.get_or_make(&key, || renderer.bake(group))
            });
        let atlases = atlases.collect::<Result<Vec<_>>>()?;
        let stage = renderer.stage(&scene, &atlases)?;
        Ok(Self { variant, player: Player::new(&scene), scene, atlases, stage })
    }

    fn census(&mut self) -> Census {
        let frames = (0..self.scene.frames).map(|frame| {
            let list = self.player.list_at(&self.scene, frame);
            (self.stage.counts(list), list.activity)
        });
        let (timeline, activity) = frames.unzip();
        Census {
            timeline,
            activity,
            instances: self.scene.instance_count() as u64,
            atlas_bytes: self.atlases.iter().flatten().map(Atlas::bytes).sum(),
        }
    }
}
