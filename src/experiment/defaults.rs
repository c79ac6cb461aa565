//! Defaults that depend on other keys.

use super::{Camera, Group, Settings};

/// From the lecodes engine's guide "Many characters on screen".
const HEIGHTS: [f64; 3] = [0.30, 0.12, 0.05];
const DURATION: f64 = 2.0;
const AUTO_TRIALS_SECONDS: f64 = 600.0;

/// The width of the ground that a scene's groups need.
pub fn extent(settings: &Settings) -> f64 {
    let width = |group: &Group| {
        f64::from(group.columns() + 2) * group.spacing + 2.0 * group.jitter.unwrap_or(0.0)
    };
    settings.groups().map(|(_, group)| width(group)).fold(20.0, f64::max).ceil()
}

/// Fills in what the file left out. All variants get the same `extent`, so that a variant with
/// fewer instances is still seen from the same place.
pub fn fill(settings: &mut Settings, extent: f64) {
    fill_camera(&mut settings.camera, extent);
    let last_key = settings.camera.keys.as_ref().and_then(|keys| keys.last());
    let path_seconds = last_key.map(|key| key.time).filter(|time| *time > 0.0);
    settings.render.duration.get_or_insert(path_seconds.unwrap_or(DURATION));
    if settings.trials.count.0.is_none() {
        settings.trials.max_seconds.get_or_insert(AUTO_TRIALS_SECONDS);
    }
    if let Some(terrain) = &mut settings.terrain.0 {
        terrain.size.get_or_insert(extent);
    }
    settings.groups.values_mut().flat_map(|group| &mut group.0).for_each(fill_group);
}

fn fill_camera(camera: &mut Camera, extent: f64) {
    let [x, y, z] = camera.target;
    let (radius, height) = ((extent * 0.6).ceil(), y + (extent / 6.0).ceil());
    camera.orbit.take_if(|orbit| orbit.0.is_none());
    if let Some(orbit) = camera.orbit.as_mut().and_then(|orbit| orbit.0.as_mut()) {
        orbit.radius.get_or_insert(radius);
        orbit.height.get_or_insert(height);
    } else if let Some(keys) = &mut camera.keys {
        for key in keys {
            key.target.get_or_insert(camera.target);
            key.fov.get_or_insert(camera.fov);
        }
    } else {
        camera.eye.get_or_insert([x, height, z + radius]);
    }
}

fn fill_group(group: &mut Group) {
    group.jitter.get_or_insert(group.spacing / 4.0);
    if let Some(lod) = &mut group.lod.0
        && lod.distances.is_none()
    {
        lod.heights.get_or_insert_with(|| HEIGHTS.to_vec());
    }
    if let Some(impostor) = &mut group.impostor.0 {
        impostor.from_level.get_or_insert(group.lod.get().map_or(1, |lod| lod.last_level()));
    }
}
