//! A GPU's clock and throttling, where the driver tells them: NVIDIA's through NVML, and AMD's
//! and Intel's through Linux's sysfs.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use nvml_wrapper::Nvml;
use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::Clock;

use crate::record::{Adapter, GpuState};

const NVIDIA: u32 = 0x10de;

/// It is left unknown when several GPUs could be the adapter.
pub fn read(adapter: &Adapter) -> GpuState {
    let state = match adapter.vendor {
        _ if adapter.is_software() => None,
        NVIDIA => from_nvml(&adapter.name),
        vendor => from_sysfs(Path::new("/sys/class/drm"), vendor),
    };
    state.unwrap_or_default()
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

fn from_nvml(adapter_name: &str) -> Option<GpuState> {
    static NVML: LazyLock<Option<Nvml>> = LazyLock::new(|| Nvml::init().ok());
    let nvml = NVML.as_ref()?;
    let devices =
        (0..nvml.device_count().ok()?).filter_map(|index| nvml.device_by_index(index).ok());
    // GL adds to the name, as in "NVIDIA A10/PCIe/SSE2".
    let device = only(devices.filter(|device| {
        device.name().is_ok_and(|name| adapter_name.split('/').next() == Some(&name))
    }))?;
    let heat_or_power = ThrottleReasons::SW_POWER_CAP
        | ThrottleReasons::HW_SLOWDOWN
        | ThrottleReasons::SW_THERMAL_SLOWDOWN
        | ThrottleReasons::HW_THERMAL_SLOWDOWN
        | ThrottleReasons::HW_POWER_BRAKE_SLOWDOWN;
    Some(GpuState {
        clock_mhz: device.clock_info(Clock::Graphics).ok(),
        throttled: device
            .current_throttle_reasons()
            .ok()
            .map(|reasons| reasons.intersects(heat_or_power)),
    })
}

fn from_sysfs(drm: &Path, vendor: u32) -> Option<GpuState> {
    let entries = |folder: &Path| {
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
    };
    let text = |path: PathBuf| Some(fs::read_to_string(path).ok()?.trim().to_owned());
    let number = |path| text(path)?.parse::<u64>().ok();
    let is_card = |path: &PathBuf| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("card"))
    };
    let is_ours =
        |card: &PathBuf| text(card.join("device/vendor")) == Some(format!("{vendor:#06x}"));
    let card = only(entries(drm).filter(is_card).filter(is_ours))?;

    let intel_mhz = number(card.join("gt_cur_freq_mhz"));
    let amd_hz = || {
        entries(&card.join("device/hwmon")).find_map(|sensor| number(sensor.join("freq1_input")))
    };
    Some(GpuState {
        clock_mhz: intel_mhz
            .or_else(|| Some(amd_hz()? / 1_000_000))
            .and_then(|mhz| mhz.try_into().ok()),
        throttled: number(card.join("gt/gt0/throttle_reason_status")).map(|status| status != 0),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::files;

    #[test]
    fn the_one_card_of_the_adapter_s_vendor_is_read() {
        let drm = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            files::write(&drm.path().join(path), format!("{text}\n")).unwrap()
        };
        write("card0/device/vendor", "0x8086");
        write("card0/gt_cur_freq_mhz", "1100");
        write("card0/gt/gt0/throttle_reason_status", "1");
        write("card1/device/vendor", "0x1002");
        write("card1/device/hwmon/hwmon4/freq1_input", "2450000000");
        write("renderD128/device/vendor", "0x1002");

        assert_eq!(
            from_sysfs(drm.path(), 0x8086),
            Some(GpuState { clock_mhz: Some(1100), throttled: Some(true) })
        );
        assert_eq!(
            from_sysfs(drm.path(), 0x1002),
            Some(GpuState { clock_mhz: Some(2450), throttled: None })
        );
        write("card2/device/vendor", "0x1002");
        assert_eq!(from_sysfs(drm.path(), 0x1002), None);
    }
}
