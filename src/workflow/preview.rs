//! Pictures and counts, with no timing and no evidence.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::inputs::Loaded;
use super::{Job, Rig};
use crate::analysis::design::BATCH;
use crate::error::{Error, FileContext, Result};
use crate::evidence::Lab;
use crate::evidence::pictures::{self, Effort};
use crate::measure::protocol::Take;
use crate::record::{Adapter, Arm, Counts, Side};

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
    let Loaded { source, experiment, .. } = Loaded::new(job.source())?;
    let cache = tempfile::tempdir().writing(&std::env::temp_dir())?;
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
    let (mut previews, mut notes) = (Vec::new(), BTreeSet::new());
    let names: Vec<_> = experiment.variants.iter().map(|variant| variant.name.clone()).collect();
    for device in rig.devices(&experiment.settings.render.backends)? {
        let mut worker = rig.launcher.start()?;
        for (index, variant) in names.iter().cloned().enumerate() {
            if index % BATCH == 0 {
                let batch = &names[index..names.len().min(index + BATCH)];
                notes.extend(worker.prepare(&device, &source, Some(cache.path()), batch)?.notes);
            }
            let arm = Arm { backend: device.adapter.backend, side: Side::Main, variant };
            let picture = folder.join(format!("{}.png", arm.file_stem()));
            pictures::write(
                &picture,
                &worker.capture(&arm.variant, Take::of(frame))?.into(),
                Effort::Fast,
            )?;
            let (census, inspection) =
                (worker.count(&arm.variant)?, worker.inspect(&arm.variant, None)?);
            for atlas in &inspection.atlases {
                let path = folder.join(format!(
                    "atlases/{}/{}.png",
                    arm.file_stem(),
                    atlas.group.file_stem()
                ));
                pictures::write(&path, &worker.picture(&atlas.atlas)?, Effort::Fast)?;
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
