//! Draws a stored run again, and compares counts and pictures. Times cannot be replayed.

use super::{Rig, Verification};
use crate::analysis::flip::{ErrorMap, SAME_PICTURE};
use crate::error::Result;
use crate::evidence::{Discrepancy, OBSERVATIONS, StoredRun};
use crate::experiment::Backends;
use crate::measure::adapters;
use crate::record::Captures;
use crate::report::numbers::figure;

pub fn replay(
    stored: &StoredRun,
    shown: &str,
    rig: &Rig<'_>,
    found: &mut Verification,
) -> Result<()> {
    let run = stored.load()?;
    let here = rig.launcher.start()?.adapters()?;
    for recorded in run.info.adapters() {
        let same_backend = Backends::These(vec![recorded.backend]);
        let wanted = rig.adapter.as_deref();
        let device = adapters::choose(&here, &same_backend, wanted.or(Some(&recorded.name)))
            .or_else(|_| adapters::choose(&here, &same_backend, wanted))
            .or_else(|_| adapters::choose(&here, &Backends::Best, wanted))?
            .remove(0);
        let mut worker = rig.launcher.start()?;
        worker.prepare(&device, &stored.source()?)?;

        let (mut worst, mut counts_agree) = (0.0, true);
        for observation in
            run.subjects().filter(|observation| observation.arm.backend == recorded.backend)
        {
            let variant = &observation.arm.variant;
            let mut fail =
                |path: &str, what| found.failures.insert(Discrepancy::new(path, what).under(shown));
            let census = worker.count(variant)?;
            if census.timeline != observation.timeline
                || census.atlas_bytes != observation.atlas_bytes
            {
                fail(
                    OBSERVATIONS,
                    format!("a replay of {variant} on {} gives other counts", recorded.backend),
                );
                counts_agree = false;
            }
            for Captures { frame, scene, .. } in &observation.captures {
                let error = ErrorMap::between(
                    &stored.picture(scene)?,
                    &worker.capture(variant, *frame, true)?.into_rgb8(),
                )?
                .mean();
                if error > SAME_PICTURE {
                    fail(
                        scene,
                        format!(
                            "a replay differs by a mean FLIP of {}, over the tolerance of {SAME_PICTURE}",
                            figure(error)
                        ),
                    );
                }
                worst = error.max(worst);
            }
        }
        found.notes.push(format!(
            "{}: its {} frames, replayed by {}, have {} counts, and pictures within a mean FLIP of {} (tolerance {SAME_PICTURE})",
            run.info.id,
            recorded.backend,
            device.adapter,
            if counts_agree { "the same" } else { "other" },
            figure(worst),
        ));
    }
    Ok(())
}
