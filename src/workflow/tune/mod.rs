//! Finds the cheapest settings within a budget: a cheap search, and then a real run of the best.

mod genes;
mod screen;
mod search;

use std::time::{Duration, Instant};

use toml::{Table, Value};

use super::inputs::Loaded;
use super::{Finished, Job, Rig};
use crate::analysis::design::BATCH;
use crate::analysis::timings::Metric;
use crate::asset::{Cache, Library, Recipe};
use crate::error::{Error, Result};
use crate::evidence::Lab;
use crate::experiment::{Experiment, Name, Settings};
use crate::measure::{Contender, Crew, Progress};
use crate::record::{Arm, Side};
use crate::scene::Scene;
use genes::{Candidate, Subject};
use screen::Screen;
pub use search::Reading;
use search::Search;

const REFERENCE: &str = "full-detail";
const ROUNDS: u32 = 10;
/// The share of the time that the search may take. The rest is for confirming.
const SEARCH_SHARE: f64 = 0.55;
const CONFIRMED_FRAMES: u32 = 20;
const CONFIRMING_TRIALS: &str =
    "trials={ count = 8, warmup = 'auto', frames = 'auto', burst = 'auto' }";
const POP_FRAMES: u32 = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Budget {
    /// `flip_covered`, against full detail.
    pub flip: Option<f64>,
    /// `pop_p95`.
    pub pop: Option<f64>,
    pub bytes: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    Frame,
    Gpu,
    Triangles,
}

pub struct Tuned {
    pub budget: Budget,
    pub screened: usize,
    /// The run of the finalists, unless none was found.
    pub confirmation: Option<Finished>,
    /// With a budget, the winner if there is one. Without, three along the Pareto front.
    pub choices: Vec<Choice>,
    /// If there are none, what came nearest.
    pub nearest: Option<Reading>,
}

pub struct Choice {
    pub arm: Arm,
    /// As confirmed.
    pub reading: Reading,
    /// A `[[variants]]` to paste into the file.
    pub toml: String,
}

/// Limits that `budget` leaves open come from the file's `[budgets]`.
pub fn tune(
    lab: &Lab,
    job: &Job,
    rig: &Rig<'_>,
    budget: Budget,
    cost: Cost,
    time: Duration,
) -> Result<Tuned> {
    let started = Instant::now();
    let (experiment, mut library) = Library::open(&job.source(), Cache::default())?;
    let settings = &experiment.settings;
    let filed = settings.budgets.get().cloned().unwrap_or_default();
    let budget = Budget {
        flip: budget.flip.or(filed.flip),
        pop: budget.pop.or(filed.pop),
        bytes: budget.bytes.or(filed.bytes),
    };
    let subjects = subjects(settings, &mut library)?;
    if subjects.iter().all(|subject| subject.heights.is_empty()) {
        return Err(Error::input("the camera sees no instance, so there is nothing to tune")
            .with_help("tune draws the top of the file, without its variants"));
    }
    let job =
        Job { overrides: [job.overrides.clone(), pinned(&experiment)].concat(), ..job.clone() };
    let with = |names: &[Name], candidates: &[&Candidate]| -> Job {
        let variants = names
            .iter()
            .zip(candidates)
            .map(|(name, candidate)| variant(name, &subjects, candidate).into());
        let list = Value::from(Vec::from_iter(
            [reference().into()].into_iter().chain::<Vec<Value>>(variants.collect()),
        ));
        Job {
            overrides: [job.overrides.clone(), vec![format!("variants={list}")]].concat(),
            ..job.clone()
        }
    };

    let loaded = Loaded::new(with(&[], &[]).source())?;
    let device = rig.devices(&settings.render.backends)?.remove(0);
    let arm = |variant: &Name| Arm {
        backend: device.adapter.backend,
        side: Side::Main,
        variant: variant.clone(),
    };
    let timeline = loaded.experiment.settings.timeline_frames();
    let (contender, screen) =
        (rig.contender(Side::Main, &loaded)?, screen(settings, timeline, budget, cost));
    let mut search = Search::new(&subjects, budget);
    let rounds = if job.quick { 2 } else { ROUNDS };
    for round in 0..rounds {
        let candidates = search.propose(BATCH - 1);
        let pace = f64::from(round + 1) / f64::from(round.max(1));
        if candidates.is_empty()
            || round > 0 && started.elapsed().mul_f64(pace) > time.mul_f64(SEARCH_SHARE)
        {
            break;
        }
        let activity = format!("screening, {} settings so far", search.tried.len());
        (rig.progress)(&Progress {
            activity,
            share: f64::from(round) / f64::from(rounds),
            time_left: None,
        });
        let names = numbered("candidate", candidates.len());
        let source = with(&names, &Vec::from_iter(&candidates)).source();
        let all = [std::slice::from_ref(&loaded.experiment.baseline), &names[..]].concat();
        let mut crew = Crew::default();
        Contender { source, ..contender.clone() }.hire(&device, &all, &mut crew)?;
        let readings = screen.read(&mut crew, &Vec::from_iter(all.iter().map(arm)))?;
        search.tried.extend(candidates.into_iter().zip(readings));
    }

    let mut tuned = Tuned {
        budget,
        screened: search.tried.len(),
        confirmation: None,
        choices: Vec::new(),
        nearest: search.nearest(),
    };
    let finalists: Vec<&Candidate> =
        search.finalists().into_iter().map(|(candidate, _)| candidate).collect();
    if finalists.is_empty() {
        return Ok(tuned);
    }
    let names = numbered(if budget.is_set() { "finalist" } else { "choice" }, finalists.len());
    let mut confirming = with(&names, &finalists);
    // Frames of the search are odd, so these are new. Only a still view is in both.
    let every = 2 * timeline
        .div_ceil(2 * if budget.pop.is_some() { 3 * CONFIRMED_FRAMES } else { CONFIRMED_FRAMES });
    let seconds = time.saturating_sub(started.elapsed()).mul_f64(0.8).as_secs_f64().max(1.0);
    confirming.overrides.extend([
        format!("quality.every={every}"),
        format!("trials.max_seconds={seconds:?}"),
        format!("render.backends={}", device.adapter.backend),
    ]);
    confirming.overrides.extend((!job.quick).then(|| CONFIRMING_TRIALS.to_owned()));
    let finished = super::run(lab, &confirming, rig)?;
    let confirmed = names.iter().zip(finalists).filter_map(|(name, candidate)| {
        let pasted = if budget.is_set() { "tuned".parse().expect("a name") } else { name.clone() };
        Some(Choice {
            reading: reading(&finished, &arm(name), &screen)?,
            arm: arm(name),
            toml: to_paste(&variant(&pasted, &subjects, candidate)),
        })
    });
    tuned.choices = confirmed.collect();
    if budget.is_set() {
        tuned.nearest = tuned
            .choices
            .iter()
            .map(|choice| choice.reading)
            .min_by(|a, b| budget.usage(a).total_cmp(&budget.usage(b)));
        tuned
            .choices
            .retain(|choice| budget.usage(&choice.reading) <= 1.0 && choice.reading.cost < 1.0);
        tuned.choices.sort_by(|a, b| a.reading.cost.total_cmp(&b.reading.cost));
        tuned.choices.truncate(1);
    }
    Ok(Tuned { confirmation: Some(finished), ..tuned })
}

fn subjects(settings: &Settings, library: &mut Library) -> Result<Vec<Subject>> {
    let scene = Scene::new(settings, library)?;
    let subjects = settings.groups().map(|(name, spec)| {
        let recipe = Recipe {
            source: &spec.model.as_ref().expect("resolved").0,
            ratios: &[],
            animated: false,
        };
        Ok(Subject {
            name: name.clone(),
            own_levels: library.model(&recipe)?.levels.len(),
            is_crowd: spec.animation.get().is_some(),
            heights: scene.heights_in_view(name),
        })
    });
    subjects.collect()
}

/// What stays as the file has it although its variants go, and a camera that moves in any case.
fn pinned(Experiment { name, settings, .. }: &Experiment) -> Vec<String> {
    let camera = settings.camera.set_in_motion(settings.render.duration.expect("resolved"));
    let resolved = Table::try_from(Settings { camera, ..settings.clone() }).expect("a table");
    let stem: String = name.as_str().chars().take(59).collect();
    let kept = ["camera", "terrain", "groups"].map(|key| format!("{key}={}", resolved[key]));
    let own = [
        format!("name={}", Value::from(stem + "-tune")),
        format!("baseline={REFERENCE}"),
        "budgets=false".into(),
        "engine=harness".into(),
        "trials.order=random".into(),
    ];
    kept.into_iter().chain(own).collect()
}

fn screen(settings: &Settings, timeline: u32, budget: Budget, cost: Cost) -> Screen {
    let odd = |count: u32| {
        (0..count).map(move |at| ((timeline * (2 * at + 1) / (2 * count)) | 1).min(timeline - 1))
    };
    let has_own_view = !settings.camera.moves();
    Screen {
        cost,
        frames: if has_own_view {
            [0].into_iter().chain(odd(2)).collect()
        } else {
            odd(3).collect()
        },
        pop_frames: odd(POP_FRAMES).filter(|_| budget.pop.is_some()).collect(),
        has_own_view,
    }
}

fn reading(Finished { run, tables, .. }: &Finished, arm: &Arm, screen: &Screen) -> Option<Reading> {
    let (summary, quality) = (tables.summary_of(arm)?, tables.quality_of(arm)?);
    let own_view = run
        .observation(arm)?
        .paths
        .first()
        .filter(|_| screen.has_own_view)
        .and_then(|path| path.frames[0].covered);
    Some(Reading {
        cost: match screen.cost {
            Cost::Frame => tables.comparison_of(arm, Metric::Frame)?.ratio,
            Cost::Gpu => tables.comparison_of(arm, Metric::Gpu)?.ratio,
            Cost::Triangles => summary.triangles / tables.summary.first()?.triangles,
        },
        flip: quality.flip_covered.into_iter().chain(own_view).fold(0.0, f64::max),
        pop: quality.pop_p95.unwrap_or(0.0),
        bytes: summary.atlas_bytes,
    })
}

fn numbered(stem: &str, count: usize) -> Vec<Name> {
    (1..=count).map(|number| format!("{stem}-{number}").parse().expect("a name")).collect()
}

fn reference() -> Table {
    toml::toml! { name = REFERENCE groups = { "*" = { lod = false, impostor = false, ground_color = false } } }
}

fn variant(name: &Name, subjects: &[Subject], candidate: &Candidate) -> Table {
    let groups = subjects
        .iter()
        .zip(candidate)
        .map(|(subject, genes)| (subject.name.to_string(), subject.table(genes).into()));
    Table::from_iter([
        ("name".into(), name.as_str().into()),
        ("groups".into(), Table::from_iter(groups).into()),
    ])
}

/// One line for each key of each group.
fn to_paste(variant: &Table) -> String {
    let groups = variant["groups"].as_table().into_iter().flatten();
    let lines = groups.flat_map(|(name, keys)| {
        let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let name = if is_bare { name.clone() } else { Value::from(name.as_str()).to_string() };
        keys.as_table()
            .into_iter()
            .flatten()
            .map(move |(key, value)| format!("groups.{name}.{key} = {value}\n"))
    });
    format!("[[variants]]\nname = {}\n{}", variant["name"], String::from_iter(lines))
}
