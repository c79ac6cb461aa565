//! What a run found about other engines.

use std::collections::BTreeMap;

use crate::analysis::Tables;
use crate::analysis::ranking::{Order, orders};
use crate::experiment::Backend;
use crate::record::{Arm, Run, Side};

const SAME: &str =
    "The variants rank the same in each engine, as far as their intervals tell them apart.";
const UNKNOWN: &str = "This run cannot say whether the variants rank the same in each engine.";

pub fn sentences(run: &Run, tables: &Tables, backend: Backend) -> Vec<String> {
    let orders = orders(run, tables, backend);
    let mut sentences = if orders.len() > 1 { ranking(&orders) } else { Vec::new() };
    let mut remarks = BTreeMap::<_, Vec<&str>>::new();
    for support in run.info.support.iter().filter(|support| support.backend == backend) {
        let arm = Arm { backend, side: Side::Main, variant: support.variant.clone() };
        let remark = match &support.unsupported {
            Some(why) => format!("Unsupported here ({why})"),
            None if run.shares_driver(&arm) => continue,
            None => format!("Drawn by {}, and not ranked with other drivers", support.adapter),
        };
        remarks.entry(remark).or_default().push(support.variant.as_str());
    }
    sentences
        .extend(remarks.iter().map(|(remark, names)| format!("{remark}: {}.", names.join(", "))));
    sentences
}

fn ranking(orders: &[Order<'_>]) -> Vec<String> {
    let proven = Vec::from_iter(orders.iter().map(Order::proven));
    let claims = orders
        .iter()
        .zip(&proven)
        .flat_map(|(order, pairs)| pairs.iter().map(|pair| (order.engine, *pair)));
    let reversal = claims.clone().find_map(|(here, (faster, slower))| {
        let (there, _) = claims.clone().find(|(_, pair)| *pair == (slower, faster))?;
        Some(format!("{faster} beats {slower} in {here}, and loses to it in {there}"))
    });
    let is_shared = proven[0].iter().any(|pair| proven.iter().all(|own| own.contains(pair)));
    let verdict = match reversal {
        Some(case) => format!("The variants do not rank the same in each engine: {case}."),
        None if is_shared => SAME.into(),
        None => UNKNOWN.into(),
    };
    let lists = orders.iter().zip(&proven).map(|(Order { engine, variants }, proven)| {
        let ties = variants.chunk_by(|a, b| !proven.contains(&(a.name, b.name)));
        let places =
            ties.map(|tie| Vec::from_iter(tie.iter().map(|it| it.name.as_str())).join(" or "));
        format!("In {engine}, from the fastest: {}.", Vec::from_iter(places).join(", then "))
    });
    [verdict].into_iter().chain(lists).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::ranking::Ranked;
    use crate::experiment::Name;

    #[test]
    fn only_intervals_that_are_apart_give_an_order_or_a_reversal() {
        let [ours, theirs, mesh, cards] =
            ["ours", "theirs", "mesh", "cards"].map(|name| name.parse::<Name>().unwrap());
        let order = |engine, [first, second]: [_; 2], low| Order {
            engine,
            variants: [(first, [0.2, 0.3]), (second, [low, 0.5])]
                .map(|(name, interval)| Ranked { name, reference: &mesh, interval })
                .into(),
        };
        let beside =
            |names, low| ranking(&[order(&ours, [&mesh, &cards], 0.4), order(&theirs, names, low)]);
        assert_eq!(beside([&mesh, &cards], 0.4)[0], SAME);
        assert!(
            beside([&cards, &mesh], 0.4)[0]
                .ends_with("mesh beats cards in ours, and loses to it in theirs.")
        );
        assert_eq!(
            beside([&cards, &mesh], 0.25),
            [
                UNKNOWN,
                "In ours, from the fastest: mesh, then cards.",
                "In theirs, from the fastest: cards or mesh."
            ]
        );
    }
}
