//! Finds the cheapest settings within a budget: a cheap search, and then a real run of the best.

mod screening;
mod search;
mod setting;
#[cfg(test)]
mod tests;

use std::iter::zip;
use std::time::{Duration, Instant};

use toml::{Table, Value};

use super::inputs::LoadedExperiment;
use super::{Finished, Job, Runner};
use crate::analysis::comparison::Change;
use crate::analysis::design::BATCH;
use crate::analysis::verdict::Verdict;
use crate::asset::{Cache, Library, Recipe};
use crate::error::{Error, Result};
use crate::evidence::Lab;
use crate::experiment::{Experiment, Name, SceneSpec, Settings, toml_key};
use crate::measure::source::OurRenderer;
use crate::measure::{Contender, Progress, Workers};
use crate::metric::Metric;
use crate::record::{Arm, Side};
use crate::scene::Scene;
use screening::Screening;
pub use search::Reading;
use search::Search;
use setting::{Candidate, GroupFacts};

const REFERENCE: &str = "full-detail";
const ROUNDS: u32 = 10;
/// The share of the time that the search may take. The rest is for confirming.
const SEARCH_SHARE: f64 = 0.55;
const CONFIRMED_FRAMES: u32 = 20;
const CONFIRMING_TRIALS: &str =
    "trials={ count = 8, warmup = 'auto', frames = 'auto', burst = 'auto' }";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Budget {
    /// `flip_covered`, against full detail.
    pub flip: Option<f64>,
    /// `pop_max`.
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
    pub conclusion: Conclusion,
}

pub enum Conclusion {
    /// With a budget, the winner. Without, up to three along the Pareto front.
    Recommended(Vec<Choice>),
    /// Finalists kept the budget, but the trials left open whether any is faster.
    Undecided,
    /// A check of the confirming run failed, so its figures cannot be trusted.
    ChecksFailed,
    /// Nothing within the budget costs less than full detail. Of what does, this is least over it.
    NothingCheaper(Option<Reading>),
}

pub struct Choice {
    pub arm: Arm,
    /// As confirmed.
    pub reading: Reading,
    /// Whether it costs less than full detail, unless the trials left that open.
    is_cheaper: Option<bool>,
    /// A `[[variants]]` to paste into the file.
    pub toml: String,
}

/// Limits that `budget` leaves open come from the file's `[budgets]`.
pub fn tune(
    lab: &Lab,
    job: &Job,
    runner: &Runner<'_>,
    budget: Budget,
    cost: Cost,
    time: Duration,
) -> Result<Tuned> {
    let started = Instant::now();
    let (experiment, mut library) = Library::open(&job.source(), Cache::default())?;
    let settings = &experiment.settings;
    let filed = settings.budgets.get().cloned().unwrap_or_default();
    let budget = Budget {
        flip: budget.flip.or(filed.on(Metric::ImageError)),
        pop: budget.pop.or(filed.on(Metric::Pop)),
        bytes: budget.bytes.or(filed.on(Metric::AtlasBytes).map(|bytes| bytes as u64)),
    };
    let groups = groups(&experiment.scene, &mut library)?;
    if groups.iter().all(|group| group.heights.is_empty()) {
        return Err(Error::input("the camera sees no instance, so there is nothing to tune")
            .with_help("tune draws the top of the file, without its variants"));
    }
    let job_of = |names: &[Name], candidates: &[&Candidate]| {
        let variants =
            zip(names, candidates).map(|(name, candidate)| variant(name, &groups, candidate));
        let list = Value::from(Vec::from_iter([reference()].into_iter().chain(variants)));
        let mut job = job.clone();
        job.overrides.extend(pinned(&experiment));
        job.overrides.push(format!("variants={list}"));
        job
    };

    let loaded = LoadedExperiment::new(job_of(&[], &[]).source())?;
    lab.require_room_to_run(&loaded.experiment.name.file_stem())?;
    let contender = runner.contender(Side::Main, &loaded)?;
    let device = contender.devices(&loaded.experiment, runner.adapter.as_deref())?.remove(0);
    let backend = device.adapter.backend;
    let arm = |variant: &Name| Arm { backend, side: Side::Main, variant: variant.clone() };
    let timeline = loaded.experiment.scene.frames;
    let screening = Screening::new(settings, timeline, budget, cost);
    let mut search = Search::new(&groups, budget);
    let rounds = if job.quick { 2 } else { ROUNDS };
    for round in 0..rounds {
        let candidates = search.propose(BATCH - 1);
        let pace = f64::from(round + 1) / f64::from(round.max(1));
        let is_late = round > 0 && started.elapsed().mul_f64(pace) > time.mul_f64(SEARCH_SHARE);
        if candidates.is_empty() || is_late {
            break;
        }
        let activity = format!("screening, {} settings so far", search.tried.len());
        let share = f64::from(round) / f64::from(rounds);
        (runner.progress)(&Progress { activity, share, time_left: None });
        let names = numbered("candidate", candidates.len());
        let file = job_of(&names, &Vec::from_iter(&candidates)).source();
        let renderer = OurRenderer { file, ..OurRenderer::clone(&contender.renderer) }.into();
        let arms = Vec::from_iter([&loaded.experiment.baseline].into_iter().chain(&names).map(arm));
        let mut workers =
            Workers::spawn([&Contender { renderer, ..contender.clone() }], &device, &arms)?;
        let readings = screening.read(&mut workers, &arms)?;
        search.tried.extend(candidates.into_iter().zip(readings));
    }

    let (screened, finalists) = (search.tried.len(), search.finalists());
    if finalists.is_empty() {
        let nearest = budget.nearest(search.cheaper().map(|(_, reading)| *reading));
        let conclusion = Conclusion::NothingCheaper(nearest);
        return Ok(Tuned { budget, screened, confirmation: None, conclusion });
    }
    let names = numbered(if budget.is_set() { "finalist" } else { "choice" }, finalists.len());
    let mut confirming = job_of(&names, &finalists);
    // Frames of the search are odd, so these are new. Only a still view is in both.
    let frames = if budget.pop.is_some() { 3 * CONFIRMED_FRAMES } else { CONFIRMED_FRAMES };
    let every = 2 * timeline.div_ceil(2 * frames);
    let seconds = time.saturating_sub(started.elapsed()).mul_f64(0.8).as_secs_f64().max(1.0);
    confirming.overrides.extend([
        format!("quality.every={every}"),
        format!("trials.max_seconds={seconds:?}"),
        format!("render.backends={backend}"),
    ]);
    confirming.overrides.extend((!job.quick).then(|| CONFIRMING_TRIALS.to_owned()));
    let finished = super::run(lab, &confirming, runner)?;
    let choices = zip(&names, finalists).filter_map(|(name, candidate)| {
        let pasted = if budget.is_set() { "tuned".parse().expect("a name") } else { name.clone() };
        let (reading, is_cheaper) = confirmed(&finished, &arm(name), &screening)?;
        let toml = to_paste(&variant(&pasted, &groups, candidate));
        Some(Choice { arm: arm(name), reading, is_cheaper, toml })
    });
    let conclusion = match Verdict::of_run(&finished.run.info.purpose, &finished.tables.checks) {
        Verdict::Fail => Conclusion::ChecksFailed,
        _ => conclude(budget, choices.collect()),
    };
    Ok(Tuned { budget, screened, confirmation: Some(finished), conclusion })
}

fn conclude(budget: Budget, finalists: Vec<Choice>) -> Conclusion {
    let (mut within, over): (Vec<_>, Vec<_>) =
        finalists.into_iter().partition(|choice| budget.usage(&choice.reading) <= 1.0);
    let is_open = within.iter().any(|choice| choice.is_cheaper.is_none());
    within.retain(|choice| choice.is_cheaper == Some(true));
    if budget.is_set() {
        within.sort_by(|a, b| a.reading.cost.total_cmp(&b.reading.cost));
        within.truncate(1);
    }
    let over = over.iter().filter(|choice| choice.is_cheaper == Some(true));
    if !within.is_empty() {
        Conclusion::Recommended(within)
    } else if is_open {
        Conclusion::Undecided
    } else {
        Conclusion::NothingCheaper(budget.nearest(over.map(|choice| choice.reading)))
    }
}

fn groups(spec: &SceneSpec, library: &mut Library) -> Result<Vec<GroupFacts>> {
    let scene = Scene::new(spec, library)?;
    let groups = spec.groups.iter().map(|group| {
        let model =
            library.model(&Recipe { source: &group.model, ratios: &[], animated: false })?;
        let aspect = (2.0 * model.bounds.radius / model.bounds.height()).max(1.0);
        Ok(GroupFacts {
            name: group.name.clone(),
            own_levels: model.levels.len(),
            is_crowd: group.animation.is_some(),
            heights: scene.heights_in_view(&group.name),
            full_pixels: f64::from(aspect) * f64::from(scene.size[1]),
        })
    });
    groups.collect()
}

/// What stays as the file has it although its variants go, and a camera that moves in any case.
fn pinned(Experiment { name, settings, scene, .. }: &Experiment) -> Vec<String> {
    let camera = settings.camera.set_in_motion(scene.seconds);
    let resolved = Table::try_from(Settings { camera, ..settings.clone() }).expect("a table");
    let stem: String = name.as_str().chars().take(59).collect();
    let kept =
        ["origin", "camera", "terrain", "groups"].map(|key| format!("{key}={}", resolved[key]));
    let own = [
        format!("name={}", Value::from(stem + "-tune")),
        format!("baseline={REFERENCE}"),
        "budgets=false".into(),
        "engine=harness".into(),
        "trials.order=random".into(),
    ];
    kept.into_iter().chain(own).collect()
}

/// A finalist's figures, and whether it is cheaper. A time is so only with the verdict `faster`.
fn confirmed(
    finished: &Finished,
    arm: &Arm,
    screening: &Screening,
) -> Option<(Reading, Option<bool>)> {
    let Finished { run, tables, .. } = finished;
    let (summary, quality) = (tables.summary_of(arm)?, tables.quality_of(arm)?);
    let path = run.observation(arm)?.paths.first().filter(|_| screening.has_own_view);
    let own_view = path.and_then(|path| path.frames[0].covered);
    let flip = quality.flip_covered.into_iter().chain(own_view).fold(0.0, f64::max);
    let triangles =
        summary.mean(Metric::Triangles)? / tables.summary.first()?.mean(Metric::Triangles)?;
    let timed = |metric| {
        let row = tables.comparison_of(arm, metric)?;
        let is_decided = row.verdict != Change::Inconclusive;
        Some((row.ratio, is_decided.then_some(row.verdict == Change::Faster)))
    };
    let (cost, is_cheaper) = match screening.cost {
        // It is full detail by another name, whatever the clock says.
        _ if flip == 0.0 && triangles == 1.0 => (1.0, Some(false)),
        Cost::Frame => timed(Metric::Frame)?,
        Cost::Gpu => timed(Metric::Gpu)?,
        Cost::Triangles => (triangles, Some(triangles < 1.0)),
    };
    let pop = quality.pop_max.unwrap_or(0.0);
    Some((Reading { cost, flip, pop, bytes: summary.mean(Metric::AtlasBytes)? as u64 }, is_cheaper))
}

fn numbered(stem: &str, count: usize) -> Vec<Name> {
    (1..=count).map(|number| format!("{stem}-{number}").parse().expect("a name")).collect()
}

fn reference() -> Table {
    toml::toml! { name = REFERENCE groups = { "*" = { lod = false, impostor = false, ground_color = false } } }
}

fn variant(name: &Name, groups: &[GroupFacts], candidate: &Candidate) -> Table {
    let groups = zip(groups, candidate)
        .map(|(group, setting)| (group.name.to_string(), Value::from(group.table(setting))));
    toml::toml! { name = (name.as_str()) groups = (Table::from_iter(groups)) }
}

/// One line for each key of each group.
fn to_paste(variant: &Table) -> String {
    let mut text = format!("[[variants]]\nname = {}\n", variant["name"]);
    for (name, keys) in variant["groups"].as_table().into_iter().flatten() {
        for (key, value) in keys.as_table().into_iter().flatten() {
            text += &format!("groups.{}.{key} = {value}\n", toml_key(name));
        }
    }
    text
}
