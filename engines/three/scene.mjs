// Draws the scenes that harness exports, as a worker.

import * as THREE from "three";
import { loadExport, materials } from "./harness-export.mjs";
import { serve } from "./harness-worker.mjs";
import { litByVertex, litByVertexNodes, toSun } from "./lit-by-vertex.mjs";

const SKY = { low: [0.8, 0.85, 0.88], high: [0.42, 0.6, 0.82] };
/** In near planes. */
const FAR = 1e5;

const kind = location.search.slice(1);
const options = {
  antialias: false,
  alpha: false,
  powerPreference: /** @type {const} */ ("high-performance"),
};
const webgpu = kind === "webgl" ? null : await import("three/webgpu");
const renderer = webgpu
  ? await new webgpu.WebGPURenderer({ ...options, forceWebGL: kind === "webgpu-gl" }).init()
  : new THREE.WebGLRenderer(options);
if (kind === "webgpu" && !("backend" in renderer && "isWebGPUBackend" in renderer.backend)) {
  throw new Error("this browser has no WebGPU");
}
// The cards' shaders are GLSL.
const features = [
  "clips",
  ...(kind === "webgl" ? ["azimuth-cards", "octahedral-cards", "patches"] : []),
];

const { lambert } = materials;
materials.lambert = (parameters) => {
  if (parameters.side === THREE.DoubleSide) return lambert(parameters);
  return webgpu ? litByVertexNodes(webgpu, parameters) : litByVertex(parameters);
};

serve({
  renderer,
  engine: `three.js ${kind}`,
  hasBackground: true,
  async load({ scene: folder, size: [width, height] }) {
    if (!folder) return "it draws only scenes that have groups";
    const { layout, object, instances, lights, update, rewind } = await loadExport(folder);
    const lacking = layout.features.filter((feature) => !features.includes(feature));
    if (lacking.length > 0) return `it lacks ${lacking.join(", ")}`;

    toSun.value.fromArray(layout.to_sun);
    const camera = new THREE.PerspectiveCamera(50, width / height, layout.near, layout.near * FAR);
    const backdrop = sky();
    const scene = new THREE.Scene().add(object, ...lights, camera.add(backdrop));
    /** @param {number} frame */
    const show = (frame) => {
      const { eye, target, fov } = layout.cameras[frame];
      camera.position.fromArray(eye);
      camera.lookAt(target[0], target[1], target[2]);
      Object.assign(camera, { fov }).updateProjectionMatrix();
      const half = (camera.far / 2) * Math.tan(THREE.MathUtils.degToRad(fov) / 2);
      backdrop.position.z = -camera.far / 2;
      backdrop.scale.set(half * camera.aspect, half, 1);
      update(camera, frame / 60);
    };
    const draw = !webgpu && isBlended(object) ? inLinearLight(width, height) : onCanvas;
    let next = 0;
    return {
      seek(frame) {
        if (frame < next) {
          rewind();
          next = 0;
        }
        while (next < frame) show(next++);
      },
      update: () => show(next++),
      render: () => void draw(scene, camera),
      showInstances: (shown) => (instances.visible = shown),
    };
  },
});

/** @typedef {(scene: THREE.Scene, camera: THREE.Camera) => unknown} Draw */

/** @type {Draw} */
const onCanvas = (scene, camera) => renderer.render(scene, camera);

/** @param {THREE.Object3D} object */
function isBlended(object) {
  const meshes = /** @type {THREE.Mesh[]} */ (object.getObjectsByProperty("isMesh", true));
  return meshes.flatMap((mesh) => mesh.material).some((material) => material.transparent);
}

/**
 * A WebGL canvas blends encoded colours. An sRGB target blends light, as ours does.
 * @param {number} width
 * @param {number} height
 * @returns {Draw}
 */
function inLinearLight(width, height) {
  const target = new THREE.WebGLRenderTarget(width, height, { colorSpace: THREE.SRGBColorSpace });
  const material = new THREE.MeshBasicMaterial({ map: target.texture, depthTest: false });
  const copy = new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material);
  const flat = new THREE.OrthographicCamera(-1, 1, 1, -1, -1, 1);
  const webgl = /** @type {THREE.WebGLRenderer} */ (renderer);
  return (scene, camera) => {
    webgl.setRenderTarget(target);
    webgl.render(scene, camera);
    webgl.setRenderTarget(null);
    webgl.render(copy, flat);
  };
}

/** A gradient over the whole picture, drawn last so that only what shows of it is shaded. */
function sky() {
  const geometry = new THREE.PlaneGeometry(2, 2);
  geometry.setAttribute(
    "color",
    new THREE.Float32BufferAttribute([SKY.high, SKY.high, SKY.low, SKY.low].flat(), 3),
  );
  const mesh = new THREE.Mesh(geometry, new THREE.MeshBasicMaterial({ vertexColors: true }));
  return Object.assign(mesh, { renderOrder: 200, frustumCulled: false });
}
