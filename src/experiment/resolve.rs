//! From parsed layers to an [`Experiment`].

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::defaults::Fit;
use super::overrides::{self, as_table_mut};
use super::problem::{Problem, read};
use super::settings::EXPERIMENT_KEYS;
use super::variants::{self, VariantTable};
use super::{Assets, Experiment, SceneSpec, Settings, Variant, origin, validate};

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
    let mut all = complete(&tables, assets)?;
    let (settings, scene) = all.remove(0);
    let is_ours = all.iter().any(|(settings, _)| settings.engine.foreign().is_none());
    if is_ours && scene.groups.is_empty() && all.iter().all(|(_, scene)| scene.groups.is_empty()) {
        let help = "add one:\n[groups.trees]\nmodel = \"builtin:conifer\"";
        return Err(Problem::new(None, "the experiment has no group to draw", help));
    }
    validate::length(&settings.trials, variants.len(), &top)?;
    let variants = variants.into_iter().zip(all).map(|(variant, (settings, scene))| {
        let VariantTable { name, against, point, .. } = variant;
        Variant { name, against, point, settings, scene }
    });
    Ok(Experiment { name, baseline, settings, scene, variants: variants.collect() })
}

/// Reads each table, fills in its defaults and checks it.
fn complete(
    tables: &[&DeTable<'_>],
    assets: &mut dyn Assets,
) -> Result<Vec<(Settings, SceneSpec)>, Problem> {
    let read_table = |table: &DeTable<'_>| read(Spanned::new(0..0, DeValue::Table(table.clone())));
    let mut all: Vec<Settings> =
        tables.iter().copied().map(read_table).collect::<Result<_, _>>()?;
    let origins = origin::fill(&mut all, tables, assets);
    let mut fit = Fit::default();
    for ((settings, table), origin) in all.iter().zip(tables).zip(&origins) {
        fit.include(settings, *origin, table, assets)?;
    }
    let completed =
        all.into_iter().zip(tables).zip(origins).map(|((mut settings, table), origin)| {
            let scene = fit.fill(&mut settings, origin, table)?;
            validate::settings(&settings, table)?;
            Ok((settings, scene))
        });
    completed.collect()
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
