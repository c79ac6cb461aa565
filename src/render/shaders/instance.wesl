// The only module that knows how an instance is placed.

import package::{camera::camera, constants::TAU};

struct Instance {
    @location(0) position_and_scale: vec4f,
    // Sine and cosine of the turn about +y.
    @location(1) yaw: vec2f,
    @location(2) pose: u32,
    @location(3) fade: f32,
}

struct Wind {
    // The furthest that it moves a point, for each unit of its height.
    lean: vec2f,
    frequency: f32,
}

@group(3) @binding(0) var<uniform> wind: Wind;

// From one gust to the next, in the world.
const GUST_LENGTH = 40.0;

// The wind is a shear, so it moves a card exactly as it moves the mesh.
fn shear(instance: Instance) -> vec3f {
    let gust = dot(instance.position_and_scale.xz, normalize(wind.lean)) / GUST_LENGTH;
    let phase = TAU * fract(camera.seconds * wind.frequency - gust) + instance.yaw.x;
    let along = 0.35 + 0.6 * sin(phase);
    let across = 0.3 * sin(2.0 * phase + 3.0 * instance.yaw.y);
    return vec3f(wind.lean.x * along - wind.lean.y * across, 0.0, wind.lean.y * along + wind.lean.x * across);
}

fn rotate(v: vec3f, sine: f32, cosine: f32) -> vec3f {
    return vec3f(v.x * cosine + v.z * sine, v.y, v.z * cosine - v.x * sine);
}

fn scale(instance: Instance) -> f32 {
    return instance.position_and_scale.w;
}

fn normal_to_world(instance: Instance, normal: vec3f) -> vec3f {
    return rotate(normal, instance.yaw.x, instance.yaw.y);
}

fn direction_to_model(instance: Instance, direction: vec3f) -> vec3f {
    return rotate(direction, -instance.yaw.x, instance.yaw.y);
}

fn vector_to_world(instance: Instance, v: vec3f) -> vec3f {
    var offset = rotate(v, instance.yaw.x, instance.yaw.y);
    @if(windy) offset += shear(instance) * v.y;
    return offset * scale(instance);
}

fn to_world(instance: Instance, point: vec3f) -> vec3f {
    return instance.position_and_scale.xyz + vector_to_world(instance, point);
}

fn to_model(instance: Instance, world: vec3f) -> vec3f {
    var offset = (world - instance.position_and_scale.xyz) / scale(instance);
    @if(windy) offset -= shear(instance) * offset.y;
    return direction_to_model(instance, offset);
}
