//! How busy other programs keep the CPUs during a trial.

use std::time::Instant;

use sysinfo::{CpuRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

/// How many generations of processes are followed.
const DEEPEST: usize = 16;

pub struct LoadWatch {
    system: System,
    our_ms: u64,
    started: Instant,
}

impl LoadWatch {
    pub fn start() -> Option<Self> {
        let usage = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing().with_usage());
        let mut watch = Self {
            system: System::new_with_specifics(usage).ok()?,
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
        self.system.refresh_processes_specifics(ProcessesToUpdate::All, true, times);
        // A browser draws in processes of its own.
        let is_ours = |process: &&sysinfo::Process| {
            let mut lineage = std::iter::successors(Some(*process), |process| {
                self.system.process(process.parent()?)
            })
            .take(DEEPEST);
            lineage.any(|process| process.pid() == Pid::from_u32(std::process::id()))
        };
        self.system
            .processes()
            .values()
            .filter(is_ours)
            .map(sysinfo::Process::accumulated_cpu_time)
            .sum()
    }
}
