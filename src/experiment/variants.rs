//! The list of variants, with its sweeps spread out, and what each is compared with.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::overrides::{self, find, locate};
use super::problem::{Problem, read};
use super::sweep::{self, Assignment, MOST_VARIANTS, Point};
use super::{EngineName, Name};

/// What all variants of a run must have in common.
const SHARED_KEYS: [&[&str]; 7] = [
    &["baseline"],
    &["variants"],
    &["trials"],
    &["quality"],
    &["gate"],
    &["render", "backends"],
    &["render", "refresh_hz"],
];

/// A variant before its settings are read.
pub struct VariantTable<'i> {
    pub name: Name,
    pub against: Option<Name>,
    pub point: Option<Point>,
    pub table: DeTable<'i>,
}

/// One `[[variants]]` of the file.
struct Entry<'i> {
    name: Name,
    against: Option<Spanned<DeValue<'i>>>,
    point: Option<Point>,
    layer: DeTable<'i>,
    combinations: Vec<Vec<Assignment<'i>>>,
}

struct Expansion<'a, 'i> {
    top: &'a DeTable<'i>,
    entries: &'a [Entry<'i>],
    /// Each with its entry, and its assignments as text, by which it is found again.
    made: Vec<((usize, Vec<String>), VariantTable<'i>)>,
}

/// Returns the baseline's name too. A point that changes the scene is compared with the baseline
/// under the same change, which is added if the file does not have it.
pub fn expand<'i>(
    top: &DeTable<'i>,
    list: Option<Spanned<DeValue<'i>>>,
    baseline: Option<Spanned<DeValue<'i>>>,
) -> Result<(Vec<VariantTable<'i>>, Name), Problem> {
    let mut entries = entries(list)?;
    let baseline = baseline.map_or(Ok(0), |name| position(name, &entries))?;
    let replacement = baseline_replacement(top, &entries, baseline);
    if !replacement.is_empty() {
        entries[baseline].combinations = vec![replacement.clone()];
    }
    let mut expansion = Expansion { top, entries: &entries, made: Vec::new() };
    let mut references = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let against =
            entry.against.clone().map_or(Ok(baseline), |name| position(name, &entries))?;
        for assignments in &entry.combinations {
            let first = &entries[against].combinations[0];
            let is_technique = |assignment: &&Assignment<'i>| assignment.scene_parts().is_empty();
            let mut alike: Vec<_> = first.iter().filter(is_technique).cloned().collect();
            alike.extend(match against == index {
                true => assignments
                    .iter()
                    .filter(|assignment| !is_technique(assignment))
                    .cloned()
                    .collect(),
                false => sweep::scene_change(top, &entry.layer, assignments),
            });
            if against == baseline && alike.is_empty() {
                alike.clone_from(&replacement);
            }
            references.push((expansion.add(index, assignments)?, against, alike));
        }
    }
    let first = expansion.add(baseline, &entries[baseline].combinations[0])?;
    for (own, against, assignments) in references {
        let reference = expansion.add(against, &assignments)?;
        expansion.made[own].1.against =
            (reference != first).then(|| expansion.made[reference].1.name.clone());
    }
    let baseline = expansion.made[first].1.name.clone();
    Ok((expansion.made.into_iter().map(|(_, variant)| variant).collect(), baseline))
}

/// A baseline with no sweep gains a point for each engine that another variant sweeps. This is the
/// point that takes its place, if it would otherwise be measured twice, or for no comparison.
fn baseline_replacement<'i>(
    top: &DeTable<'i>,
    entries: &[Entry<'i>],
    baseline: usize,
) -> Vec<Assignment<'i>> {
    let Entry { name, layer, combinations, .. } = &entries[baseline];
    if !combinations[0].is_empty() {
        return Vec::new();
    }
    let is_compared = |entry: &&Entry<'i>| {
        let against = entry.against.as_ref().and_then(|name| name.get_ref().as_str());
        entry.name != *name && against.is_none_or(|against| against == name.as_str())
    };
    let points = entries.iter().filter(is_compared).flat_map(|entry| &entry.combinations);
    let engines: Vec<Option<&Assignment<'i>>> =
        points.map(|point| point.iter().find(|assignment| assignment.engine().is_some())).collect();
    let ours = EngineName::default().0;
    let written = layer.get("engine").or(top.get("engine"));
    let own = written.map_or(Some(ours.as_str()), |engine| engine.get_ref().as_str());
    let same = engines.iter().flatten().find(|assignment| assignment.engine() == own);
    let first = engines.iter().flatten().next().filter(|_| engines.iter().all(Option::is_some));
    Vec::from_iter(same.or(first).copied().cloned())
}

impl<'i> Expansion<'_, 'i> {
    /// Returns its index, whether it is new or not. A new one is compared with nothing.
    fn add(&mut self, index: usize, assignments: &[Assignment<'i>]) -> Result<usize, Problem> {
        let entry = &self.entries[index];
        let point = sweep::point(&entry.name, assignments)?;
        let mut values: Vec<String> = point
            .iter()
            .flat_map(|point| &point.values)
            .map(|(key, value)| format!("{key}={value}"))
            .collect();
        values.sort_unstable();
        let key = (index, values);
        if let Some(known) = self.made.iter().position(|(known, _)| *known == key) {
            return Ok(known);
        }
        if self.made.len() == MOST_VARIANTS {
            let message =
                format!("with their sweeps, there are over the limit of {MOST_VARIANTS} variants");
            return Err(Problem::new(None, message, "list fewer values"));
        }
        let mut table = self.top.clone();
        for layer in
            [entry.layer.clone()].into_iter().chain(assignments.iter().map(Assignment::layer))
        {
            refuse_shared_keys(&layer)?;
            overrides::apply(&mut table, layer)?;
        }
        let is_free = |name: &Name| {
            !self.entries.iter().any(|entry| are_alike(name, &entry.name))
                && !self.made.iter().any(|(_, variant)| are_alike(name, &variant.name))
        };
        let name = point.as_ref().map_or(entry.name.clone(), |point| sweep::name(point, is_free));
        let point = point.or(entry.point.clone());
        self.made.push((key, VariantTable { against: Some(name.clone()), point, name, table }));
        Ok(self.made.len() - 1)
    }
}

/// Names also name files, where case may not count.
fn are_alike(a: &Name, b: &Name) -> bool {
    a.as_str().to_lowercase() == b.as_str().to_lowercase()
}

fn entries<'i>(list: Option<Spanned<DeValue<'i>>>) -> Result<Vec<Entry<'i>>, Problem> {
    let Some(list) = list else {
        let name = "default".parse().expect("a valid name");
        let (layer, combinations) = (DeTable::new(), vec![Vec::new()]);
        return Ok(vec![Entry { name, against: None, point: None, layer, combinations }]);
    };
    let misshapen = |span| {
        let message = format!("`variants` must be a list of 1 to {MOST_VARIANTS} named tables");
        let help = "start each like this:\n[[variants]]\nname = \"mesh-lod\"";
        Problem::new(Some(span), message, help)
    };
    let tables = list.get_ref().as_array().filter(|list| (1..=MOST_VARIANTS).contains(&list.len()));
    let mut entries: Vec<Entry<'i>> = Vec::new();
    for table in tables.ok_or_else(|| misshapen(list.span()))? {
        let mut layer = table.get_ref().as_table().cloned().unwrap_or_default();
        let [name, against, point, sweep] =
            ["name", "against", "point", "sweep"].map(|key| layer.remove(key));
        let value = name.ok_or_else(|| misshapen(table.span()))?;
        let span = value.span();
        let name: Name = read(value)?;
        if entries.iter().any(|other| are_alike(&other.name, &name)) {
            let help = "give each its own name; case does not count, since they name files";
            return Err(Problem::new(Some(span), format!("two variants are named `{name}`"), help));
        }
        let point = point.map(read).transpose()?;
        let combinations = sweep::combinations(sweep)?;
        entries.push(Entry { name, against, point, layer, combinations });
    }
    Ok(entries)
}

fn refuse_shared_keys(layer: &DeTable<'_>) -> Result<(), Problem> {
    let is_set = |path: &&[&str]| find(layer, path).is_some();
    let Some(path) = SHARED_KEYS.into_iter().find(is_set) else { return Ok(()) };
    let message = format!("a variant cannot change `{}`", path.join("."));
    let help = "all variants share it: set it at the top of the file, above the first [[variants]]";
    Err(Problem::new(locate(layer, path), message, help))
}

fn position(value: Spanned<DeValue<'_>>, entries: &[Entry<'_>]) -> Result<usize, Problem> {
    let span = value.span();
    let name: Name = read(value)?;
    entries.iter().position(|entry| entry.name == name).ok_or_else(|| {
        let known: Vec<_> = entries.iter().map(|entry| entry.name.as_str()).collect();
        Problem::unknown(Some(span), "variant", name.as_str(), &known)
    })
}
