//! From parsed layers to an [`Experiment`].

use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::overrides::{self, as_table_mut, find, locate};
use super::problem::Problem;
use super::{Assets, Experiment, Name, Settings, Variant, defaults, validate};

/// The top-level keys that are not [`Settings`].
pub const OUTLINE_KEYS: [&str; 3] = ["name", "baseline", "variants"];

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
const MOST_VARIANTS: usize = 1000;

/// `layers` are the file and then each `--set`.
pub fn experiment(
    layers: Vec<DeTable<'_>>,
    file_stem: &str,
    assets: &mut dyn Assets,
) -> Result<Experiment, Problem> {
    let mut top = DeTable::new();
    for (index, mut layer) in layers.into_iter().enumerate() {
        if index > 0 {
            set_in_variants(&mut top, &mut layer)?;
        }
        overrides::apply(&mut top, layer)?;
    }
    let [name, baseline, variants] = OUTLINE_KEYS.map(|key| top.remove(key));
    let name = match name {
        Some(name) => read(name)?,
        None => file_stem.parse().map_err(|cause| Problem::new(None, cause, "set `name`"))?,
    };

    let mut tables = vec![top.clone()];
    let mut names = Vec::new();
    for (name, layer) in variant_layers(variants)? {
        let mut table = top.clone();
        overrides::apply(&mut table, layer)?;
        tables.push(table);
        names.push(name);
    }
    let mut settings = settle(&tables, assets)?;
    if settings.iter().all(|settings| settings.groups().next().is_none()) {
        let help = "add one:\n[groups.trees]\nmodel = \"builtin:conifer\"";
        return Err(Problem::new(None, "the experiment has no group to draw", help));
    }
    validate::length(&settings[0].trials, names.len(), &tables[0])?;
    Ok(Experiment {
        name,
        baseline: baseline.map_or(Ok(names[0].clone()), |value| known_variant(value, &names))?,
        settings: settings.remove(0),
        variants: names
            .into_iter()
            .zip(settings)
            .map(|(name, settings)| Variant { name, settings })
            .collect(),
    })
}

fn read<T: DeserializeOwned>(value: Spanned<DeValue<'_>>) -> Result<T, Problem> {
    let span = value.span();
    T::deserialize(value.into_deserializer()).map_err(|error| {
        let problem = Problem::from(error);
        Problem { span: problem.span.or(Some(span)), ..problem }
    })
}

/// Reads each table, fills in its defaults and checks it.
fn settle(tables: &[DeTable<'_>], assets: &mut dyn Assets) -> Result<Vec<Settings>, Problem> {
    let read_table = |table: &DeTable<'_>| read(Spanned::new(0..0, DeValue::Table(table.clone())));
    let mut all: Vec<Settings> = tables.iter().map(read_table).collect::<Result<_, _>>()?;
    let mut fit = defaults::Fit::default();
    all.iter()
        .zip(tables)
        .try_for_each(|(settings, table)| fit.include(settings, table, assets))?;
    for (settings, table) in all.iter_mut().zip(tables) {
        fit.fill(settings);
        validate::settings(settings, table)?;
    }
    Ok(all)
}

fn variant_layers<'i>(
    list: Option<Spanned<DeValue<'i>>>,
) -> Result<Vec<(Name, DeTable<'i>)>, Problem> {
    let Some(list) = list else {
        return Ok(vec![("default".parse().expect("a valid name"), DeTable::new())]);
    };
    let misshapen = |span| {
        let message = format!("`variants` must be a list of 1 to {MOST_VARIANTS} named tables");
        Problem::new(
            Some(span),
            message,
            "start each like this:\n[[variants]]\nname = \"mesh-lod\"",
        )
    };
    let entries =
        list.get_ref().as_array().filter(|list| (1..=MOST_VARIANTS).contains(&list.len()));
    let mut layers: Vec<(Name, DeTable<'i>)> = Vec::new();
    for entry in entries.ok_or_else(|| misshapen(list.span()))? {
        let mut layer = entry.get_ref().as_table().cloned().unwrap_or_default();
        let value = layer.remove("name").ok_or_else(|| misshapen(entry.span()))?;
        let span = value.span();
        let name: Name = read(value)?;
        if layers
            .iter()
            .any(|(other, _)| other.as_str().to_lowercase() == name.as_str().to_lowercase())
        {
            let help = "give each its own name; case does not count, since they name files";
            return Err(Problem::new(Some(span), format!("two variants are named `{name}`"), help));
        }
        refuse_shared_keys(&layer)?;
        layers.push((name, layer));
    }
    Ok(layers)
}

fn refuse_shared_keys(layer: &DeTable<'_>) -> Result<(), Problem> {
    let is_set = |path: &&[&str]| find(layer, path).is_some();
    let Some(path) = SHARED_KEYS.into_iter().find(is_set) else { return Ok(()) };
    let message = format!("a variant cannot change `{}`", path.join("."));
    let help = "all variants share it: set it at the top of the file, above the first [[variants]]";
    Err(Problem::new(locate(layer, path), message, help))
}

fn known_variant(value: Spanned<DeValue<'_>>, names: &[Name]) -> Result<Name, Problem> {
    let span = value.span();
    let name: Name = read(value)?;
    if names.contains(&name) {
        return Ok(name);
    }
    let known: Vec<_> = names.iter().map(Name::as_str).collect();
    Err(Problem::unknown(Some(span), "variant", name.as_str(), &known))
}

/// Moves `variants.NAME.key = value` out of `layer` and into the variant of that name.
fn set_in_variants<'i>(top: &mut DeTable<'i>, layer: &mut DeTable<'i>) -> Result<(), Problem> {
    let Some(changes) = layer.get_mut("variants").and_then(as_table_mut).map(std::mem::take) else {
        return Ok(());
    };
    layer.remove("variants");
    let entries = match top.get_mut("variants").map(Spanned::get_mut) {
        Some(DeValue::Array(entries)) => entries.as_mut(),
        _ => &mut [],
    };
    let name_of = |entry: &Spanned<DeValue<'_>>| {
        let name = entry.get_ref().get("name").and_then(|name| name.get_ref().as_str());
        name.unwrap_or_default().to_owned()
    };
    let names: Vec<String> = entries.iter().map(name_of).collect();
    for (name, mut change) in changes {
        let index = names.iter().position(|known| known == name.get_ref());
        let Some(entry) = index.and_then(|index| as_table_mut(&mut entries[index])) else {
            let known: Vec<_> = names.iter().map(String::as_str).collect();
            return Err(Problem::unknown(Some(name.span()), "variant", name.get_ref(), &known));
        };
        let Some(keys) = as_table_mut(&mut change) else {
            let help = format!("name one of its keys, as in `variants.{name}.seed=1`");
            return Err(Problem::new(Some(name.span()), "a variant is a table", help));
        };
        overrides::merge(entry, std::mem::take(keys), "")?;
    }
    Ok(())
}
