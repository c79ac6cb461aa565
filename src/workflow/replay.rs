//! Draws a stored run again, and compares counts and pictures. Times cannot be replayed.

use std::path::Path;

use super::{Rig, Verification};
use crate::analysis::design::BATCH;
use crate::analysis::flip::{ErrorMap, SAME_PICTURE};
use crate::error::{Fault, FileContext, Result};
use crate::evidence::{Discrepancy, Lab, OBSERVATIONS, StoredRun, files, find_by_hash};
use crate::experiment::{Backends, Source};
use crate::measure::adapters;
use crate::measure::protocol::Take;
use crate::record::{Casting, Observation, Role};
use crate::report::numbers::figure;

pub fn replay(
    stored: &StoredRun,
    shown: &str,
    rig: &Rig<'_>,
    labs: &[&Lab],
    found: &mut Verification,
) -> Result<()> {
    let folder = tempfile::tempdir().writing(&std::env::temp_dir())?;
    let lacking = gather_assets(stored, labs, folder.path())?;
    if !lacking.is_empty() {
        found.failures.extend(lacking);
        return Ok(());
    }
    let source = Source { folder: folder.path().to_owned(), ..stored.source()? };
    let run = stored.load()?;
    let here = rig.launcher.start()?.adapters()?;
    for recorded in run.info.adapters() {
        let is_ours = |seen: &&Observation| Casting::of(&run.info.castings, &seen.arm).is_none();
        let (observations, foreign): (Vec<_>, Vec<_>) =
            run.subjects().filter(|seen| seen.arm.backend == recorded.backend).partition(is_ours);
        found.unverified.extend(foreign.iter().map(|seen| {
            Discrepancy::new(
                OBSERVATIONS,
                format!(
                    "{} was drawn by another engine, which evidence cannot start",
                    seen.arm.variant
                ),
            )
            .under(shown)
        }));
        if observations.is_empty() {
            continue;
        }
        let same_backend = Backends::These(vec![recorded.backend]);
        let wanted = rig.adapter.as_deref();
        let device = adapters::choose(&here, &same_backend, wanted.or(Some(&recorded.name)))
            .or_else(|_| adapters::choose(&here, &same_backend, wanted))
            .or_else(|_| adapters::choose(&here, &Backends::Best, wanted))?
            .remove(0);
        let mut worker = rig.launcher.start()?;
        let (mut worst, mut counts_agree) = (0.0, true);
        for (index, observation) in observations.iter().enumerate() {
            if index % BATCH == 0 {
                let batch =
                    observations[index..].iter().take(BATCH).map(|seen| seen.arm.variant.clone());
                worker.prepare(&device, &source, None, &Vec::from_iter(batch)).map_err(
                    |error| {
                        if error.fault == Fault::Input {
                            error.with_fault(Fault::Evidence)
                        } else {
                            error
                        }
                    },
                )?;
            }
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
            let worst_frames =
                observation.paths.iter().map(|path| (path.worst.frame, &path.worst.scene));
            for (frame, scene) in
                observation.captures.iter().map(|key| (key.frame, &key.scene)).chain(worst_frames)
            {
                let error = ErrorMap::between(
                    &stored.picture(scene)?,
                    &worker.capture(variant, Take::of(frame))?,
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

/// Copies the run's assets into `folder`, and returns those that none of `labs` has as they were.
fn gather_assets(stored: &StoredRun, labs: &[&Lab], folder: &Path) -> Result<Vec<Discrepancy>> {
    let assets = || stored.info.inputs.iter().filter(|input| input.role == Role::Asset);
    let mut lacking = Vec::new();
    for input in assets() {
        let places: Vec<_> = labs.iter().flat_map(|lab| lab.places_of(input)).collect();
        let Some(source) = find_by_hash(&places, &input.sha256) else {
            let what = if places.iter().any(|place| place.exists()) {
                "different from the file that the run read"
            } else {
                "missing"
            };
            lacking.push(Discrepancy::new(
                &input.path,
                format!("{what}, so {} cannot be replayed", stored.info.id),
            ));
            continue;
        };
        let copy = folder.join(&input.path);
        files::create_parent(&copy)?;
        std::fs::copy(&source, &copy).writing(&copy)?;
    }
    // A stranger's experiment may name only what its run recorded.
    let mut experiment = stored.experiment()?;
    let all = experiment
        .variants
        .iter_mut()
        .map(|variant| &mut variant.settings)
        .chain([&mut experiment.settings]);
    let unrecorded = all
        .flat_map(|settings| settings.paths_mut())
        .filter(|path| !assets().any(|input| input.path == **path));
    lacking.extend(unrecorded.map(|path| Discrepancy::new(path, "not among the run's inputs")));
    Ok(lacking)
}
