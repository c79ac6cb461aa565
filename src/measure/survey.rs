//! What is taken from a worker outside the trials: pictures, counts, and a pilot's timing.

use std::collections::BTreeMap;

use image::DynamicImage;

use super::coordinator::Pace;
use super::path;
use super::progress::Meter;
use super::protocol::{Device, Effort, Inspection, Take};
use super::{Contender, Coordinator, Worker};
use crate::error::Result;
use crate::evidence::Draft;
use crate::experiment::{Auto, Camera, Experiment, FRAME_RATE, Name, Source, Switch};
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

impl Coordinator<'_> {
    pub(super) fn survey(
        &self,
        device: &Device,
        draft: &mut Draft,
        meter: &mut Meter<'_>,
    ) -> Result<BTreeMap<Arm, Pace>> {
        let (backend, experiment) = (device.adapter.backend, self.design.experiment);
        let effort = self.effort(draft.info.quick);
        let mut paces = BTreeMap::new();
        for arms in self.design.batches(backend) {
            meter.begin(format!("{backend}: pictures and counts"));
            let new: Vec<&Arm> = arms.iter().filter(|arm| !paces.contains_key(*arm)).collect();
            let pairs: Vec<(Arm, Arm)> =
                new.iter().flat_map(|arm| self.design.picture_pairs(arm)).collect();
            let needed = Vec::from_iter(
                arms.iter().chain(pairs.iter().map(|(_, reference)| reference)).cloned(),
            );
            let mut crew = self.start_all(device, 0, &needed, draft)?;
            let mut heaviest = 0;
            for &arm in &new {
                let camera = &experiment.variant(&arm.variant).expect("it is one").settings.camera;
                let observation =
                    observe(crew.worker(arm), arm, camera, Effort(effort / 3), draft)?;
                let (timeline, [width, height]) =
                    (observation.timeline.len() as u32, observation.size.map(u64::from));
                heaviest = heaviest
                    .max(observation.timeline[0].triangles / 2 + width * height * FLIP_COST);
                draft.observations.push(observation);
                paces.insert(
                    arm.clone(),
                    Pace { timeline, pilot_ms: pilot(crew.worker(arm), &arm.variant)? },
                );
            }
            self.add_our_pictures(device, &new, draft)?;
            let timeline = arms.iter().map(|arm| paces[arm].timeline).max().unwrap_or(1);
            if timeline > 1 && !pairs.is_empty() {
                let affordable = (effort / heaviest).clamp(FEWEST_FOLLOWED, MOST_FOLLOWED) as u32;
                let every =
                    experiment.settings.quality.every.0.unwrap_or(timeline.div_ceil(affordable));
                let frames = Vec::from_iter((0..timeline).step_by(every as usize));
                let mut beat = |frame| {
                    meter.begin(format!(
                        "{backend}: image error, second {} of the path",
                        frame / FRAME_RATE as u32 + 1
                    ))
                };
                let quick = draft.info.quick;
                let is_thorough = |arm: &Arm| !quick && has_pop_budget(experiment, &arm.variant);
                path::follow(&mut crew, &pairs, &frames, &is_thorough, draft, &mut beat)?;
            }
        }
        // Batches bring their references along, out of turn.
        let order = self.design.arms(backend);
        let own = draft.observations.len() - order.len();
        draft.observations[own..]
            .sort_by_cached_key(|seen| order.iter().position(|arm| *arm == seen.arm));
        Ok(paces)
    }

    /// For each of `arms` in which another engine draws our scene, how we draw it.
    fn add_our_pictures(&self, device: &Device, arms: &[&Arm], draft: &mut Draft) -> Result<()> {
        let subject = &self.contenders[0];
        let exported = subject
            .engines
            .iter()
            .flat_map(|engine| &engine.briefs)
            .filter(|brief| brief.scene.is_some());
        let is_exported = |arm: &&&Arm| {
            arm.side.is_subject() && exported.clone().any(|brief| brief.name == arm.variant)
        };
        let names: Vec<Name> =
            arms.iter().filter(is_exported).map(|arm| arm.variant.clone()).collect();
        if names.is_empty() {
            return Ok(());
        }
        let (mut worker, notes) = subject.start(device, &names)?;
        draft.info.notes.extend(notes);
        let text = with_wrong_levels(self.design.experiment).to_toml();
        let source = Source { text, overrides: Vec::new(), ..subject.source.clone() };
        let (mut faulty, _) = Contender { source, ..subject.clone() }.start(device, &names)?;
        for arm in arms.iter().filter(is_exported) {
            let stem = format!("controls/{}", arm.file_stem());
            let ours = captures(&mut worker, arm, 0, &format!("{stem}/ours"), draft)?;
            let wrong = captures(&mut faulty, arm, 0, &format!("{stem}/wrong-levels"), draft)?;
            let observation = draft.observation(arm);
            (observation.ours, observation.wrong_levels) = (Some(ours), Some(wrong));
        }
        Ok(())
    }

    /// Of one variant on one backend. It depends on the file alone, and not on the machine.
    fn effort(&self, quick: bool) -> u64 {
        let experiment = self.design.experiment;
        let allowed = experiment.settings.trials.max_seconds.map_or(EFFORT, |seconds| {
            (seconds * EFFORT_A_SECOND) as u64 / self.design.backends as u64
        });
        (if quick { QUICK_EFFORT } else { EFFORT.min(allowed) }) / experiment.variants.len() as u64
    }
}

fn has_pop_budget(experiment: &Experiment, variant: &Name) -> bool {
    let budgets = experiment.variant(variant).and_then(|variant| variant.settings.budgets.get());
    budgets.is_some_and(|budgets| budgets.pop.is_some())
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

fn observe(
    worker: &mut Worker,
    arm: &Arm,
    camera: &Camera,
    effort: Effort,
    draft: &mut Draft,
) -> Result<Observation> {
    let stem = arm.file_stem();
    let census = worker.count(&arm.variant)?;
    let keep = if arm.side.is_subject() { Draft::add_picture } else { Draft::share_picture };
    let first = DynamicImage::from(worker.capture(&arm.variant, Take::of(0))?);
    let first_path = keep(draft, format!("captures/{stem}.png"), &first)?;
    let captures = key_frames(camera, census.timeline.len() as u32).into_iter().map(|frame| {
        captures(worker, arm, frame, &format!("captures/{stem}/frame-{frame}"), draft)
    });
    let mut captures: Vec<Captures> = captures.collect::<Result<_>>()?;
    captures[0].scene = first_path;
    let Inspection { tally, mut atlases, raycasts, culling, crowd } = if arm.side.is_subject() {
        worker.inspect(&arm.variant, Some(effort))?
    } else {
        Inspection::default()
    };
    for atlas in &mut atlases {
        let path = format!("atlases/{stem}/{}.png", atlas.group.file_stem());
        atlas.atlas = draft.add_picture(path, &worker.picture(&atlas.atlas)?)?;
        for name in atlas.pictures_mut() {
            *name =
                draft.share_picture(format!("controls/{stem}/{name}"), &worker.picture(name)?)?;
        }
    }
    Ok(Observation {
        size: [first.width(), first.height()],
        arm: arm.clone(),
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
        raycasts: raycasts.into_iter().map(|raycast| draft.add_raycast(raycast)).collect(),
    })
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

/// Takes an arm's captures again.
pub fn repeat(worker: &mut Worker, arm: &Arm, draft: &mut Draft) -> Result<Captures> {
    captures(worker, arm, 0, &format!("controls/{}/repeated", arm.file_stem()), draft)
}

/// Stores them under `stem`, unless the run has the same pictures already.
fn captures(
    worker: &mut Worker,
    arm: &Arm,
    frame: u32,
    stem: &str,
    draft: &mut Draft,
) -> Result<Captures> {
    let mut capture = |suffix, instances| {
        draft.share_picture(
            format!("{stem}{suffix}.png"),
            &worker.capture(&arm.variant, Take { instances, ..Take::of(frame) })?.into(),
        )
    };
    Ok(Captures { frame, scene: capture("", true)?, background: capture("-background", false)? })
}

/// A rough frame time in milliseconds, to size the trials by. It is not evidence.
pub fn pilot(worker: &mut Worker, variant: &Name) -> Result<f64> {
    let mut count = 1;
    loop {
        let mut total_ms = 0.0;
        worker.draw(variant, 0, count, None, |frames| {
            total_ms += frames.iter().map(|frame| frame.seconds() * 1e3).sum::<f64>();
            Ok(())
        })?;
        if total_ms >= PILOT_MS || count >= 4096 {
            return Ok(total_ms / f64::from(count));
        }
        count *= 2;
    }
}
