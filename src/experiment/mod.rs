//! TOML in, a validated [`Experiment`] out.

mod animation;
mod assets;
mod defaults;
mod detail;
mod file;
mod limits;
mod name;
mod origin;
mod overrides;
mod problem;
mod resolve;
mod scene;
mod schema;
mod settings;
mod sweep;
#[cfg(test)]
mod tests;
mod validate;
mod values;
mod variants;

pub use animation::*;
pub use assets::{Assets, Builtin, Extent, ModelRef, ModelSource, NoAssets, PlacementFacts};
pub use defaults::tidy;
pub use detail::*;
pub use file::ExperimentFile;
pub use limits::{Budgets, Gate, Margins};
pub use name::Name;
pub use scene::*;
pub use schema::schema;
pub use settings::*;
pub use sweep::Point;
pub use validate::{
    FARTHEST, LARGEST_COORDINATE, MOST_GROUND_COLORS, MOST_INSTANCES, MOST_LEVELS, MOST_VIEWS,
    RATIOS_RULE, are_ratios,
};
pub use values::{Auto, Culling, OneOrMore, Switch};

/// Frame *n* is the scene at *n* / 60 seconds.
pub const FRAME_RATE: f64 = 60.0;

/// An experiment file with its overrides applied and its defaults filled in.
#[derive(Clone, Debug, PartialEq)]
pub struct Experiment {
    pub name: Name,
    /// The variant that ratios and image errors are against.
    pub baseline: Name,
    /// The top of the file, which every variant starts from.
    pub settings: Settings,
    pub variants: Vec<Variant>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    pub name: Name,
    /// What it is compared with, if that is not the baseline. Its own name: with nothing.
    pub against: Option<Name>,
    pub point: Option<Point>,
    pub settings: Settings,
}

impl Experiment {
    /// The variant that a variant's ratios and image errors are against.
    pub fn reference(&self, name: &Name) -> &Name {
        self.variant(name).and_then(|variant| variant.against.as_ref()).unwrap_or(&self.baseline)
    }

    pub fn variant(&self, name: &Name) -> Option<&Variant> {
        self.variants.iter().find(|variant| variant.name == *name)
    }

    pub fn engine_of(&self, name: &Name) -> Option<Name> {
        Some(self.variant(name)?.settings.engine.0.clone())
    }

    /// The values of a variant that is a point of a sweep.
    pub fn sweep_of(&self, name: &Name) -> Option<String> {
        Some(self.variant(name)?.point.as_ref()?.label())
    }

    /// An experiment file that spells out every default, and resolves to this same experiment.
    pub fn to_toml(&self) -> String {
        let table = |settings| toml::Table::try_from(settings).expect("settings are a table");
        let top = table(&self.settings);
        let variants = self.variants.iter().map(|variant| {
            let mut entry = toml::Table::from_iter([("name".into(), variant.name.as_str().into())]);
            entry.extend(
                variant.against.iter().map(|name| ("against".into(), name.as_str().into())),
            );
            entry.extend(
                variant
                    .point
                    .iter()
                    .map(|point| ("point".into(), toml::Value::try_from(point).expect("a table"))),
            );
            entry.extend(overrides::difference(&top, table(&variant.settings)));
            toml::Value::Table(entry)
        });
        let mut file = toml::Table::new();
        file.insert("name".into(), self.name.as_str().into());
        file.insert("baseline".into(), self.baseline.as_str().into());
        file.extend(top.clone());
        file.insert("variants".into(), variants.collect::<Vec<_>>().into());
        file.to_string()
    }
}
