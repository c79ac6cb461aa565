//! The one mechanism behind `--set` and variants: tables laid over tables.
//!
//! Values keep their spans, so an error in the result points at the layer that caused it.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::problem::Problem;

/// Sets of keys, in one kind of table, that stand for each other.
const ALTERNATIVES: [(&str, &[&[&str]]); 4] = [
    ("camera", &[&["eye"], &["orbit"], &["keys"]]),
    ("terrain", &[&["slope", "waves"], &["heightmap"], &["mesh"]]),
    ("group", &[&["count"], &["placements"]]),
    ("lod", &[&["distances"], &["heights"], &["pixel_error"]]),
];

pub fn as_table_mut<'a, 'i>(value: &'a mut Spanned<DeValue<'i>>) -> Option<&'a mut DeTable<'i>> {
    match value.get_mut() {
        DeValue::Table(table) => Some(table),
        _ => None,
    }
}

pub fn find<'a, 'i>(table: &'a DeTable<'i>, path: &[&str]) -> Option<&'a Spanned<DeValue<'i>>> {
    let (first, rest) = path.split_first()?;
    rest.iter().try_fold(table.get(*first)?, |value, key| value.get_ref().get(*key))
}

/// The span of the value at `path`, or of the nearest table around it that was written.
pub fn locate(table: &DeTable<'_>, path: &[&str]) -> Option<Range<usize>> {
    (1..=path.len()).rev().find_map(|length| find(table, &path[..length])).map(Spanned::span)
}

/// Lays `layer` over `base`.
pub fn apply<'i>(base: &mut DeTable<'i>, mut layer: DeTable<'i>) -> Result<(), Problem> {
    if let Some(groups) = layer.get_mut("groups").and_then(as_table_mut) {
        let no_groups = DeTable::new();
        let known = base.get("groups").and_then(|value| value.get_ref().as_table());
        refuse_unknown_groups(groups, known.unwrap_or(&no_groups))?;
        expand_wildcard(groups, known.unwrap_or(&no_groups))?;
    }
    merge(base, layer, "")
}

/// Without this, a misspelt group would become a new one.
fn refuse_unknown_groups(groups: &DeTable<'_>, known: &DeTable<'_>) -> Result<(), Problem> {
    let has_model = |group: &Spanned<DeValue<'_>>| group.get_ref().get("model").is_some();
    if known.is_empty() {
        return Ok(());
    }
    for (name, group) in groups {
        if name.get_ref() != "*" && !known.contains_key(name) && !has_model(group) {
            let names: Vec<_> = known.keys().map(|name| name.get_ref().as_ref()).collect();
            return Err(Problem::unknown(Some(name.span()), "group", name.get_ref(), &names));
        }
    }
    Ok(())
}

/// Gives `groups."*"` to every group, under what the same layer says of that group by name.
fn expand_wildcard<'i>(groups: &mut DeTable<'i>, known: &DeTable<'i>) -> Result<(), Problem> {
    let Some(wildcard) = groups.remove("*") else { return Ok(()) };
    let live = known.iter().filter(|(_, group)| group.get_ref().is_table());
    let mut expanded: DeTable<'i> =
        live.chain(groups.iter()).map(|(name, _)| (name.clone(), wildcard.clone())).collect();
    merge(&mut expanded, std::mem::take(groups), "groups")?;
    *groups = expanded;
    Ok(())
}

pub fn merge<'i>(base: &mut DeTable<'i>, layer: DeTable<'i>, name: &str) -> Result<(), Problem> {
    drop_alternatives(base, &layer, name)?;
    for (key, value) in layer {
        let span = value.span();
        let value = match value.into_inner() {
            DeValue::Table(inner) => {
                let existing = base.get_mut(&key).and_then(as_table_mut);
                let mut merged = existing.map(std::mem::take).unwrap_or_default();
                merge(&mut merged, inner, kind_of_inner(name, key.get_ref()))?;
                DeValue::Table(merged)
            }
            value => value,
        };
        base.insert(key, Spanned::new(span, value));
    }
    Ok(())
}

/// Another engine's `params` are its own, whatever its tables are called.
fn kind_of_inner<'a>(outer: &'a str, key: &'a str) -> &'a str {
    match outer {
        "groups" => "group",
        "params" => outer,
        _ => key,
    }
}

fn drop_alternatives(
    base: &mut DeTable<'_>,
    layer: &DeTable<'_>,
    name: &str,
) -> Result<(), Problem> {
    let Some((_, choices)) = ALTERNATIVES.iter().find(|(table, _)| *table == name) else {
        return Ok(());
    };
    let mut chosen = layer
        .iter()
        .filter(|(_, value)| value.get_ref().as_bool() != Some(false))
        .filter_map(|(key, _)| {
            Some((key, choices.iter().position(|keys| keys.contains(&key.get_ref().as_ref()))?))
        });
    let Some((first, choice)) = chosen.next() else { return Ok(()) };
    if let Some((second, _)) = chosen.find(|(_, other)| *other != choice) {
        let message = format!("`{first}` and `{second}` cannot both be set");
        return Err(Problem::new(Some(second.span()), message, "remove one of them"));
    }
    for key in choices.iter().filter(|keys| **keys != choices[choice]).copied().flatten() {
        base.remove(*key);
    }
    Ok(())
}

/// The layer that turns `base` into `target`.
pub fn difference(base: &toml::Table, target: toml::Table) -> toml::Table {
    let changed = target.into_iter().filter_map(|(key, value)| match (base.get(&key), value) {
        (Some(before), value) if *before == value => None,
        (Some(toml::Value::Table(before)), toml::Value::Table(inner)) => {
            Some((key, difference(before, inner).into()))
        }
        (_, value) => Some((key, value)),
    });
    changed.collect()
}
