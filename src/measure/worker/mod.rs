//! The worker's end of the protocol, for our own renderer.

mod culling;
mod inspect;
mod prepared;
mod timing;

use std::io::{BufRead, Write};

use image::DynamicImage;

use super::protocol::{self, Greeting, Prepared, Reply, Request};
use crate::asset::{Cache, Library};
use crate::error::{Error, Result};
use crate::evidence::files;
use crate::evidence::pictures::{self, PngCompression};
use crate::experiment::Name;
use crate::render::{self, Renderer};
use crate::scene::crowd_evidence;
use prepared::PreparedVariant;

/// Answers requests until `input` ends.
pub fn serve(input: impl BufRead, mut output: impl Write) -> Result<()> {
    let lost = |cause| Error::machine(format!("the coordinator is gone: {cause}"));
    let mut send =
        |line: Vec<u8>| output.write_all(&line).and_then(|()| output.flush()).map_err(lost);
    send(files::json_lines(&[greeting()]))?;

    let mut reply = |reply: Reply| send(files::json_lines(&[reply]));
    let mut state = None;
    for line in input.lines() {
        let request = serde_json::from_str(&line.map_err(lost)?);
        let request = request.map_err(|cause| Error::input(format!("not a request: {cause}")));
        if let Err(error) = request.and_then(|request| answer(request, &mut state, &mut reply)) {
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
        lacks: Vec::new(),
    }
}

fn answer(
    request: Request,
    state: &mut Option<WorkerState>,
    reply: &mut dyn FnMut(Reply) -> Result<()>,
) -> Result<()> {
    match request {
        Request::Adapters => reply(Reply::Adapters { adapters: render::adapters() }),
        Request::Prepare { device, source, cache, variants, .. } => {
            *state = None;
            let (experiment, mut library) = Library::open(&source, Cache(cache))?;
            let mut renderer = Renderer::open(&device.adapter, device.nth)?;
            let names = experiment.variants.iter().map(|variant| variant.name.clone()).collect();
            let mut ready = Vec::new();
            for variant in experiment.variants {
                if variants.as_ref().is_none_or(|wanted| wanted.contains(&variant.name)) {
                    ready.push(PreparedVariant::new(&mut renderer, variant, &mut library)?);
                }
            }
            let prepared = Prepared {
                adapter: renderer.adapter().clone(),
                variants: names,
                read: library.files.into_values().flatten().map(|file| file.sha256).collect(),
                notes: library.notes,
            };
            *state = Some(WorkerState { renderer, variants: ready });
            reply(Reply::Prepared(prepared))
        }
        Request::Load { .. } => Err(Error::input("harness is its own engine: leave `engine` out")),
        Request::Draw { variant, first, count, planted } => {
            let (renderer, prepared) = find(state, &variant)?;
            timing::draw(renderer, prepared, first, count, planted, &mut |frames| {
                reply(Reply::Frames { frames })
            })
        }
        Request::Capture { variant, capture, path } => {
            let (renderer, prepared) = find(state, &variant)?;
            let picture = prepared.capture(renderer, capture)?;
            pictures::write(
                &path,
                &DynamicImage::from(picture).into_rgb8().into(),
                PngCompression::Fast,
            )?;
            reply(Reply::Captured)
        }
        Request::Count { variant } => reply(Reply::Counted(find(state, &variant)?.1.census())),
        Request::Inspect { variant, folder, effort } => {
            let (renderer, prepared) = find(state, &variant)?;
            let mut inspection = inspect::inspect(renderer, prepared, &folder)?;
            if let Some(effort) = effort {
                inspection.culling =
                    culling::compare(renderer, prepared, effort, &mut || reply(Reply::Working))?;
                inspection.crowd = crowd_evidence(&prepared.scene);
            }
            reply(Reply::Inspected(inspection))
        }
    }
}

fn find<'a>(
    state: &'a mut Option<WorkerState>,
    name: &Name,
) -> Result<(&'a mut Renderer, &'a mut PreparedVariant)> {
    let found = state.as_mut().and_then(|WorkerState { renderer, variants }| {
        Some((renderer, variants.iter_mut().find(|prepared| prepared.variant.name == *name)?))
    });
    found.ok_or_else(|| Error::input(format!("no variant `{name}` is prepared")))
}

struct WorkerState {
    renderer: Renderer,
    variants: Vec<PreparedVariant>,
}
