const TO_SUN = vec3f(0.64, 0.6, 0.48);
const SUNLIGHT = vec3f(1.0, 0.95, 0.85);
const SKYLIGHT = vec3f(0.42, 0.47, 0.55);
const GROUNDLIGHT = vec3f(0.22, 0.2, 0.16);

// Lambert, from a sun and a hemisphere.
fn light(normal: vec3f) -> vec3f {
    return mix(GROUNDLIGHT, SKYLIGHT, normal.y * 0.5 + 0.5) + SUNLIGHT * max(dot(normal, TO_SUN), 0.0);
}
