//! Pictures and counts, with no timing and no evidence.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::inputs::LoadedExperiment;
use super::{Job, Runner};
use crate::analysis::design::{BATCH, Design};
use crate::error::{Error, FileContext, Result};
use crate::evidence::{Lab, pictures};
use crate::measure::protocol::CaptureRequest;
use crate::measure::source::Worker;
use crate::measure::{Workers, support};
use crate::record::{Adapter, Arm, Counts, Purpose, Side};

pub struct Previewed {
    pub adapter: Adapter,
    pub arm: Arm,
    pub counts: Option<Counts>,
    pub atlas_bytes: u64,
    /// How many instances have no ground under them.
    pub off_the_ground: u64,
    pub picture: Option<PathBuf>,
}

/// Draws `frame` of each variant into the lab's `preview` folder, and returns the notes on its assets too.
pub fn preview(
    lab: &Lab,
    job: &Job,
    frame: u32,
    runner: &Runner<'_>,
) -> Result<(Vec<Previewed>, BTreeSet<String>)> {
    let loaded = LoadedExperiment::new(job.source())?;
    let experiment = &loaded.experiment;
    let frames = experiment
        .variants
        .iter()
        .map(|variant| variant.settings.timeline_frames())
        .max()
        .unwrap_or(1);
    if frame >= frames {
        return Err(Error::input(format!("there is no frame {frame}"))
            .with_help(format!("the last frame is {}", frames - 1)));
    }
    let folder = lab.path(&format!("{}/{}", Lab::PREVIEW, experiment.name.file_stem()));
    if let Some(file) = folder.ancestors().find(|path| path.is_file()) {
        return Err(Error::input(format!("{} is not a folder", file.display()))
            .with_help("move it away, or name another lab with --out"));
    }
    let contender = runner.contender(Side::Main, &loaded)?;
    let contenders = std::slice::from_ref(&contender);
    let devices = contender.devices(experiment, runner.adapter.as_deref())?;
    let support = support::agreed(experiment, contenders, &devices)?;
    let refusals = support.iter().filter_map(|of| {
        Some(format!(
            "{} is unsupported on {}: {}",
            of.variant,
            of.backend,
            of.unsupported.as_ref()?
        ))
    });
    let (mut previews, mut notes) = (Vec::new(), BTreeSet::from_iter(refusals));
    let design =
        Design { experiment, purpose: &Purpose::Study, backends: devices.len(), support: &support };
    for device in &devices {
        for arms in design.arms(device.adapter.backend).chunks(BATCH) {
            let mut workers = Workers::spawn(contenders, device, arms)?;
            notes.extend(workers.notes());
            for arm in arms {
                previews.push(draw(workers.of(arm), &device.adapter, arm, frame, &folder)?);
            }
        }
    }
    Ok((previews, notes))
}

fn draw(
    worker: &mut dyn Worker,
    adapter: &Adapter,
    arm: &Arm,
    frame: u32,
    folder: &Path,
) -> Result<Previewed> {
    let stem = arm.file_stem();
    let picture = worker.abilities().captures.then(|| folder.join(format!("{stem}.png")));
    if let Some(path) = &picture {
        pictures::write_preview(
            path,
            &worker.capture(&arm.variant, CaptureRequest::of(frame))?.into(),
        )?;
    }
    let scratch = tempfile::tempdir().writing(&std::env::temp_dir())?;
    let census = worker.census(&arm.variant)?;
    let inspection = worker.inspect(&arm.variant, None, scratch.path())?;
    for atlas in &inspection.atlases {
        let path = folder.join(format!("atlases/{stem}/{}.png", atlas.group.file_stem()));
        pictures::write_preview(&path, &pictures::read(&scratch.path().join(&atlas.atlas))?)?;
    }
    Ok(Previewed {
        adapter: adapter.clone(),
        arm: arm.clone(),
        counts: census.timeline.iter().cycle().nth(frame as usize).copied(),
        atlas_bytes: census.atlas_bytes,
        off_the_ground: inspection.raycasts.iter().map(|raycast| raycast.misses).sum(),
        picture,
    })
}
