//! GPU timestamps and pipeline statistics, read after the frames that they describe.

use wgpu::{PipelineStatisticsTypes, QueryType};

use super::gpu::Gpu;
use crate::error::Result;
use crate::metric::Metric;
use crate::record::Adapter;

/// How many frames can be timed before their timestamps must be read.
pub const TIMED_FRAMES: u32 = 1024;
const MOST_PASSES: u32 = 2;
const TIMESTAMPS: u32 = 2 * MOST_PASSES * TIMED_FRAMES;

/// The nanoseconds between timestamps: over a frame, and over each of its passes.
pub type GpuTimes = [(Metric, Option<u64>); 3];

/// What a pass is asked to record.
#[derive(Clone, Copy)]
pub enum Query<'a> {
    None,
    /// Into the pair of timestamps of this number.
    Timestamps(&'a wgpu::QuerySet, u32),
    Statistics(&'a wgpu::QuerySet, u32),
}

impl Query<'_> {
    /// The same for the next pass of the frame.
    pub fn next(self) -> Self {
        match self {
            Self::None => Self::None,
            Self::Timestamps(set, index) => Self::Timestamps(set, index + 1),
            Self::Statistics(set, index) => Self::Statistics(set, index + 1),
        }
    }
}

pub struct Queries {
    timestamps: Option<wgpu::QuerySet>,
    pub statistics: Option<wgpu::QuerySet>,
    resolved: wgpu::Buffer,
}

impl Queries {
    pub fn new(gpu: &Gpu) -> Self {
        let set = |label, ty, count| {
            gpu.device.create_query_set(&wgpu::QuerySetDescriptor { label: Some(label), ty, count })
        };
        // Every triangle reaches the clipper, visible or not.
        let triangles = QueryType::PipelineStatistics(PipelineStatisticsTypes::CLIPPER_INVOCATIONS);
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        let Adapter { timestamps, pipeline_statistics, .. } = gpu.adapter;
        Self {
            timestamps: timestamps.then(|| set("timestamps", QueryType::Timestamp, TIMESTAMPS)),
            statistics: pipeline_statistics.then(|| set("statistics", triangles, MOST_PASSES)),
            resolved: gpu.buffer("query results", (TIMESTAMPS * wgpu::QUERY_SIZE).into(), usage),
        }
    }

    pub fn timestamps(&self, slot: u32, passes: u32) -> Query<'_> {
        self.timestamps.as_ref().map_or(Query::None, |set| Query::Timestamps(set, slot * passes))
    }

    pub fn durations(&self, gpu: &Gpu, slots: u32, passes: u32) -> Result<Vec<GpuTimes>> {
        let Some(set) = self.timestamps.as_ref().filter(|_| slots > 0) else {
            return Ok(Vec::new());
        };
        let ticks = self.read(gpu, set, 2 * passes * slots)?;
        let period = gpu.queue.get_timestamp_period();
        let frames = ticks.chunks(2 * passes as usize).map(|ticks| {
            let last = ticks.len() - 1;
            let between = |start: usize, end: usize| duration(ticks[start], ticks[end], period);
            [
                (Metric::Gpu, between(0, last)),
                (Metric::ShadowGpu, between(0, 1).filter(|_| passes > 1)),
                (Metric::SceneGpu, between(last - 1, last)),
            ]
        });
        Ok(frames.collect())
    }

    /// Only written queries may be resolved: waiting for the others can stall for 20 s.
    pub fn read(&self, gpu: &Gpu, set: &wgpu::QuerySet, count: u32) -> Result<Vec<u64>> {
        let mut encoder = gpu.encoder("resolve queries");
        encoder.resolve_query_set(set, 0..count, &self.resolved, 0);
        gpu.queue.submit([encoder.finish()]);
        // Some Vulkan drivers give zeros if the encoder that resolves also copies.
        gpu.wait()?;
        let size = u64::from(count * wgpu::QUERY_SIZE);
        let bytes = gpu.read_back(size, |encoder, buffer| {
            encoder.copy_buffer_to_buffer(&self.resolved, 0, buffer, 0, size);
        })?;
        Ok(bytes.as_chunks().0.iter().map(|value| u64::from_le_bytes(*value)).collect())
    }
}

/// `None` for timestamps that are unwritten, stand still or run backwards.
fn duration(start: u64, end: u64, nanoseconds_per_tick: f32) -> Option<u64> {
    let ticks = end.checked_sub(start).filter(|_| start != 0)?;
    Some((ticks as f64 * f64::from(nanoseconds_per_tick)).round() as u64).filter(|time| *time > 0)
}

#[cfg(test)]
mod tests {
    use super::duration;

    #[test]
    fn bad_timestamps_give_no_duration() {
        assert_eq!(duration(100, 150, 2.0), Some(100));
        for (start, end) in [(0, 0), (0, 1 << 50), (100, 0), (100, 99), (100, 100)] {
            assert_eq!(duration(start, end, 1.0), None);
        }
    }
}
