//! `report.html`.

use std::collections::BTreeSet;

use askama::Template;

use super::charts::Chart;
use super::numbers::{bytes, counted, figure, optional, percent};
use super::overview::{self, Grid};
use super::{finding, heat_map, limits};
use crate::analysis::checks::{KINDS, Kind, Status};
use crate::analysis::design::Design;
use crate::analysis::quality::worst_pair;
use crate::analysis::{self, Tables};
use crate::evidence::{self, RunKey};
use crate::experiment::Backend;
use crate::record::{AtlasEvidence, BackendInfo, Captures, Pair, Run};

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    run: &'a Run,
    /// The way from the page to the run's raw files.
    raw: String,
    headline: Option<&'static str>,
    warnings: Vec<String>,
    sections: Vec<Section<'a>>,
    shared_charts: Vec<&'a Chart>,
    heat_colors: String,
    has_pictures: bool,
    has_atlases: bool,
    checks: Vec<CheckGroup>,
    facts: Vec<(String, String)>,
    limits: Vec<String>,
    files: Vec<&'static str>,
}

/// What is shown of one backend.
struct Section<'a> {
    heading: String,
    sentences: Vec<String>,
    results: Grid,
    details: Grid,
    crowd: Option<Grid>,
    /// How often each event happens over the timeline.
    events: Vec<String>,
    method: String,
    charts: Vec<&'a Chart>,
    sliders: Vec<Slider>,
    /// The label and capture of each arm that no slider shows.
    pictures: Vec<(String, &'a str)>,
    /// Each arm's captures at the camera's keys, with their frames.
    key_frames: Vec<(String, &'a [Captures])>,
    clips: Vec<(String, &'a str)>,
    conditions: Grid,
    atlases: Vec<(String, &'a AtlasEvidence)>,
}

struct Slider {
    label: String,
    reference_label: String,
    pair: Pair,
    heat_map: String,
    errors: String,
}

struct CheckGroup {
    kind: &'static Kind,
    status: Status,
    grid: Grid,
}

pub fn render(run: &Run, tables: &Tables, charts: &[Chart]) -> String {
    let colors: Vec<_> =
        heat_map::palette().iter().map(|color| format!("#{}", hex::encode(color))).collect();
    let page = Page {
        run,
        raw: format!("../../../{}", RunKey::of(&run.info).results()),
        headline: finding::headline(run, tables),
        warnings: finding::warnings(run, tables),
        sections: run
            .info
            .backends
            .iter()
            .map(|backend| section(run, tables, charts, backend))
            .collect(),
        shared_charts: charts.iter().filter(|chart| chart.backend.is_none()).collect(),
        heat_colors: colors.join(","),
        has_pictures: run.subjects().any(|seen| !seen.captures.is_empty()),
        has_atlases: run.subjects().any(|seen| !seen.atlases.is_empty()),
        checks: check_groups(tables),
        facts: facts(run),
        limits: limits::of(run, tables),
        files: [
            &evidence::TABLES[..],
            &[evidence::EXPERIMENT, evidence::INFO, evidence::SAMPLES, evidence::SEAL],
        ]
        .concat(),
    };
    page.render().expect("writing to memory")
}

fn section<'a>(
    run: &'a Run,
    tables: &Tables,
    charts: &'a [Chart],
    info: &BackendInfo,
) -> Section<'a> {
    let backend = info.adapter.backend;
    let standings = overview::standings(tables, backend);
    let observations = || run.subjects().filter(|observation| observation.arm.backend == backend);
    let pairs = Design::of(run).pairs(backend);
    let uncompared = observations()
        .filter(|seen| !pairs.iter().any(|(arm, reference)| [arm, reference].contains(&&seen.arm)));
    let clips = observations().filter_map(|seen| {
        let pops = seen.pops.as_ref()?;
        let (frame, pop) = pops.worst()?;
        Some((
            format!("{}: {} at frame {frame}", seen.arm.label(), figure(pop)),
            pops.clip.as_deref()?,
        ))
    });
    let events = observations().filter_map(|seen| {
        let counts =
            seen.crowd.as_ref()?.events.iter().map(|(name, count)| format!("{name} {count}"));
        Some((seen.arm.label(), Vec::from_iter(counts).join(", ")))
            .filter(|(_, counts)| !counts.is_empty())
    });
    let events: Vec<_> = events.collect();
    let atlases =
        observations().flat_map(|seen| seen.atlases.iter().map(|atlas| (seen.arm.label(), atlas)));
    let interval =
        standings.iter().find_map(|row| Some((row.comparison?, row.comparison?.confidence?)));
    let interval = interval.map_or(String::new(), |(row, confidence)| {
        format!(
            " Intervals are {}, at {} confidence; the margin is {}.",
            row.method,
            percent(confidence),
            percent(row.margin)
        )
    });
    Section {
        heading: info.adapter.to_string(),
        sentences: finding::sentences(run, tables, backend),
        results: overview::results(&standings),
        details: overview::details(&standings),
        crowd: overview::crowd(&standings),
        events: match &events[..] {
            [(_, first), rest @ ..]
                if rest.iter().all(|(_, counts)| counts == first)
                    && events.len() == standings.len() =>
            {
                vec![format!("{first}, in every variant")]
            }
            _ => events.iter().map(|(label, counts)| format!("in {label}, {counts}")).collect(),
        },
        method: format!(
            "{} in fresh workers, each with {} recorded frames a variant after a warm-up, in bursts of {}.{interval}",
            counted(info.trials.len(), "trial"),
            info.plan.frames,
            info.plan.burst,
        ),
        charts: charts.iter().filter(|chart| chart.backend == Some(backend)).collect(),
        sliders: sliders(run, tables, backend),
        pictures: uncompared
            .filter_map(|seen| Some((seen.arm.label(), seen.capture(0)?.scene.as_str())))
            .collect(),
        key_frames: observations()
            .filter(|seen| seen.captures.len() > 1)
            .map(|seen| (seen.arm.label(), &seen.captures[..]))
            .collect(),
        clips: clips.collect(),
        conditions: overview::conditions(tables, backend),
        atlases: atlases.collect(),
    }
}

/// Each arm beside the one that it is compared with.
fn sliders(run: &Run, tables: &Tables, backend: Backend) -> Vec<Slider> {
    let sliders = Design::of(run).pairs(backend).into_iter().filter_map(|(arm, reference)| {
        let row = tables.quality_of(&arm)?;
        let pair = worst_pair(run, &arm, &reference, row.worst_capture)?;
        let which = match row.frames {
            1 => String::new(),
            count => format!(" The figures are over {count} frames, and frame {}, shown here, is the worst.", pair.frame),
        };
        Some(Slider {
            label: arm.label(),
            reference_label: reference.label(),
            pair,
            heat_map: heat_map::path(&arm),
            errors: format!(
                "FLIP {} over the frame, {} where instances are, {} at the 99th percentile, {} in the worst tile.{which}",
                figure(row.flip_mean),
                optional(row.flip_covered),
                figure(row.flip_p99),
                figure(row.flip_worst_tile),
            ),
        })
    });
    sliders.collect()
}

fn check_groups(tables: &Tables) -> Vec<CheckGroup> {
    let groups = KINDS.iter().filter_map(|kind| {
        let rows = Vec::from_iter(tables.checks.iter().filter(|row| row.is(kind)).cloned());
        let status = rows.iter().map(|row| row.status).min()?;
        Some(CheckGroup { kind, status, grid: overview::checks(&rows) })
    });
    groups.collect()
}

fn facts(run: &Run) -> Vec<(String, String)> {
    let machine = &run.info.machine;
    let known = |text: Option<String>| text.unwrap_or_else(|| "unknown".into());
    let mut facts = vec![
        ("CPU".to_owned(), known(machine.cpu.clone())),
        ("Threads".to_owned(), known(machine.threads.map(|count| count.to_string()))),
        ("Memory".to_owned(), known(machine.memory_bytes.map(bytes))),
        ("System".to_owned(), format!("{}, {}", known(machine.os.clone()), machine.architecture)),
    ];
    for adapter in run.info.adapters() {
        facts.push(("Adapter".into(), format!("{adapter}; driver {}", adapter.driver)));
    }
    let drawn = run.info.support.iter().filter(|support| support.unsupported.is_none());
    let theirs = BTreeSet::from_iter(
        drawn.map(|support| format!("{}; driver {}", support.adapter, support.adapter.driver)),
    );
    facts.extend(theirs.into_iter().map(|adapter| ("Another engine's adapter".into(), adapter)));
    for build in &run.info.builds {
        let (commit, sha256) = (known(build.commit.clone()), &build.sha256);
        let description =
            format!("{} {}, commit {commit}, SHA-256 {sha256}", build.engine, build.version);
        facts.push((format!("Build {}", build.side), description));
    }
    facts.extend(
        run.info
            .inputs
            .iter()
            .map(|input| ("Input".into(), format!("{}, SHA-256 {}", input.path, input.sha256))),
    );
    facts.extend(run.info.notes.iter().map(|note| ("Note".into(), note.clone())));
    facts.push((
        "Versions".into(),
        format!("format {}, analysis {}", run.info.format, analysis::VERSION),
    ));
    facts
}
