//! What the operating system can tell of this machine, short of which machine it is.

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use crate::record::Machine;

pub fn describe() -> Machine {
    let wanted = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted).ok();
    Machine {
        os: System::long_os_version().ok(),
        architecture: std::env::consts::ARCH.into(),
        cpu: system
            .as_ref()
            .and_then(|system| system.cpus().first())
            .map(|cpu| cpu.brand().trim().to_owned())
            .filter(|brand| !brand.is_empty()),
        threads: std::thread::available_parallelism().ok().map(|threads| threads.get() as u32),
        memory_bytes: system.map(|system| system.total_memory()),
    }
}

/// Of all of this process's threads, so far.
#[cfg(unix)]
pub fn page_faults() -> Option<u64> {
    use nix::sys::resource::{UsageWho, getrusage};
    let usage = getrusage(UsageWho::RUSAGE_SELF).ok()?;
    (usage.minor_page_faults() + usage.major_page_faults()).try_into().ok()
}

#[cfg(not(unix))]
pub fn page_faults() -> Option<u64> {
    None
}
