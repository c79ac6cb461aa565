//! How busy other programs keep the CPUs during a trial.

use std::time::Instant;

use sysinfo::{CpuRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

use super::Worker;

pub struct LoadWatch {
    system: System,
    ours: Vec<Pid>,
    our_ms: u64,
    started: Instant,
}

impl LoadWatch {
    pub fn start<'a>(workers: impl Iterator<Item = &'a Worker>) -> Option<Self> {
        let usage = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing().with_usage());
        let ours = workers.map(Worker::process_id).chain([std::process::id()]).map(Pid::from_u32);
        let mut watch = Self {
            system: System::new_with_specifics(usage).ok()?,
            ours: ours.collect(),
            our_ms: 0,
            started: Instant::now(),
        };
        watch.our_ms = watch.our_cpu_ms();
        Some(watch)
    }

    /// The share of all CPUs, or `None` of a time too short to tell.
    pub fn finish(mut self) -> Option<f64> {
        let elapsed = Some(self.started.elapsed())
            .filter(|time| *time > 2 * sysinfo::MINIMUM_CPU_UPDATE_INTERVAL)?;
        self.system.refresh_cpu_usage();
        let capacity_ms = elapsed.as_secs_f64() * 1000.0 * self.system.cpus().len() as f64;
        let our_share = self.our_cpu_ms().checked_sub(self.our_ms)? as f64 / capacity_ms;
        let share = f64::from(self.system.global_cpu_usage()) / 100.0 - our_share;
        share.is_finite().then(|| (share.max(0.0) * 1000.0).round() / 1000.0)
    }

    fn our_cpu_ms(&mut self) -> u64 {
        let times = ProcessRefreshKind::nothing().without_tasks().with_cpu();
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&self.ours), true, times);
        self.ours
            .iter()
            .filter_map(|id| self.system.process(*id))
            .map(sysinfo::Process::accumulated_cpu_time)
            .sum()
    }
}
