//! The order of blended instances: from far to near, whatever their group, level or fade.

use std::cmp::Reverse;

use crate::asset::{Alpha, Part};
use crate::scene::{Batch, DrawList, Group, Scene, Shape};

pub(super) struct BlendSorter {
    /// How many blended parts each level of each group has.
    parts: Vec<Vec<usize>>,
    entries: Vec<Entry>,
}

struct Entry {
    distance_squared: f32,
    /// Positions in the list's instances and batches.
    instance: u32,
    batch: usize,
}

impl BlendSorter {
    /// Makes room in `list` for the most batches that a frame can need.
    pub fn new(scene: &Scene, list: &mut DrawList) -> Self {
        let parts: Vec<Vec<usize>> = scene.groups.iter().map(blended_parts).collect();
        let blended = scene.groups.iter().filter(|group| group.is_blended());
        let most = blended.map(Group::most_drawn).sum();
        list.blended.reserve(most);
        Self { parts, entries: Vec::with_capacity(most) }
    }

    /// Fills [`DrawList::blended`] from the list's batches.
    pub fn sort(&mut self, scene: &Scene, list: &mut DrawList) {
        let parts_of = |batch: &Batch| match batch.shape {
            Shape::Mesh(level) => self.parts[batch.group][usize::from(level)],
            Shape::Card => 0,
        };
        self.entries.clear();
        let batches = list.batches.iter().enumerate();
        for (index, batch) in batches.filter(|(_, batch)| parts_of(batch) > 0) {
            let bounds = scene.groups[batch.group].model.bounds;
            self.entries.extend(batch.instances.clone().map(|position| {
                let middle = list.instances[position as usize].middle(bounds);
                let distance_squared = middle.distance_squared(list.view.eye);
                Entry { distance_squared, instance: position, batch: index }
            }));
        }
        // Ties go by the list's order, which culling thins but does not change.
        self.entries.sort_unstable_by_key(|entry| {
            (Reverse(entry.distance_squared.to_bits()), entry.instance)
        });

        list.blended.clear();
        for entry in &self.entries {
            let batch = &list.batches[entry.batch];
            let position = list.instances.len() as u32;
            list.instances.push(list.instances[entry.instance as usize]);
            match list.blended.last_mut() {
                // A batch is drawn part by part, which would put a far instance's second part over a near one's first.
                Some(last) if last.draws_like(batch) && parts_of(batch) == 1 => {
                    last.instances.end += 1
                }
                _ => {
                    list.blended.push(Batch { instances: position..position + 1, ..batch.clone() })
                }
            }
        }
    }
}

fn blended_parts(group: &Group) -> Vec<usize> {
    let is_blended = |part: &&Part| part.material.alpha == Alpha::Blend;
    group.model.levels.iter().map(|level| level.parts.iter().filter(is_blended).count()).collect()
}
