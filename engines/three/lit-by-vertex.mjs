// A material that does no more than the harness's own: Lambert's light, at each vertex.

import * as THREE from "three";
import { GROUNDLIGHT, SKYLIGHT, SUNLIGHT } from "./harness-export.mjs";

export const toSun = { value: new THREE.Vector3() };

const LIGHT = /* glsl */ `
  #ifndef USE_SKINNING
    vec3 objectNormal = normal;
  #endif
  #ifdef USE_INSTANCING
    objectNormal = mat3(instanceMatrix) * objectNormal;
  #endif
  vec3 way = normalize(mat3(modelMatrix) * objectNormal);
  vColor.rgb *= mix(lights[2], lights[1], way.y * 0.5 + 0.5) + lights[0] * max(dot(way, toSun), 0.0);
`;

/** @param {THREE.MeshBasicMaterialParameters} parameters */
export function litByVertex(parameters) {
  const material = new THREE.MeshBasicMaterial(parameters);
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, { toSun, lights: { value: [SUNLIGHT, SKYLIGHT, GROUNDLIGHT] } });
    const body = shader.vertexShader.replace("#include <begin_vertex>", `${LIGHT}\n$&`);
    shader.vertexShader = `uniform vec3 toSun, lights[3];\n${body}`;
  };
  return material;
}

/**
 * The same for `WebGPURenderer`, whose shaders are made of nodes.
 * @param {typeof import("three/webgpu")} webgpu
 * @param {THREE.MeshBasicMaterialParameters} parameters
 */
export function litByVertexNodes({ MeshBasicNodeMaterial, TSL }, parameters) {
  const { materialColor, mix, modelNormalMatrix, normalLocal, uniform, varying, vec3, vec4 } = TSL;
  const [sun, sky, ground] = [SUNLIGHT, SKYLIGHT, GROUNDLIGHT].map(({ r, g, b }) => vec3(r, g, b));
  const way = modelNormalMatrix.mul(normalLocal).normalize();
  const direct = sun.mul(way.dot(uniform(toSun.value)).max(0));
  const light = mix(ground, sky, way.y.mul(0.5).add(0.5)).add(direct);
  const material = new MeshBasicNodeMaterial(parameters);
  material.colorNode = vec4(varying(light), 1).mul(materialColor);
  return material;
}
