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
/// Layouts with their views, from the cheapest kind of card.
const VIEWS: [(&str, u32); 6] = [
    ("azimuth", 8),
    ("azimuth", 16),
    ("hemi-octahedral", 6),
    ("hemi-octahedral", 8),
    ("hemi-octahedral", 12),
    ("hemi-octahedral", 16),
];
const CELLS: [u32; 4] = [32, 48, 64, 128];
const FADE_SECONDS: f64 = 0.4;
/// A switch point is a rank among the instances in view, in this many steps from the largest.
const RANKS: usize = 20;

/// What the search needs to know of a group.
pub struct Subject {
    pub name: Name,
    pub own_levels: usize,
    pub is_crowd: bool,
    /// The shares of the picture's height that its instances in view take, largest first.
    pub heights: Vec<f32>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Genes {
    ratios: usize,
    /// The rank at which each coarser level starts, in order. With cards, the last is theirs.
    switches: Vec<usize>,
    cards: Option<Cards>,
    fades: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Cards {
    views: usize,
    cell: usize,
    blend: bool,
    depth: bool,
    filter: bool,
}

/// One set of genes for each group.
pub type Candidate = Vec<Genes>;

impl Subject {
    fn mesh_switches(&self, ratios: usize) -> usize {
        match ratios {
            _ if self.is_crowd => 3,
            0 => self.own_levels - 1,
            _ => RATIOS[ratios].len(),
        }
    }

    /// Varied settings to start from. The list is as long for every group.
    pub fn seeds(&self, fades: bool) -> Vec<Genes> {
        let first = usize::from(self.own_levels == 1);
        let meshes = |ratios: usize, start: usize| {
            let count = self.mesh_switches(ratios);
            let switches = (0..count).map(|level| start + (RANKS - start) * level / count);
            Genes { ratios, switches: switches.collect(), cards: None, fades }
        };
        let cards = |views, cell, depth: bool, start: usize| Genes {
            ratios: first,
            switches: vec![start],
            cards: Some(Cards { views, cell, blend: false, depth, filter: depth }),
            fades,
        };
        let with_cards = [
            cards(0, 2, false, 10),
            cards(3, 0, false, 10),
            cards(3, 2, true, 2),
            cards(4, 1, true, 0),
            cards(5, 2, false, 0),
            cards(5, 2, false, 2),
            cards(5, 2, false, 8),
        ];
        let with_cards = with_cards
            .into_iter()
            .zip(0..)
            .map(|(genes, at)| if self.is_crowd { meshes(at, 4) } else { genes });
        [(first, 0), (first, 2), (first, 8), (1, 0), (2, 2), (3, 0), (3, 6), (5, 0)]
            .map(|(ratios, start)| meshes(ratios, start))
            .into_iter()
            .chain(with_cards)
            .collect()
    }

    /// `pick(n)` is a number under n.
    pub fn mutated(
        &self,
        genes: &Genes,
        may_fade: bool,
        pick: &mut impl FnMut(usize) -> usize,
    ) -> Genes {
        let mut genes = genes.clone();
        let (change, which, step) =
            (pick(12), pick(genes.switches.len().max(1)), [-3, -1, -1, 1, 1, 3][pick(6)]);
        let moved = |value: usize, step: isize, count: usize| {
            value.saturating_add_signed(step).min(count - 1)
        };
        match (change, &mut genes.cards) {
            (0..=2, _) => genes
                .switches
                .iter_mut()
                .skip(which)
                .take(1)
                .for_each(|rank| *rank = moved(*rank, step, RANKS + 1)),
            (3, _) => {
                genes.switches.iter_mut().for_each(|rank| *rank = moved(*rank, step, RANKS + 1))
            }
            (4, _) | (8..=10, None) => genes.ratios = pick(RATIOS.len()),
            (5, _) => genes.switches.push(pick(RANKS)),
            (6, _) if !genes.switches.is_empty() => drop(genes.switches.remove(which)),
            (7, None) if !self.is_crowd => {
                genes.cards = Some(Cards {
                    views: pick(VIEWS.len()),
                    cell: pick(CELLS.len()),
                    blend: false,
                    depth: false,
                    filter: false,
                });
                genes.switches.push(RANKS / 2 + pick(RANKS / 2));
            }
            (7, Some(cards)) => cards.views = moved(cards.views, step.signum(), VIEWS.len()),
            (8, Some(cards)) => cards.cell = moved(cards.cell, step.signum(), CELLS.len()),
            (9, Some(cards)) => cards.depth ^= true,
            (10, Some(cards)) => *[&mut cards.filter, &mut cards.blend][pick(2)] ^= true,
            _ => genes.fades ^= may_fade,
        }
        self.tidied(genes)
    }

    /// Genes that draw alike are made equal, so that none is measured twice.
    fn tidied(&self, mut genes: Genes) -> Genes {
        genes.switches.sort_unstable();
        genes
            .switches
            .truncate(self.mesh_switches(genes.ratios) + usize::from(genes.cards.is_some()));
        while genes.cards.is_some()
            && matches!(genes.switches[..], [.., mesh, card] if mesh == card)
        {
            genes.switches.pop();
        }
        genes.cards.take_if(|_| genes.switches.is_empty());
        if genes.switches.len() == usize::from(genes.cards.is_some()) {
            genes.ratios = usize::from(self.own_levels == 1);
        }
        if let Some(cards) = &mut genes.cards {
            cards.depth &= VIEWS[cards.views].0 != "azimuth";
        }
        genes
    }

    /// Every key that matters is spelt out, so that it means the same over any file.
    pub fn table(&self, genes: &Genes) -> Table {
        let mut heights: Vec<f64> = Vec::new();
        for rank in &genes.switches {
            let height = f64::from(
                self.heights
                    .get(rank * (self.heights.len().max(1) - 1) / RANKS)
                    .copied()
                    .unwrap_or(0.1),
            );
            // The first rank is meant to take in even the largest, from wherever it is seen.
            let height = tidy(if *rank == 0 { 2.0 * height } else { height }).clamp(1e-5, 10.0);
            heights.push(heights.last().map_or(height, |before| height.min(tidy(before * 0.9))));
        }
        let meshes = heights.len() - usize::from(genes.cards.is_some());
        let ratios = &RATIOS[genes.ratios][..meshes.min(RATIOS[genes.ratios].len())];
        let fade = if genes.fades { FADE_SECONDS } else { 0.0 };
        let lod: Value = match heights.is_empty() {
            true => false.into(),
            false => toml::toml! { level = "auto" bias = 1 mesh = true ratios = (ratios.to_vec()) heights = (heights.clone()) fade = fade }.into(),
        };
        let impostor: Value = genes.cards.map_or(false.into(), |Cards { views, cell, blend, depth, filter }| {
            let ((layout, views), cell, from_level) = (VIEWS[views], CELLS[cell], heights.len() as u32);
            toml::toml! { layout = layout views = views cell = cell from_level = from_level trim = true blend = blend depth = depth filter = filter patch = 0 }.into()
        });
        toml::toml! { culling = true ground_color = false lod = lod impostor = impostor }
    }
}

impl Genes {
    /// What kind of setting it is. The search keeps the best of several kinds alive.
    pub fn kind(&self) -> (Option<(bool, bool)>, bool) {
        (self.cards.map(|cards| (VIEWS[cards.views].0 == "azimuth", cards.depth)), self.ratios == 0)
    }
}
