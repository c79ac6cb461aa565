//! A file's animations.

use glam::Vec4;

use super::rigging::Rigging;
use super::schema::{Animation, Channel, ChannelTarget};
use super::{Document, item};
use crate::asset::FileResult;
use crate::asset::rig::{Clip, Property, Track, TrackTarget};

impl ChannelTarget {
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
        let is_taken = || clips[..index].iter().any(|earlier| earlier.name == clips[index].name);
        match clips[index].name.as_deref().unwrap_or_default() {
            "" => format!("clip {index}"),
            name if is_taken() => format!("{name} (clip {index})"),
            name => name.to_owned(),
        }
    }

    pub(super) fn clips(&self, rigging: &Rigging) -> FileResult<Vec<Clip>> {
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
    ) -> FileResult<()> {
        let sampler = item(&stored.samplers, channel.sampler, "animation sampler")?;
        let times = self.attribute(sampler.input)?;
        if times.width != 1 || times.values.is_empty() || !times.values.is_sorted() {
            return Err("its times are missing or out of order".into());
        }
        clip.seconds = clip.seconds.max(times.values[times.values.len() - 1]);

        let Some(node) = channel.target.node else { return Ok(()) };
        let morphs = rigging.weights.get(&node).filter(|_| channel.target.path == "weights");
        let (targets, width) = if let Some(property) = channel.target.property() {
            let joint = rigging.joint_of(node).expect("what a clip moves is a joint");
            (vec![TrackTarget::Joint(joint, property)], property.width())
        } else if let Some(&(first, count)) = morphs {
            ((first..first + count).map(TrackTarget::Weight).collect(), 1)
        } else {
            return Ok(());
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
            clip.tracks.push(track.normalized());
        }
        Ok(())
    }
}
