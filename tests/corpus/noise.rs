//! Recordings of two identical workers, replayed through the gate's own decisions.

use std::collections::BTreeMap;

use harness::analysis::design::Design;
use harness::analysis::timings::Timings;
use harness::analysis::verdict::{self, Verdict};
use harness::experiment::{Backend, ExperimentFile, Name};
use harness::metric::Metric;
use harness::random_stream;
use harness::record::{Adapter, AdapterKind, Purpose, Readings, Sample, Side};

use crate::corpus;

const GATES: u32 = 1500;
const RECORDINGS: [&str; 2] =
    ["noise/identical-workers.csv", "noise/identical-workers-pinned-heap.csv"];

/// Each trial's total milliseconds for the two workers, who drew equally many frames.
fn trials(recording: &str) -> Vec<[f64; 2]> {
    let mut totals: BTreeMap<u32, [f64; 2]> = BTreeMap::new();
    for row in csv::Reader::from_path(corpus(recording)).unwrap().deserialize() {
        let (trial, _position, worker, ms): (u32, u32, String, f64) = row.unwrap();
        totals.entry(trial).or_default()[usize::from(worker == "b")] += ms;
    }
    totals.into_values().collect()
}

fn sample(trial: u32, variant: &Name, side: Side, ms: f64) -> Sample {
    Sample {
        backend: Backend::Vulkan,
        trial,
        variant: variant.clone(),
        frame: 0,
        warmup: false,
        side,
        scene_frame: 0,
        burst: 0,
        mean_of: None,
        batch: None,
        readings: Readings::of(Metric::Frame, (ms * 1e6) as u64),
        counts: None,
        activity: None,
    }
}

/// The share of gates that end in `wanted`, when four variants are slower by these factors.
fn share(recording: &str, slowdowns: [f64; 4], wanted: Verdict) -> f64 {
    let variants: Vec<Name> = ["a", "b", "c", "d"].map(|name| name.parse().unwrap()).into();
    let entries: String =
        variants.iter().map(|name| format!("[[variants]]\nname = \"{name}\"\n")).collect();
    let experiment = ExperimentFile::new(
        "replay.toml",
        &format!("groups.g.model = \"builtin:conifer\"\n{entries}"),
    )
    .resolve(&mut harness::experiment::NoAssets)
    .unwrap();
    let purpose =
        Purpose::Gate { variants: variants.clone(), lost: Vec::new(), trials_replaced: false };
    let design = Design { experiment: &experiment, purpose: &purpose, backends: 1, support: &[] };
    let adapter = Adapter {
        backend: Backend::Vulkan,
        name: String::new(),
        kind: AdapterKind::Software,
        vendor: 0,
        driver: String::new(),
        timestamps: false,
        pipeline_statistics: false,
    };

    let (trials, mut random) = (trials(recording), random_stream(1, recording));
    let (mut hits, mut used) = (0, 0);
    for _ in 0..GATES {
        let (mut samples, mut done) = (Vec::new(), 0);
        for look in design.looks() {
            for (trial, (variant, slowdown)) in (done..look)
                .flat_map(|trial| variants.iter().zip(slowdowns).map(move |pair| (trial, pair)))
            {
                let (times, side) = (
                    trials[(random() * trials.len() as f64) as usize],
                    usize::from(random() < 0.5),
                );
                samples.push(sample(trial, variant, Side::Candidate, times[side] * slowdown));
                samples.push(sample(trial, variant, Side::Baseline, times[1 - side]));
            }
            done = look;
            if verdict::is_settled(&design, &adapter, &samples) {
                break;
            }
        }
        let rows = design.compare(&adapter, &Timings::new(&samples));
        hits += u32::from(rows.iter().map(Verdict::of_time).min() == Some(wanted));
        used += done;
    }
    println!(
        "{recording} {slowdowns:?}: {hits} of {GATES} {wanted:?}, after {} trials on average",
        used / GATES
    );
    f64::from(hits) / f64::from(GATES)
}

#[test]
#[ignore = "needs HARNESS_CORPUS"]
fn unchanged_code_passes() {
    for recording in RECORDINGS {
        assert!(share(recording, [1.0; 4], Verdict::Pass) >= 0.95);
    }
}

#[test]
#[ignore = "needs HARNESS_CORPUS"]
fn at_most_one_gate_in_a_hundred_fails_with_every_variant_on_the_margin() {
    for recording in RECORDINGS {
        assert!(share(recording, [1.02; 4], Verdict::Fail) <= 0.01);
    }
}

#[test]
#[ignore = "needs HARNESS_CORPUS"]
fn four_percent_in_one_variant_is_caught_nineteen_times_in_twenty() {
    for recording in RECORDINGS {
        assert!(share(recording, [1.04, 1.0, 1.0, 1.0], Verdict::Fail) >= 0.95);
    }
}
