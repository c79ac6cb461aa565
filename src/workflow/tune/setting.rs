//! The settings that are searched, and small changes to them.

use toml::{Table, Value};

use crate::experiment::{Name, tidy};

/// The first is the model's own levels.
const RATIOS: [&[f64]; 7] = [
    &[],
    &[0.5, 0.2],
    &[0.35, 0.12],
    &[0.25, 0.08],
    &[0.15, 0.05],
    &[0.5, 0.2, 0.07],
    &[0.3, 0.1, 0.03],
];
const AZIMUTH: &str = "azimuth";
const HEMI: &str = "hemi-octahedral";
/// Layouts with their views, from the cheapest kind of card.
const VIEWS: [(&str, u32); 6] =
    [(AZIMUTH, 8), (AZIMUTH, 16), (HEMI, 6), (HEMI, 8), (HEMI, 12), (HEMI, 16)];
const CELLS: [u32; 6] = [16, 24, 32, 48, 64, 128];
const FADE_SECONDS: f64 = 0.4;
/// A switch point is a rank among the instances in view, in this many steps from the largest.
const RANKS: usize = 20;

/// What the search needs to know of a group.
pub struct GroupFacts {
    pub name: Name,
    pub own_levels: usize,
    pub is_crowd: bool,
    /// The shares of the picture's height that its instances in view take, largest first.
    pub heights: Vec<f32>,
    /// The pixels that the longer side of an instance spans when it is as tall as the picture.
    pub full_pixels: f64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    ratios: usize,
    /// The rank at which each coarser level starts, in order. With cards, the last is theirs.
    switches: Vec<usize>,
    cards: Option<Cards>,
    fades: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Cards {
    views: (&'static str, u32),
    cell: u32,
    blend: bool,
    depth: bool,
    filter: bool,
}

/// One setting for each group.
pub type Candidate = Vec<Setting>;

#[derive(Clone, Copy)]
enum Mutation {
    MoveSwitch,
    MoveAll,
    AddSwitch,
    DropSwitch,
    Ratios,
    Views,
    Cell,
    Depth,
    Filtering,
    Fades,
}

impl GroupFacts {
    fn mesh_switches(&self, ratios: usize) -> usize {
        match RATIOS[ratios] {
            _ if self.is_crowd => 3,
            [] => self.own_levels - 1,
            ratios => ratios.len(),
        }
    }

    /// The model's own levels if it has any, and else the mildest ratios.
    fn first_ratios(&self) -> usize {
        if self.own_levels > 1 { 0 } else { 1 }
    }

    /// Varied settings to start from. The list is as long for every group.
    pub fn seeds(&self, fades: bool) -> Vec<Setting> {
        let first = self.first_ratios();
        let meshes = |(ratios, start): (usize, usize)| {
            let count = self.mesh_switches(ratios);
            let switches = (0..count).map(|level| start + (RANKS - start) * level / count);
            Setting { ratios, switches: switches.collect(), cards: None, fades }
        };
        let cards = |views, cell, depth, start| {
            let cards = Some(Cards { views, cell, blend: false, depth, filter: depth });
            Setting { ratios: first, switches: vec![start], cards, fades }
        };
        let mut with_cards = [
            cards((AZIMUTH, 8), 64, false, 10),
            cards((HEMI, 8), 32, false, 10),
            cards((HEMI, 8), 64, true, 2),
            cards((HEMI, 12), 48, true, 0),
            cards((HEMI, 16), 64, false, 0),
            cards((HEMI, 16), 64, false, 2),
            cards((HEMI, 16), 64, false, 8),
        ];
        if self.is_crowd {
            with_cards = std::array::from_fn(|ratios| meshes((ratios, 4)));
        }
        let plain = [(first, 0), (first, 2), (first, 8), (1, 0), (2, 2), (3, 0), (3, 6), (5, 0)];
        plain.map(meshes).into_iter().chain(with_cards).map(|seed| self.normalized(seed)).collect()
    }

    /// `pick(n)` is a number under n.
    pub fn mutated(
        &self,
        setting: &Setting,
        may_fade: bool,
        pick: &mut impl FnMut(usize) -> usize,
    ) -> Setting {
        use Mutation::*;
        const DRAWN_FROM: [Mutation; 12] = [
            MoveSwitch, MoveSwitch, MoveSwitch, MoveAll, AddSwitch, DropSwitch, Ratios, Views,
            Cell, Depth, Filtering, Fades,
        ];
        let mut setting = setting.clone();
        let Setting { ratios, switches, cards, fades } = &mut setting;
        let (which, step) = (pick(switches.len().max(1)), [-3, -1, -1, 1, 1, 3][pick(6)]);
        let shift = |rank: &mut usize| *rank = rank.saturating_add_signed(step).min(RANKS);
        match (DRAWN_FROM[pick(DRAWN_FROM.len())], cards) {
            (MoveSwitch, _) => switches.get_mut(which).into_iter().for_each(shift),
            (MoveAll, _) => switches.iter_mut().for_each(shift),
            (AddSwitch, _) => switches.push(pick(RANKS)),
            (DropSwitch, _) if !switches.is_empty() => drop(switches.remove(which)),
            (Ratios, _) | (Cell | Depth | Filtering, None) => *ratios = pick(RATIOS.len()),
            (Views, cards @ None) if !self.is_crowd => {
                let (views, cell) = (VIEWS[pick(VIEWS.len())], CELLS[pick(CELLS.len())]);
                *cards = Some(Cards { views, cell, blend: false, depth: false, filter: false });
                switches.push(RANKS / 2 + pick(RANKS / 2));
            }
            (Views, Some(cards)) => cards.views = neighbour(&VIEWS, cards.views, step),
            (Cell, Some(cards)) => cards.cell = neighbour(&CELLS, cards.cell, step),
            (Depth, Some(cards)) => cards.depth ^= true,
            (Filtering, Some(cards)) if step > 0 => cards.filter ^= true,
            (Filtering, Some(cards)) => cards.blend ^= true,
            (Fades | DropSwitch | Views, _) => *fades ^= may_fade,
        }
        self.normalized(setting)
    }

    /// Settings that draw alike are made equal, so that none is measured twice.
    fn normalized(&self, mut setting: Setting) -> Setting {
        let Setting { ratios, switches, cards, .. } = &mut setting;
        let for_cards = if cards.is_some() { 1 } else { 0 };
        switches.sort_unstable();
        switches.truncate(self.mesh_switches(*ratios) + for_cards);
        while cards.is_some() && matches!(switches[..], [.., mesh, card] if mesh == card) {
            switches.pop();
        }
        cards.take_if(|_| switches.is_empty());
        if switches.len() <= for_cards {
            *ratios = self.first_ratios();
        }
        if let (Some(cards), Some(start)) = (cards, self.switch_heights(switches).last()) {
            cards.depth &= cards.views.0 != AZIMUTH;
            // No atlas is finer than it takes to hold the largest card that is drawn.
            let largest = self.heights.first().map_or(0.0, |height| start.min((*height).into()));
            let enough =
                CELLS.into_iter().find(|cell| f64::from(*cell) >= largest * self.full_pixels);
            cards.cell = cards.cell.min(enough.unwrap_or(u32::MAX));
        }
        setting
    }

    fn switch_heights(&self, switches: &[usize]) -> Vec<f64> {
        let mut heights: Vec<f64> = Vec::new();
        for rank in switches {
            let at = rank * self.heights.len().saturating_sub(1) / RANKS;
            let height = self.heights.get(at).map_or(0.1, |height| f64::from(*height));
            // The first rank is meant to take in even the largest, from wherever it is seen.
            let height = tidy(if *rank == 0 { 2.0 * height } else { height }).clamp(1e-5, 10.0);
            heights.push(heights.last().map_or(height, |before| height.min(tidy(before * 0.9))));
        }
        heights
    }

    /// Every key that matters is spelt out, so that it means the same over any file.
    pub fn table(&self, setting: &Setting) -> Table {
        let heights = self.switch_heights(&setting.switches);
        let from_level = heights.len() as u32;
        let meshes = if setting.cards.is_some() { heights.len() - 1 } else { heights.len() };
        let ratios = Vec::from_iter(RATIOS[setting.ratios].iter().copied().take(meshes));
        let fade = if setting.fades { FADE_SECONDS } else { 0.0 };
        let lod: Value = match heights.is_empty() {
            true => false.into(),
            false => toml::toml! { level = "auto" bias = 1 mesh = true ratios = ratios heights = heights fade = fade }.into(),
        };
        let impostor: Value = setting.cards.map_or(false.into(), |cards| {
            let Cards { views: (layout, views), cell, blend, depth, filter } = cards;
            toml::toml! { layout = layout views = views cell = cell from_level = from_level trim = true blend = blend depth = depth filter = filter patch = 0 }.into()
        });
        toml::toml! { culling = true ground_color = false lod = lod impostor = impostor }
    }
}

impl Setting {
    pub fn jumps_between_views(&self) -> bool {
        self.cards.is_some_and(|cards| !cards.blend)
    }

    /// The search keeps the best of several kinds alive.
    pub fn is_same_kind(&self, other: &Self) -> bool {
        let cards = |setting: &Self| setting.cards.map(|cards| (cards.views.0, cards.depth));
        cards(self) == cards(other) && (self.ratios == 0) == (other.ratios == 0)
    }
}

/// The entry beside `value`, in the direction of `step`.
fn neighbour<T: Copy + PartialEq>(list: &[T], value: T, step: isize) -> T {
    let at = list.iter().position(|entry| *entry == value).expect("taken from it");
    list[at.saturating_add_signed(step.signum()).min(list.len() - 1)]
}
