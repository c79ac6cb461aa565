//! A variant that lists several values for its keys, as one variant for each combination.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Name;
use super::overrides::find;
use super::problem::{Problem, read};

pub const MOST_VARIANTS: usize = 1000;

/// The keys that change how a scene is drawn and not what is in it. `*` is any group.
const TECHNIQUES: [&[&str]; 14] = [
    &["groups", "*", "lod"],
    &["groups", "*", "impostor"],
    &["groups", "*", "ground_color"],
    &["groups", "*", "culling"],
    &["groups", "*", "animation", "lod"],
    &["groups", "*", "animation", "intervals"],
    &["groups", "*", "animation", "interpolate"],
    &["render", "msaa"],
    &["render", "alpha_to_coverage"],
    &["render", "shadow_size"],
    &["render", "shadow_distance"],
    &["terrain", "segments"],
    &["budgets"],
    &["params"],
];

/// Where in a sweep a variant is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Point {
    /// The variant that has the sweep.
    pub of: Name,
    /// By their dotted keys.
    pub values: toml::Table,
}

impl Point {
    /// Each key with its value as text.
    pub fn settings(&self) -> impl Iterator<Item = (&str, String)> {
        self.values.iter().map(|(key, value)| {
            (key.as_str(), value.as_str().map_or_else(|| value.to_string(), Into::into))
        })
    }

    pub fn label(&self) -> String {
        Vec::from_iter(self.settings().map(|(key, value)| format!("{key}={value}"))).join(" ")
    }
}

/// One key at one value.
#[derive(Clone)]
pub struct Assignment<'i> {
    path: Vec<String>,
    value: Spanned<DeValue<'i>>,
}

impl<'i> Assignment<'i> {
    pub fn layer(&self) -> DeTable<'i> {
        let span = self.value.span();
        let table = |key: &String, value| {
            DeTable::from_iter([(Spanned::new(span.clone(), Cow::Owned(key.clone())), value)])
        };
        let (last, above) = self.path.split_last().expect("a key has a part");
        above.iter().rfold(table(last, self.value.clone()), |inner, key| {
            table(key, Spanned::new(span.clone(), DeValue::Table(inner)))
        })
    }

    /// The engine that it names, if its key is `engine`.
    pub fn engine(&self) -> Option<&str> {
        self.value.get_ref().as_str().filter(|_| self.path == ["engine"])
    }

    /// Those of its single keys that change the scene.
    pub fn scene_parts(&self) -> Vec<Self> {
        let mut leaves = Vec::new();
        flatten(&self.value, self.path.clone(), &mut leaves);
        leaves.retain(Self::changes_scene);
        leaves
    }

    fn changes_scene(&self) -> bool {
        let starts = |start: &[&str]| {
            start.len() <= self.path.len()
                && start.iter().zip(&self.path).all(|(a, b)| *a == "*" || a == b)
        };
        !TECHNIQUES.into_iter().any(starts)
    }
}

/// What the baseline needs of a point to stay a picture of the same thing: the keys of `swept` that
/// change the scene, and those that the variant's `layer` sets beside them. A group that is in the
/// `top` of the file keeps its model, since that may be what is compared.
pub fn scene_change<'i>(
    top: &DeTable<'i>,
    layer: &DeTable<'i>,
    swept: &[Assignment<'i>],
) -> Vec<Assignment<'i>> {
    let swept: Vec<Assignment<'i>> =
        swept.iter().flat_map(|assignment| assignment.scene_parts()).collect();
    let fixed = layer.iter().flat_map(|(key, value)| {
        Assignment { path: vec![key.get_ref().to_string()], value: value.clone() }.scene_parts()
    });
    let is_model =
        |assignment: &Assignment<'_>| matches!(&assignment.path[..], [_, _, key] if key == "model");
    let is_beside = |fixed: &Assignment<'_>| {
        let is_kept = is_model(fixed)
            && (fixed.path[1] == "*" || find(top, &["groups", &fixed.path[1]]).is_some());
        let shares_table = |own: &Assignment<'_>| {
            own.path.len() > 1 && fixed.path.starts_with(&own.path[..own.path.len() - 1])
        };
        !is_kept && swept.iter().any(shares_table) && swept.iter().all(|own| own.path != fixed.path)
    };
    let mut change: Vec<Assignment<'i>> = fixed.filter(is_beside).collect();
    // A new group starts with its model.
    change.sort_by_key(|assignment| !is_model(assignment));
    [change, swept].concat()
}

fn flatten<'i>(value: &Spanned<DeValue<'i>>, path: Vec<String>, leaves: &mut Vec<Assignment<'i>>) {
    let Some(table) = value.get_ref().as_table().filter(|table| !table.is_empty()) else {
        return leaves.push(Assignment { path, value: value.clone() });
    };
    for (key, value) in table {
        let mut path = path.clone();
        if path.is_empty() {
            // At the top, a key in quotes is a whole path.
            let parts = key.get_ref().split('.');
            path.extend(parts.map(|part| part.trim_matches(['"', '\'', ' ']).to_owned()));
        } else {
            path.push(key.get_ref().to_string());
        }
        flatten(value, path, leaves);
    }
}

/// Every combination of a sweep's values, with its last key changing fastest.
pub fn combinations<'i>(
    sweep: Option<Spanned<DeValue<'i>>>,
) -> Result<Vec<Vec<Assignment<'i>>>, Problem> {
    let (mut keys, mut all) = (Vec::new(), vec![Vec::new()]);
    sweep.iter().for_each(|sweep| flatten(sweep, Vec::new(), &mut keys));
    for Assignment { path, value } in keys {
        let Some(values) =
            value.get_ref().as_array().filter(|values| !values.is_empty() && !path.is_empty())
        else {
            let help = "write, for example: sweep = { \"groups.trees.impostor.cell\" = [64, 128] }";
            let message = "a sweep gives each of its keys a list of values";
            return Err(Problem::new(Some(value.span()), message, help));
        };
        if all.len() * values.len() > MOST_VARIANTS {
            let message = format!("this sweep has over the limit of {MOST_VARIANTS} combinations");
            return Err(Problem::new(Some(value.span()), message, "list fewer values"));
        }
        let extended = |before: &Vec<Assignment<'i>>| {
            Vec::from_iter(values.iter().map(|value| {
                [&before[..], &[Assignment { path: path.clone(), value: value.clone() }]].concat()
            }))
        };
        all = all.iter().flat_map(extended).collect();
    }
    Ok(all)
}

pub fn point(of: &Name, assignments: &[Assignment<'_>]) -> Result<Option<Point>, Problem> {
    let mut values = toml::Table::new();
    for Assignment { path, value } in assignments {
        values.insert(path.join("."), read(value.clone())?);
    }
    Ok((!values.is_empty()).then(|| Point { of: of.clone(), values }))
}

/// The variant's name with the point's values, or with a number if that is too long or is taken.
pub fn name(point: &Point, is_free: impl Fn(&Name) -> bool) -> Name {
    let values = point.settings().map(|(key, value)| {
        format!(" {}={}", key.rsplit('.').next().unwrap_or(key), value.replace(' ', ""))
    });
    let stem: String = point.of.as_str().chars().take(56).collect();
    let numbered = (1..).map(|number| format!("{stem} #{number}"));
    let names = [format!("{}{}", point.of, String::from_iter(values))].into_iter().chain(numbered);
    names.flat_map(|name| name.parse()).find(is_free).expect("numbers do not run out")
}
