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
mod resolved;
mod scene;
mod schema;
mod settings;
mod spec;
mod sweep;
#[cfg(test)]
mod tests;
mod validate;
mod values;
mod variants;

pub use animation::*;
pub use assets::{Assets, Builtin, Extent, ModelRef, NoAssets, PlacementFacts};
pub(crate) use defaults::tidy;
pub use detail::*;
pub use file::ExperimentFile;
pub(crate) use limits::{Budgets, Gate, Margins};
pub use name::{Name, toml_key};
pub use resolved::{Experiment, Variant};
pub use scene::*;
pub use schema::schema;
pub use settings::*;
pub use spec::*;
pub(crate) use sweep::Point;
pub use validate::{
    FARTHEST, LARGEST_COORDINATE, MOST_GROUND_COLORS, MOST_INSTANCES, MOST_VIEWS, RATIOS_RULE,
    are_ratios,
};
pub(crate) use values::{Auto, Culling, OneOrMore, Switch};
