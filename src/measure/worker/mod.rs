//! The worker's end of the protocol, for our own renderer.

mod culling;
mod inspect;
mod timing;

use std::io::{BufRead, Write};

use image::{DynamicImage, RgbaImage};

use super::protocol::{self, Census, Greeting, Prepared, Reply, Request, Take};
use crate::asset::{Cache, Library};
use crate::error::{Error, Result};
use crate::evidence::files;
use crate::evidence::pictures::{self, Effort};
use crate::experiment::{Name, Variant};
use crate::render::{self, Atlas, Renderer, Stage};
use crate::scene::{Impostor, Player, Scene};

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
        capabilities: [protocol::INSPECT, protocol::LAG].map(Into::into).into(),
    }
}

fn answer(
    request: Request,
    studio: &mut Option<Studio>,
    reply: &mut dyn FnMut(Reply) -> Result<()>,
) -> Result<()> {
    match request {
        Request::Adapters => reply(Reply::Adapters { adapters: render::adapters() }),
        Request::Prepare { device, source, cache, variants, .. } => {
            *studio = None;
            let (experiment, mut library) = Library::open(&source, Cache(cache))?;
            let mut renderer = Renderer::open(&device.adapter, device.nth)?;
            let names = experiment.variants.iter().map(|variant| variant.name.clone()).collect();
            let sets = experiment
                .variants
                .into_iter()
                .filter(|variant| {
                    variants.as_ref().is_none_or(|wanted| wanted.contains(&variant.name))
                })
                .map(|variant| Set::new(&mut renderer, variant, &mut library));
            let sets = sets.collect::<Result<Vec<_>>>()?;
            let prepared = Prepared {
                adapter: renderer.adapter().clone(),
                variants: names,
                read: library.files.into_values().flatten().map(|file| file.sha256).collect(),
                notes: library.notes,
            };
            *studio = Some(Studio { renderer, sets });
            reply(Reply::Prepared(prepared))
        }
        Request::Load { .. } => Err(Error::input("harness is its own engine: leave `engine` out")),
        Request::Draw { variant, first, count, planted } => {
            let (renderer, set) = find(studio, &variant)?;
            timing::draw(renderer, set, first, count, planted, &mut |frames| {
                reply(Reply::Frames { frames })
            })
        }
        Request::Capture { variant, take, path } => {
            let (renderer, set) = find(studio, &variant)?;
            let picture = set.capture(renderer, take)?;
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
        let atlases = scene.groups.iter().map(|group| {
            let Some(Impostor { layout, views, cell, bounds, .. }) = &group.impostor else {
                return Ok(None);
            };
            // A patch is made of the group's own instances.
            let patch = group.is_stand_in.then_some(&variant.settings);
            let model = &variant.settings.group(&group.name).model;
            let key = format!(
                "atlas {:?} {model:?} {layout:?} {views} {cell} {bounds:?} {patch:?}",
                renderer.adapter()
            );
            library.cache.get_or_make(&key, || renderer.bake(group))
        });
        let atlases = atlases.collect::<Result<Vec<_>>>()?;
        let stage = renderer.stage(&scene, &atlases)?;
        Ok(Self { variant, player: Player::new(&scene), scene, atlases, stage })
    }

    fn capture(&mut self, renderer: &Renderer, take: Take) -> Result<RgbaImage> {
        let mut planted = take.swap_at.map(|frame| {
            let scene = self.scene.with_swap_at(frame);
            (Player::new(&scene), scene)
        });
        let (player, scene) = planted
            .as_mut()
            .map_or((&mut self.player, &self.scene), |(player, scene)| (player, &*scene));
        let frame = take.frame % scene.frames;
        if !take.instances {
            return renderer.capture(&mut self.stage, &scene.background(frame));
        }
        player.seek(scene, frame);
        renderer.capture(
            &mut self.stage,
            if take.lags { player.advance_lagging(scene) } else { player.advance(scene) },
        )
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
