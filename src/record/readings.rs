//! One frame's values of the metrics that are sampled.

use std::borrow::Cow;
use std::fmt;
use std::num::NonZeroU64;
use std::sync::LazyLock;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::metric::{Aggregation, Breakdown, Metric, Unit};

/// Each sampled metric, by its key in samples and in the protocol.
static KEYS: LazyLock<Vec<(String, Metric)>> = LazyLock::new(|| {
    let sampled = Metric::matching(|row| row.aggregation == Aggregation::Samples);
    let key = |metric: Metric| match metric.row().unit {
        Unit::Time => format!("{metric}_ns"),
        _ => metric.to_string(),
    };
    sampled.map(|metric| (key(metric), metric)).collect()
});

static STAGES: LazyLock<Vec<Metric>> = LazyLock::new(|| Breakdown::Stages.parts().collect());

/// The table up to its last sampled metric.
const SLOTS: usize = {
    let mut slots = Metric::ALL.len();
    while !matches!(Metric::ALL[slots - 1].row().aggregation, Aggregation::Samples) {
        slots -= 1;
    }
    slots
};

/// It has a frame time or stages, and may have any other. Each is held as one more than it is,
/// which halves the memory of a run's samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Readings([Option<NonZeroU64>; SLOTS]);

impl Readings {
    const NONE: Self = Self([None; SLOTS]);

    /// `time` is [`Metric::Frame`], or one of its stages.
    pub fn of(time: Metric, nanoseconds: u64) -> Self {
        Self::NONE.with(time, nanoseconds)
    }

    pub fn with(mut self, metric: Metric, value: impl Into<Option<u64>>) -> Self {
        self.0[metric as usize] = value.into().map(|value| NonZeroU64::MIN.saturating_add(value));
        self
    }

    fn given(&self, metric: Metric) -> Option<u64> {
        Some((*self.0.get(metric as usize)?)?.get() - 1)
    }

    /// Times are in nanoseconds.
    pub fn get(&self, metric: Metric) -> Option<u64> {
        let stages = || STAGES.iter().filter_map(|stage| self.given(*stage));
        match self.given(metric) {
            None if metric == Metric::Frame => stages().reduce(u64::saturating_add),
            given => given,
        }
    }

    /// Times are in milliseconds.
    pub fn value(&self, metric: Metric) -> Option<f64> {
        let scale = if metric.row().unit == Unit::Time { 1e6 } else { 1.0 };
        Some(self.get(metric)? as f64 / scale)
    }

    pub fn frame_ms(&self) -> f64 {
        self.value(Metric::Frame).unwrap_or_default()
    }

    /// Of each metric, over those of `frames` that have it.
    pub fn mean(frames: impl Iterator<Item = Self> + Clone) -> Self {
        KEYS.iter().fold(Self::NONE, |mean, (_, metric)| {
            let values = frames.clone().filter_map(|frame| frame.given(*metric));
            let (sum, count) = values.fold((0, 0), |(sum, n), x| (sum + u128::from(x), n + 1));
            mean.with(*metric, (count > 0).then(|| ((sum + count / 2) / count) as u64))
        })
    }
}

impl Serialize for Readings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // The format has these two on every line, if only as null.
        let is_written = |metric| matches!(metric, Metric::Gpu | Metric::PageFaults);
        let keys = KEYS.iter().filter(|(_, of)| self.given(*of).is_some() || is_written(*of));
        serializer.collect_map(keys.map(|(key, metric)| (key, self.given(*metric))))
    }
}

impl<'de> Deserialize<'de> for Readings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::NONE)
    }
}

impl<'de> Visitor<'de> for Readings {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a frame")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<Key<'de>>()? {
            match KEYS.iter().find(|(known, _)| *known == key.0) {
                Some((_, metric)) => self = self.with(*metric, map.next_value::<Option<u64>>()?),
                None => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        // Some of the stages would pass for the whole frame.
        match STAGES.iter().find(|stage| self.given(**stage).is_none()) {
            Some(stage) if self.given(Metric::Frame).is_none() => {
                Err(de::Error::custom(format!("a frame has neither `frame_ns` nor `{stage}_ns`")))
            }
            _ => Ok(self),
        }
    }
}

/// Borrowed where it can be, since a run has millions.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl JsonSchema for Readings {
    fn schema_name() -> Cow<'static, str> {
        "Readings".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let value = generator.subschema_for::<Option<u64>>().to_value();
        let properties = KEYS.iter().map(|(key, _)| (key.clone(), value.clone()));
        json_schema!({
            "type": "object",
            "properties": serde_json::Map::from_iter(properties),
            "anyOf": [{ "required": ["frame_ns"] }, { "required": ["update_ns", "submit_ns", "wait_ns"] }],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame_ns(line: &str) -> Option<u64> {
        serde_json::from_str::<Readings>(line).ok()?.get(Metric::Frame)
    }

    #[test]
    fn a_frame_s_time_is_given_or_the_sum_of_its_stages_and_nothing_else_is_needed() {
        assert_eq!(frame_ns(r#"{"update_ns":0,"submit_ns":2,"wait_ns":5,"gpu_ns":null}"#), Some(7));
        assert_eq!(frame_ns(r#"{"frame_ns":9,"wait_ns":5,"other":[1]}"#), Some(9));
        assert_eq!(frame_ns(r#"{"update_ns":1,"wait_ns":5}"#), None);
    }

    #[test]
    fn a_mean_is_over_the_frames_that_have_the_metric() {
        let frames =
            [Readings::of(Metric::Wait, 10).with(Metric::Gpu, 4), Readings::of(Metric::Wait, 21)];
        assert_eq!(
            Readings::mean(frames.into_iter()),
            Readings::of(Metric::Wait, 16).with(Metric::Gpu, 4)
        );
    }
}
