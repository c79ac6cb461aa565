//! Pictures and counts, with no timing and no evidence.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::inputs::Loaded;
use super::{Job, Rig};
use crate::analysis::design::{BATCH, Design};
use crate::error::{Error, Result};
use crate::evidence::{Lab, pictures};
use crate::measure::protocol::Take;
use crate::measure::{Crew, engines};
use crate::record::{Adapter, Arm, Counts, Purpose, Side};

pub struct Previewed {
    pub adapter: Adapter,
    pub arm: Arm,
    pub counts: Counts,
    pub atlas_bytes: u64,
    /// How many instances have no ground under them.
    pub off_the_ground: u64,
    pub picture: PathBuf,
}

/// Draws `frame` of each variant into the lab's `preview` folder, and returns the notes on its assets too.
pub fn preview(
    lab: &Lab,
    job: &Job,
    frame: u32,
    rig: &Rig<'_>,
) -> Result<(Vec<Previewed>, BTreeSet<String>)> {
    let loaded = Loaded::new(job.source())?;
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
    let (mut previews, mut notes) = (Vec::new(), BTreeSet::<String>::new());
    let contender = rig.contender(Side::Main, &loaded)?;
    let devices = rig.devices_for(experiment, &contender)?;
    let castings = engines::cast(std::slice::from_ref(&contender), &devices)?;
    notes.extend(castings.iter().flat_map(|casting| {
        Some(format!(
            "{} is unsupported on {}: {}",
            casting.variant,
            casting.backend,
            casting.unsupported.as_ref()?
        ))
    }));
    let design = Design {
        experiment,
        purpose: &Purpose::Study,
        backends: devices.len(),
        castings: &castings,
    };
    for device in &devices {
        let (arms, mut crew) = (design.arms(device.adapter.backend), Crew::default());
        for (index, arm) in arms.iter().cloned().enumerate() {
            if index % BATCH == 0 {
                crew = Crew::default();
                let batch = arms[index..].iter().take(BATCH).map(|arm| arm.variant.clone());
                notes.extend(contender.hire(device, &Vec::from_iter(batch), &mut crew)?);
            }
            let worker = crew.worker(&arm);
            let picture = folder.join(format!("{}.png", arm.file_stem()));
            pictures::write_preview(
                &picture,
                &worker.capture(&arm.variant, Take::of(frame))?.into(),
            )?;
            let (census, inspection) =
                (worker.count(&arm.variant)?, worker.inspect(&arm.variant, None)?);
            for atlas in &inspection.atlases {
                let path = folder.join(format!(
                    "atlases/{}/{}.png",
                    arm.file_stem(),
                    atlas.group.file_stem()
                ));
                pictures::write_preview(&path, &worker.picture(&atlas.atlas)?)?;
            }
            previews.push(Previewed {
                adapter: device.adapter.clone(),
                arm,
                counts: census.timeline[frame as usize % census.timeline.len()],
                atlas_bytes: census.atlas_bytes,
                off_the_ground: inspection.raycasts.iter().map(|raycast| raycast.misses).sum(),
                picture,
            });
        }
    }
    Ok((previews, notes))
}
