//! From parsed layers to an [`Experiment`].

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::overrides::{self, as_table_mut};
use super::problem::{Problem, read};
use super::settings::EXPERIMENT_KEYS;
use super::{Assets, Experiment, Settings, Variant, defaults, origin, validate, variants};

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
    let [name, baseline, variants] = EXPERIMENT_KEYS.map(|key| top.remove(key));
    let name = match name {
        Some(name) => read(name)?,
        None => file_stem.parse().map_err(|cause| Problem::new(None, cause, "set `name`"))?,
    };

    let (variants, baseline) = variants::expand(&top, variants, baseline)?;
    let tables: Vec<_> =
        [&top].into_iter().chain(variants.iter().map(|variant| &variant.table)).collect();
    let mut settings = settle(&tables, assets)?;
    let is_ours = settings[1..].iter().any(|settings| settings.engine.foreign().is_none());
    if is_ours && settings.iter().all(|settings| settings.groups().next().is_none()) {
        let help = "add one:\n[groups.trees]\nmodel = \"builtin:conifer\"";
        return Err(Problem::new(None, "the experiment has no group to draw", help));
    }
    validate::length(&settings[0].trials, variants.len(), &top)?;
    let top = settings.remove(0);
    let variants = variants.into_iter().zip(settings).map(
        |(variants::VariantTable { name, against, point, .. }, settings)| Variant {
            name,
            against,
            point,
            settings,
        },
    );
    Ok(Experiment { name, baseline, settings: top, variants: variants.collect() })
}

/// Reads each table, fills in its defaults and checks it.
fn settle(tables: &[&DeTable<'_>], assets: &mut dyn Assets) -> Result<Vec<Settings>, Problem> {
    let read_table = |table: &DeTable<'_>| read(Spanned::new(0..0, DeValue::Table(table.clone())));
    let mut all: Vec<Settings> =
        tables.iter().copied().map(read_table).collect::<Result<_, _>>()?;
    origin::fill(&mut all, tables, assets);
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
