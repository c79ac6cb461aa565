//! An experiment with nothing left to work out.

use toml::{Table, Value};

use super::{Name, Point, SceneSpec, Settings, overrides};

/// An experiment file with its overrides applied and its defaults filled in.
#[derive(Clone, Debug, PartialEq)]
pub struct Experiment {
    pub name: Name,
    /// The variant that ratios and image errors are against.
    pub baseline: Name,
    /// The top of the file, which every variant starts from.
    pub settings: Settings,
    pub scene: SceneSpec,
    pub variants: Vec<Variant>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    pub name: Name,
    /// What it is compared with, if that is not the baseline. Its own name: with nothing.
    pub against: Option<Name>,
    pub point: Option<Point>,
    pub settings: Settings,
    pub(super) scene: SceneSpec,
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
        let table = |settings| Table::try_from(settings).expect("settings are a table");
        let top = table(&self.settings);
        let variants = self.variants.iter().map(|variant| {
            let mut entry = Table::new();
            entry.insert("name".into(), variant.name.as_str().into());
            if let Some(name) = &variant.against {
                entry.insert("against".into(), name.as_str().into());
            }
            if let Some(point) = &variant.point {
                entry.insert("point".into(), Value::try_from(point).expect("a table"));
            }
            entry.extend(overrides::difference(&top, table(&variant.settings)));
            entry
        });
        let mut file = Table::new();
        file.insert("name".into(), self.name.as_str().into());
        file.insert("baseline".into(), self.baseline.as_str().into());
        file.extend(top.clone());
        file.insert("variants".into(), Vec::from_iter(variants).into());
        file.to_string()
    }
}

impl Variant {
    pub fn scene(&self) -> &SceneSpec {
        &self.scene
    }
}
