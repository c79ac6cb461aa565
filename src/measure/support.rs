//! Which variants can be drawn, found out before anything is measured.

use super::contender::Contender;
use super::protocol::Device;
use crate::error::{Error, Fault, Result};
use crate::experiment::Experiment;
use crate::record::EngineSupport;

/// What the sources of the first contender say of each device. A variant that only one side can
/// draw, or that the sides draw on different adapters, cannot be gated.
pub fn agreed(
    experiment: &Experiment,
    contenders: &[Contender],
    devices: &[Device],
) -> Result<Vec<EngineSupport>> {
    let support = of(experiment, &contenders[0], devices)?;
    for other in &contenders[1..] {
        for theirs in of(experiment, other, devices)? {
            let ours = support.iter().find(|ours| ours.is_of(theirs.backend, &theirs.variant));
            let Some(ours) = ours else { continue };
            let (side, why) = match (ours.unsupported.clone(), theirs.unsupported) {
                (Some(why), None) => (contenders[0].side, why),
                (None, Some(why)) => (other.side, why),
                (None, None) if !ours.adapter.is_same_as(&theirs.adapter) => (
                    other.side,
                    format!("it draws on {}, and not on {}", theirs.adapter, ours.adapter),
                ),
                _ => continue,
            };
            let message =
                format!("no verdict, since the {side} cannot draw {}: {why}", ours.variant);
            return Err(Error::new(Fault::NoVerdict, message));
        }
    }
    Ok(support)
}

fn of(
    experiment: &Experiment,
    contender: &Contender,
    devices: &[Device],
) -> Result<Vec<EngineSupport>> {
    let names = Vec::from_iter(experiment.variants.iter().map(|variant| variant.name.clone()));
    let mut support = Vec::new();
    for device in devices {
        for (source, _) in contender.assign(&names) {
            support.extend(source.support(device)?);
        }
    }
    Ok(support)
}

/// Refuses the variants too that would be left with nothing to be compared with.
pub fn spread_refusals(experiment: &Experiment, support: &mut Vec<EngineSupport>) {
    let mut refused = Vec::from_iter(support.iter().filter(|of| of.unsupported.is_some()).cloned());
    while let Some(reference) = refused.pop() {
        let names = experiment.variants.iter().map(|variant| &variant.name);
        for name in names.filter(|name| *experiment.reference(name) == reference.variant) {
            let is_own = |of: &EngineSupport| of.is_of(reference.backend, name);
            if support.iter().any(|of| is_own(of) && of.unsupported.is_some()) {
                continue;
            }
            let unsupported = Some(format!("so is the baseline, {}", reference.variant));
            let refusal = EngineSupport { variant: name.clone(), unsupported, ..reference.clone() };
            support.retain(|of| !is_own(of));
            support.push(refusal.clone());
            refused.push(refusal);
        }
    }
}
