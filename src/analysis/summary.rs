//! Each arm's figures, over all its trials.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::stats::{mean, quantile, sorted};
use super::timings::Timings;
use crate::error::{Error, Result};
use crate::experiment::{Backend, Name};
use crate::metric::{Aggregation, Figure, Metric, Statistic};
use crate::record::{Arm, Observation, Run, Side};

const FRAME_TIME: Figure = Metric::Frame.figure(Statistic::Mean);

/// A row of `summary.csv`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub backend: Backend,
    pub variant: Name,
    pub trials: u32,
    pub frames: u64,
    pub frame_ms: f64,
    /// The share of frames that fit the refresh interval.
    pub within_budget: f64,
    /// Modelled, with each frame rounded up to whole refresh intervals.
    pub paced_fps: f64,
    pub fps: f64,
    pub side: Side,
    pub software: bool,
    pub sweep: Option<String>,
    pub engine: Option<Name>,
    #[serde(flatten)]
    optional: Figures,
}

/// Those that were measured. Each of the others is an empty column.
#[derive(Clone, Debug, PartialEq)]
struct Figures(BTreeMap<Figure, f64>);

impl Summary {
    pub fn arm(&self) -> Arm {
        Arm { backend: self.backend, side: self.side, variant: self.variant.clone() }
    }

    pub fn get(&self, figure: Figure) -> Option<f64> {
        if figure == FRAME_TIME {
            Some(self.frame_ms)
        } else {
            self.optional.0.get(&figure).copied()
        }
    }

    pub fn mean(&self, metric: Metric) -> Option<f64> {
        self.get(metric.figure(Statistic::Mean))
    }
}

impl Serialize for Figures {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let optional = Figure::summarised().filter(|figure| *figure != FRAME_TIME);
        serializer.collect_map(optional.map(|figure| {
            let value = self.0.get(&figure).copied();
            let whole = value.filter(|_| figure.is_whole()).map(|value| Value::from(value as u64));
            (figure.column(), whole.unwrap_or(value.into()))
        }))
    }
}

impl<'de> Deserialize<'de> for Figures {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let cells = BTreeMap::<String, Value>::deserialize(deserializer)?;
        let value = |figure: Figure| Some((figure, cells.get(&figure.column())?.as_f64()?));
        Ok(Self(Figure::summarised().filter_map(value).collect()))
    }
}

pub fn summarise(run: &Run, timings: &Timings<'_>) -> Result<Vec<Summary>> {
    let row = |observation: &Observation| {
        let arm = &observation.arm;
        summary(run, observation, timings).ok_or_else(|| {
            Error::evidence(format!("the run has no frames of {} on {}", arm.label(), arm.backend))
        })
    };
    run.observations.iter().map(row).collect()
}

fn summary(run: &Run, observation: &Observation, timings: &Timings<'_>) -> Option<Summary> {
    let arm = &observation.arm;
    let values = |metric: Metric| match metric.row().aggregation {
        Aggregation::Samples => {
            timings.recorded(arm).filter_map(|sample| sample.readings.value(metric)).collect()
        }
        _ => observation.values(metric),
    };
    let figures = Figure::summarised()
        .filter_map(|figure| Some((figure, statistic(figure.statistic, values(figure.metric))?)));
    let mut figures: BTreeMap<Figure, f64> = figures.collect();
    let frame_ms = figures.remove(&FRAME_TIME)?;

    let times = sorted(values(Metric::Frame));
    let interval_ms = 1000.0 / run.experiment.settings.render.refresh_hz;
    let paced_ms = times.iter().map(|time| (time / interval_ms).ceil().max(1.0) * interval_ms);
    let on_time = times.partition_point(|time| *time <= interval_ms);
    Some(Summary {
        backend: arm.backend,
        variant: arm.variant.clone(),
        trials: timings.trials(arm).count() as u32,
        frames: times.len() as u64,
        frame_ms,
        within_budget: on_time as f64 / times.len() as f64,
        paced_fps: 1000.0 / mean(paced_ms)?,
        fps: 1000.0 / frame_ms,
        side: arm.side,
        software: run.adapter_of(arm)?.is_software(),
        sweep: run.experiment.sweep_of(&arm.variant),
        engine: run.experiment.engine_of(&arm.variant),
        optional: Figures(figures),
    })
}

/// `None` of no values.
fn statistic(statistic: Statistic, values: Vec<f64>) -> Option<f64> {
    let share = match statistic {
        Statistic::Mean => return mean(values),
        Statistic::P50 => 0.50,
        Statistic::P95 => 0.95,
        Statistic::P99 => 0.99,
        Statistic::Max => 1.0,
    };
    (!values.is_empty()).then(|| quantile(&sorted(values), share))
}
