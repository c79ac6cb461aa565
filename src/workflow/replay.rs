//! Draws a stored run again, and compares counts and pictures. Times cannot be replayed.

use std::path::Path;

use super::{Runner, Verification};
use crate::analysis::design::BATCH;
use crate::analysis::flip::{ErrorMap, SAME_PICTURE};
use crate::error::{Fault, FileContext, Result};
use crate::evidence::{Discrepancy, Lab, OBSERVATIONS, StoredRun, files, find_by_hash};
use crate::experiment::{Backends, ExperimentFile};
use crate::measure::adapters;
use crate::measure::protocol::CaptureRequest;
use crate::measure::source::{OurRenderer, Source, Worker};
use crate::record::{EngineSupport, Observation, Role};
use crate::report::numbers::figure;

pub fn replay(
    stored: &StoredRun,
    shown: &str,
    runner: &Runner<'_>,
    labs: &[&Lab],
    found: &mut Verification,
) -> Result<()> {
    let folder = tempfile::tempdir().writing(&std::env::temp_dir())?;
    let lacking = gather_assets(stored, labs, folder.path())?;
    if !lacking.is_empty() {
        found.failures.extend(lacking);
        return Ok(());
    }
    let file = ExperimentFile { folder: folder.path().to_owned(), ..stored.file()? };
    let run = stored.load()?;
    let inputs = run.info.inputs.iter().map(|input| input.sha256.clone()).collect();
    let renderer = OurRenderer::new(&runner.launcher, file, inputs)?;
    let here = OurRenderer::adapters_of(&runner.launcher)?;
    for recorded in run.info.adapters() {
        let is_ours =
            |seen: &&Observation| EngineSupport::of(&run.info.support, &seen.arm).is_none();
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
        let wanted = runner.adapter.as_deref();
        let device = adapters::choose(&here, &same_backend, wanted.or(Some(&recorded.name)))
            .or_else(|_| adapters::choose(&here, &same_backend, wanted))
            .or_else(|_| adapters::choose(&here, &Backends::Best, wanted))?
            .remove(0);
        let (mut worst, mut counts_agree) = (0.0, true);
        for batch in observations.chunks(BATCH) {
            let names = Vec::from_iter(batch.iter().map(|seen| seen.arm.variant.clone()));
            let mut worker =
                renderer.start(&device, &names).map_err(|error| match error.fault {
                    Fault::Input => error.with_fault(Fault::Evidence),
                    _ => error,
                })?;
            for observation in batch {
                let mut fail = |path: &str, what| {
                    found.failures.insert(Discrepancy::new(path, what).under(shown));
                };
                counts_agree &= compare_counts(worker.as_mut(), observation, &mut fail)?;
                worst =
                    compare_pictures(worker.as_mut(), stored, observation, &mut fail)?.max(worst);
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

/// Takes the path of a file that a replay contradicts, and how.
type Fail<'a> = &'a mut dyn FnMut(&str, String);

fn compare_counts(
    worker: &mut dyn Worker,
    observation: &Observation,
    fail: Fail<'_>,
) -> Result<bool> {
    let Observation { arm, timeline, atlas_bytes, .. } = observation;
    let census = worker.census(&arm.variant)?;
    let agree = census.timeline == *timeline && census.atlas_bytes == *atlas_bytes;
    if !agree {
        fail(
            OBSERVATIONS,
            format!("a replay of {} on {} gives other counts", arm.variant, arm.backend),
        );
    }
    Ok(agree)
}

/// Returns the largest mean error.
fn compare_pictures(
    worker: &mut dyn Worker,
    stored: &StoredRun,
    observation: &Observation,
    fail: Fail<'_>,
) -> Result<f64> {
    let key_frames = observation.captures.iter().map(|key| (key.frame, &key.scene));
    let worst_frames = observation.paths.iter().map(|path| (path.worst.frame, &path.worst.scene));
    let mut worst = 0.0;
    for (frame, path) in key_frames.chain(worst_frames) {
        let again = worker.capture(&observation.arm.variant, CaptureRequest::of(frame))?;
        let error = ErrorMap::between(&stored.picture(path)?, &again)?.mean();
        if error > SAME_PICTURE {
            let error = figure(error);
            fail(
                path,
                format!(
                    "a replay differs by a mean FLIP of {error}, over the tolerance of {SAME_PICTURE}"
                ),
            );
        }
        worst = error.max(worst);
    }
    Ok(worst)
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
