//! A file's animations.

use glam::Vec4;

use super::rigging::Rigging;
use super::schema::{Animation, Channel};
use super::{Document, item, schema};
use crate::asset::Outcome;
use crate::asset::rig::{Clip, Property, Target, Track};

impl schema::Target {
    pub fn property(&self) -> Option<Property> {
        match self.path.as_str() {
            "translation" => Some(Property::Translation),
            "rotation" => Some(Property::Rotation),
            "scale" => Some(Property::Scale),
            _ => None,
        }
    }
}

impl Document<'_> {
    /// A clip with no name, or with that of an earlier one, gets its number.
    pub(super) fn clip_name(&self, index: usize) -> String {
        let clips = &self.root.animations;
        match clips[index].name.as_deref().filter(|name| !name.is_empty()) {
            None => format!("clip {index}"),
            Some(name)
                if clips[..index].iter().any(|earlier| earlier.name == clips[index].name) =>
            {
                format!("{name} (clip {index})")
            }
            Some(name) => name.to_owned(),
        }
    }

    pub(super) fn clips(&self, rigging: &Rigging) -> Outcome<Vec<Clip>> {
        let clips = self.root.animations.iter().enumerate().map(|(index, stored)| {
            let mut clip = Clip { name: self.clip_name(index), ..Clip::default() };
            for channel in &stored.channels {
                self.add_tracks(&mut clip, stored, channel, rigging)
                    .map_err(|cause| format!("clip {}: {cause}", self.clip_name(index)))?;
            }
            Ok(clip)
        });
        clips.collect()
    }

    fn add_tracks(
        &self,
        clip: &mut Clip,
        stored: &Animation,
        channel: &Channel,
        rigging: &Rigging,
    ) -> Outcome<()> {
        let sampler = item(&stored.samplers, channel.sampler, "animation sampler")?;
        let times = self.attribute(sampler.input)?;
        if times.width != 1 || times.values.is_empty() || !times.values.is_sorted() {
            return Err("its times are missing or out of order".into());
        }
        clip.seconds = clip.seconds.max(times.values[times.values.len() - 1]);

        let Some(node) = channel.target.node else { return Ok(()) };
        let (targets, width): (Vec<Target>, usize) =
            match (channel.target.property(), rigging.weights.get(&node)) {
                (Some(property), _) => {
                    let joint = rigging.joint_of(node).expect("what a clip moves is a joint");
                    (
                        vec![Target::Joint(joint, property)],
                        if property == Property::Rotation { 4 } else { 3 },
                    )
                }
                (None, Some(&(first, count))) if channel.target.path == "weights" => {
                    ((first..first + count).map(Target::Weight).collect(), 1)
                }
                _ => return Ok(()),
            };
        let values = self.attribute(sampler.output)?;
        let count = times.count() * sampler.interpolation.values_per_key();
        if values.values.len() != count * targets.len() * width {
            return Err(format!(
                "the {} of node {node} has {} numbers for {} times",
                channel.target.path,
                values.values.len(),
                times.count()
            ));
        }
        self.reserve(targets.len() * count * size_of::<[f32; 5]>())?;
        for (column, &target) in targets.iter().enumerate() {
            let rows = values.values.chunks(width).skip(column).step_by(targets.len());
            let values = rows.map(|row| {
                Vec4::from_array(std::array::from_fn(|at| row.get(at).copied().unwrap_or(0.0)))
            });
            let track = Track {
                target,
                interpolation: sampler.interpolation,
                times: times.values.clone(),
                values: values.collect(),
            };
            // glTF allows one channel for a target. If there are two, the last counts.
            clip.tracks.retain(|earlier| earlier.target != target);
            clip.tracks.push(track.tidied());
        }
        Ok(())
    }
}
