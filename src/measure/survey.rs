//! What is taken from a worker outside the trials: pictures, counts, and a pilot's timing.

use std::collections::BTreeMap;

use image::DynamicImage;

use super::contender::Contender;
use super::path;
use super::progress::Meter;
use super::protocol::{Device, Effort, Inspection};
use super::schedule::Pace;
use super::source::{OurRenderer, Playback, Source, Worker};
use super::workers::Workers;
use crate::analysis::design::Design;
use crate::analysis::quality::Shot;
use crate::error::{Fault, FileContext, Result};
use crate::evidence::{RunWriter, pictures};
use crate::experiment::{Auto, Camera, Experiment, ExperimentFile, FRAME_RATE, Name, Switch};
use crate::metric::Metric;
use crate::record::{Arm, Captures, Observation};

const MOST_KEY_FRAMES: usize = 4;
/// How many frames `quality.every = "auto"` compares.
const FEWEST_FOLLOWED: u64 = 4;
const MOST_FOLLOWED: u64 = 120;
/// See [`Effort`]: for all variants together, and for each second of `trials.max_seconds`.
const EFFORT: u64 = 1_500_000_000;
const EFFORT_A_SECOND: f64 = 5e6;
const QUICK_EFFORT: u64 = 40_000_000;
/// Of a pixel that is compared twice.
const FLIP_COST: u64 = 4;
const PILOT_MS: f64 = 80.0;
const MOST_PILOT_FRAMES: u32 = 4096;

/// Of one backend.
pub(super) struct Survey<'a, 'm> {
    pub design: Design<'a>,
    pub contenders: &'a [Contender],
    pub device: &'a Device,
    pub writer: &'a mut RunWriter,
    pub meter: &'a mut Meter<'m>,
}

impl Survey<'_, '_> {
    /// Adds an observation of each arm to the writer.
    pub fn run(mut self) -> Result<BTreeMap<Arm, Pace>> {
        let backend = self.device.adapter.backend;
        let mut paces = BTreeMap::new();
        for batch in self.design.batches(backend) {
            self.meter.begin(format!("{backend}: pictures and counts"));
            let arms: Vec<&Arm> = batch.iter().filter(|arm| !paces.contains_key(*arm)).collect();
            let mut pairs: Vec<(Arm, Arm)> =
                arms.iter().flat_map(|arm| self.design.picture_pairs(arm)).collect();
            let needed = batch.iter().chain(pairs.iter().map(|(_, reference)| reference));
            let needed = Vec::from_iter(needed.cloned());
            let mut workers = Workers::spawn(self.contenders, self.device, &needed)?;
            self.writer.info.notes.extend(workers.notes());
            for &arm in &arms {
                paces.insert(arm.clone(), self.observe(workers.of(arm), arm)?);
            }
            self.add_our_pictures(&arms)?;
            pairs.retain(|(a, b)| [a, b].iter().all(|arm| workers.of(arm).abilities().captures));
            let timeline = batch.iter().map(|arm| paces[arm].timeline).max().unwrap_or(1);
            if timeline > 1 && !pairs.is_empty() {
                self.follow_path(&mut workers, &arms, &pairs, timeline)?;
            }
        }
        // Batches bring their references along, out of turn.
        let order = self.design.arms(backend);
        let own = self.writer.observations.len() - order.len();
        self.writer.observations[own..]
            .sort_by_cached_key(|seen| order.iter().position(|arm| *arm == seen.arm));
        Ok(paces)
    }

    fn observe(&mut self, worker: &mut dyn Worker, arm: &Arm) -> Result<Pace> {
        let settings = self.design.settings(arm);
        let census = worker.census(&arm.variant)?;
        // A baseline with a file of its own may have another length than the candidate's.
        let timeline = match census.timeline.len() {
            0 => settings.timeline_frames(),
            length => length as u32,
        };
        let (mut captures, mut size) = (Vec::new(), None);
        if worker.abilities().captures {
            for frame in key_frames(&settings.camera, timeline) {
                let shot = worker.shoot(&arm.variant, frame)?;
                size = Some([shot.scene.width(), shot.scene.height()]);
                captures.push(self.keep_key_frame(arm, frame, shot)?);
            }
        }
        let Inspection { tally, atlases, raycasts, culling, crowd } = self.inspect(worker, arm)?;
        let raycasts = raycasts.into_iter().map(|cast| self.writer.add_raycast(cast)).collect();
        self.writer.observations.push(Observation {
            arm: arm.clone(),
            size,
            instances: census.instances,
            atlas_bytes: census.atlas_bytes,
            timeline: census.timeline,
            captures,
            activity: census.activity,
            culling,
            crowd,
            paths: Vec::new(),
            pops: None,
            ours: None,
            wrong_levels: None,
            repeats: None,
            tally,
            atlases,
            raycasts,
        });
        let pilot_ms = pilot(worker, &arm.variant, timeline)?;
        Ok(Pace { timeline, pilot_ms, playback: worker.abilities().playback })
    }

    /// A subject's first frame has a file of its own, even if another looks the same.
    fn keep_key_frame(&mut self, arm: &Arm, frame: u32, shot: Shot) -> Result<Captures> {
        let stem = format!("captures/{}", arm.file_stem());
        let first = (frame == 0).then(|| {
            let keep = if arm.side.is_subject() {
                RunWriter::add_picture
            } else {
                RunWriter::share_picture
            };
            keep(self.writer, format!("{stem}.png"), &shot.scene.clone().into())
        });
        let first = first.transpose()?;
        let captures = keep(shot, frame, &format!("{stem}/frame-{frame}"), self.writer)?;
        Ok(Captures { scene: first.unwrap_or(captures.scene), ..captures })
    }

    /// With its pictures moved into the run.
    fn inspect(&mut self, worker: &mut dyn Worker, arm: &Arm) -> Result<Inspection> {
        if !arm.side.is_subject() {
            return Ok(Inspection::default());
        }
        let folder = tempfile::tempdir().writing(&std::env::temp_dir())?;
        let picture = |name: &str| -> Result<DynamicImage> {
            pictures::read(&folder.path().join(name))
                .map_err(|error| error.with_fault(Fault::Machine))
        };
        let (stem, effort) = (arm.file_stem(), Effort(self.effort() / 3));
        let mut inspection = worker.inspect(&arm.variant, Some(effort), folder.path())?;
        for atlas in &mut inspection.atlases {
            let path = format!("atlases/{stem}/{}.png", atlas.group.file_stem());
            atlas.atlas = self.writer.add_picture(path, &picture(&atlas.atlas)?)?;
            for name in atlas.pictures_mut() {
                *name = self
                    .writer
                    .share_picture(format!("controls/{stem}/{name}"), &picture(name)?)?;
            }
        }
        Ok(inspection)
    }

    fn follow_path(
        &mut self,
        workers: &mut Workers,
        arms: &[&Arm],
        pairs: &[(Arm, Arm)],
        timeline: u32,
    ) -> Result<()> {
        let cost = |seen: &Observation| {
            let pixels =
                seen.size.map_or(0, |[width, height]| u64::from(width) * u64::from(height));
            seen.timeline.first().map_or(0, |counts| counts.triangles) / 2 + pixels * FLIP_COST
        };
        let heaviest = arms.iter().map(|arm| cost(self.writer.observation(arm))).fold(1, u64::max);
        let affordable = (self.effort() / heaviest).clamp(FEWEST_FOLLOWED, MOST_FOLLOWED) as u32;
        let every = self.design.experiment.settings.quality.every.0;
        let every = every.unwrap_or(timeline.div_ceil(affordable));
        let frames = Vec::from_iter((0..timeline).step_by(every as usize));

        let Self { design, writer, meter, device, .. } = self;
        let quick = writer.info.quick;
        let is_thorough = |arm: &Arm| !quick && design.budget(arm, Metric::Pop).is_some();
        let mut beat = |frame| {
            let (backend, second) = (device.adapter.backend, frame / FRAME_RATE as u32 + 1);
            meter.begin(format!("{backend}: image error, second {second} of the path"))
        };
        path::follow(workers, pairs, &frames, &is_thorough, writer, &mut beat)
    }

    /// For each of `arms` that is drawn from an export, how we draw it, rightly and wrongly.
    fn add_our_pictures(&mut self, arms: &[&Arm]) -> Result<()> {
        let subject = &self.contenders[0];
        let exported =
            arms.iter().filter(|arm| arm.side.is_subject() && subject.exports(&arm.variant));
        let names = Vec::from_iter(exported.clone().map(|arm| arm.variant.clone()));
        if names.is_empty() {
            return Ok(());
        }
        let renderer = subject.renderer.as_ref();
        let text = with_wrong_levels(self.design.experiment).to_toml();
        let file = ExperimentFile { text, overrides: Vec::new(), ..renderer.file.clone() };
        let mut faulty = OurRenderer { file, ..renderer.clone() }.start(self.device, &names)?;
        let mut sound = renderer.start(self.device, &names)?;
        self.writer.info.notes.extend(sound.notes());
        for arm in exported {
            let ours = control(sound.as_mut(), arm, "ours", self.writer)?;
            let wrong = control(faulty.as_mut(), arm, "wrong-levels", self.writer)?;
            let observation = self.writer.observation(arm);
            (observation.ours, observation.wrong_levels) = (Some(ours), Some(wrong));
        }
        Ok(())
    }

    /// Of one variant on one backend. It depends on the file alone, and not on the machine.
    fn effort(&self) -> u64 {
        let experiment = self.design.experiment;
        let allowed = experiment.settings.trials.max_seconds.map_or(EFFORT, |seconds| {
            (seconds * EFFORT_A_SECOND) as u64 / self.design.backends as u64
        });
        let effort = if self.writer.info.quick { QUICK_EFFORT } else { EFFORT.min(allowed) };
        effort / experiment.variants.len() as u64
    }
}

/// A planted fault: level 1 where full detail is asked for, and full detail everywhere else.
fn with_wrong_levels(experiment: &Experiment) -> Experiment {
    let mut faulty = experiment.clone();
    let groups =
        faulty.variants.iter_mut().flat_map(|variant| variant.settings.groups.values_mut());
    for group in groups.flat_map(|group| &mut group.0) {
        let has_cards = group.impostor.get().is_some_and(|cards| cards.from_level == Some(0));
        let is_full_detail = !has_cards && group.lod.get().is_none_or(|lod| lod.level.0 == Some(0));
        group.lod.0.get_or_insert_default().level = Auto(Some(u32::from(is_full_detail)));
        (group.impostor, group.ground_color) = (Switch::off(), Switch::off());
    }
    faulty
}

/// Frame 0, and some of the frames at which the camera comes to a key.
fn key_frames(camera: &Camera, timeline: u32) -> Vec<u32> {
    let arrivals = camera
        .keys
        .iter()
        .flat_map(|keys| keys.windows(2))
        .filter(|pair| (pair[0].eye, pair[0].target) != (pair[1].eye, pair[1].target));
    let mut frames: Vec<u32> = [0]
        .into_iter()
        .chain(arrivals.map(|pair| ((pair[1].time * FRAME_RATE) as u32).min(timeline - 1)))
        .collect();
    frames.dedup();
    frames.iter().copied().step_by(frames.len().div_ceil(MOST_KEY_FRAMES)).collect()
}

/// For the check that another worker's capture is the same.
pub fn capture_again(worker: &mut dyn Worker, arm: &Arm, writer: &mut RunWriter) -> Result<()> {
    if worker.abilities().captures {
        writer.observation(arm).repeats = Some(control(worker, arm, "repeated", writer)?);
    }
    Ok(())
}

/// Frame 0, kept among the controls as `name`.
fn control(
    worker: &mut dyn Worker,
    arm: &Arm,
    name: &str,
    writer: &mut RunWriter,
) -> Result<Captures> {
    keep(worker.shoot(&arm.variant, 0)?, 0, &format!("controls/{}/{name}", arm.file_stem()), writer)
}

/// Stores a shot under `stem`, unless the run has the same pictures already.
fn keep(shot: Shot, frame: u32, stem: &str, writer: &mut RunWriter) -> Result<Captures> {
    Ok(Captures {
        frame,
        scene: writer.share_picture(format!("{stem}.png"), &shot.scene.into())?,
        background: writer
            .share_picture(format!("{stem}-background.png"), &shot.background.into())?,
    })
}

/// A rough frame time in milliseconds, to size the trials by. It is not evidence.
fn pilot(worker: &mut dyn Worker, variant: &Name, timeline: u32) -> Result<f64> {
    let can_lap = worker.abilities().playback == Playback::Seek;
    let mut count = if can_lap { 1 } else { timeline };
    loop {
        let mut total_ms = 0.0;
        worker.draw(variant, 0..count, None, &mut |frames| {
            total_ms += frames.iter().map(|frame| frame.readings.frame_ms()).sum::<f64>();
            Ok(())
        })?;
        if total_ms >= PILOT_MS || count >= MOST_PILOT_FRAMES || !can_lap {
            return Ok(total_ms / f64::from(count));
        }
        count *= 2;
    }
}
