//! The choice of devices for a run.

use std::collections::BTreeSet;

use super::protocol::Device;
use crate::error::{Error, Result};
use crate::experiment::Backends;
use crate::record::Adapter;

const INSTALL: &str = "install a GPU driver, or Mesa's software drivers; on Debian and Ubuntu:\n\
    sudo apt-get install mesa-vulkan-drivers libvulkan1 libegl1 libgl1-mesa-dri";

/// An error unless there is some adapter.
pub fn require_any(adapters: &[Adapter]) -> Result<()> {
    match adapters {
        [] => Err(Error::machine("this machine has no graphics adapter").with_help(INSTALL)),
        _ => Ok(()),
    }
}

/// The best adapter of each backend asked for. `adapters` are best first, and `wanted` is a
/// position in them or a part of a name.
pub fn choose(
    adapters: &[Adapter],
    backends: &Backends,
    wanted: Option<&str>,
) -> Result<Vec<Device>> {
    require_any(adapters)?;
    let position =
        wanted.and_then(|text| text.parse::<usize>().ok()).filter(|index| *index < adapters.len());
    let is_wanted = |index: usize| match (position, wanted) {
        (Some(position), _) => position == index,
        (None, Some(part)) => adapters[index].name.to_lowercase().contains(&part.to_lowercase()),
        (None, None) => true,
    };
    let mut seen = BTreeSet::new();
    let best = (0..adapters.len())
        .filter(|index| is_wanted(*index) && seen.insert(adapters[*index].backend));
    let mut devices: Vec<Device> = best.map(|index| device(adapters, index)).collect();

    let missing = |kind: String| {
        let named = wanted.map_or(String::new(), |text| format!(" that matches `{text}`"));
        let list: Vec<_> = adapters
            .iter()
            .enumerate()
            .map(|(index, adapter)| format!("{index}: {adapter}"))
            .collect();
        Error::machine(format!("this machine has no {kind}adapter{named}"))
            .with_help(format!("it has\n{}", list.join("\n")))
    };
    match backends {
        _ if devices.is_empty() => return Err(missing(String::new())),
        Backends::All => {}
        Backends::Best => devices.truncate(1),
        Backends::These(list) => {
            let find =
                |backend| devices.iter().find(|device| device.adapter.backend == backend).cloned();
            return list
                .iter()
                .map(|backend| find(*backend).ok_or_else(|| missing(format!("{backend} "))))
                .collect();
        }
    }
    Ok(devices)
}

fn device(adapters: &[Adapter], index: usize) -> Device {
    let adapter = adapters[index].clone();
    let is_alike =
        |other: &&Adapter| other.backend == adapter.backend && other.name == adapter.name;
    Device { nth: adapters[..index].iter().filter(is_alike).count(), adapter }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::Backend::{self, Gl, Metal, Vulkan};
    use crate::record::AdapterKind;

    fn chosen(backends: Backends, wanted: Option<&str>) -> Result<Vec<(Backend, String, usize)>> {
        let adapter = |backend, name: &str| Adapter {
            backend,
            name: name.into(),
            kind: AdapterKind::Other,
            vendor: 0,
            driver: String::new(),
            timestamps: false,
            pipeline_statistics: false,
        };
        let all = [
            adapter(Vulkan, "RTX 4090"),
            adapter(Vulkan, "RTX 4090"),
            adapter(Vulkan, "llvmpipe"),
            adapter(Gl, "llvmpipe"),
        ];
        let devices = choose(&all, &backends, wanted)?;
        Ok(devices
            .into_iter()
            .map(|device| (device.adapter.backend, device.adapter.name, device.nth))
            .collect())
    }

    #[test]
    fn each_backend_gets_its_best_adapter() {
        let both = [(Vulkan, "RTX 4090".to_owned(), 0), (Gl, "llvmpipe".to_owned(), 0)];
        assert_eq!(chosen(Backends::All, None).unwrap(), both);
        assert_eq!(chosen(Backends::Best, None).unwrap(), both[..1]);
    }

    #[test]
    fn an_adapter_is_named_by_position_or_by_part_of_its_name() {
        assert_eq!(
            chosen(Backends::Best, Some("1")).unwrap(),
            [(Vulkan, "RTX 4090".to_owned(), 1)]
        );
        assert_eq!(
            chosen(Backends::Best, Some("4090")).unwrap(),
            [(Vulkan, "RTX 4090".to_owned(), 0)]
        );
        assert_eq!(
            chosen(Backends::Best, Some("LLVM")).unwrap(),
            [(Vulkan, "llvmpipe".to_owned(), 0)]
        );
    }

    #[test]
    fn a_backend_that_is_missing_is_never_replaced_by_another() {
        let error = chosen(Backends::These(vec![Gl, Metal]), None).unwrap_err();
        assert_eq!(error.message, "this machine has no metal adapter");
    }
}
