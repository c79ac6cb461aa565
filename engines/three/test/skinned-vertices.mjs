// Prints, as JSON, where three.js has a model's vertices at given moments of its clips.
//   node skinned-vertices.mjs MODEL '[[CLIP_INDEX, SECONDS], ...]'

import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { AnimationMixer, Mesh, Texture, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

/** @param {string} path */
async function load(path) {
  // Node has no pictures and no progress events, and neither moves a vertex.
  Object.assign(globalThis, { ProgressEvent: Event });
  const loader = new GLTFLoader().register(() => ({
    name: "no-pictures",
    loadTexture: () => Promise.resolve(new Texture()),
  }));
  const bytes = await readFile(path);
  if (path.endsWith(".glb")) {
    return loader.parseAsync(new Uint8Array(bytes).buffer, "");
  }
  /** @type {{ buffers: { uri: string }[] }} */
  const json = JSON.parse(bytes.toString());
  for (const buffer of json.buffers.filter(({ uri }) => !uri.startsWith("data:"))) {
    const content = await readFile(join(dirname(path), buffer.uri));
    buffer.uri = `data:application/octet-stream;base64,${content.toString("base64")}`;
  }
  return loader.parseAsync(JSON.stringify(json), "");
}

const { scene, animations } = await load(process.argv[2]);
/** @type {[number, number][]} */
const moments = JSON.parse(process.argv[3]);
const mixer = new AnimationMixer(scene);
const poses = moments.map(([clip, seconds]) => {
  mixer.stopAllAction().clipAction(animations[clip]).play();
  mixer.setTime(seconds);
  scene.updateMatrixWorld(true);
  /** @type {number[][]} */
  const points = [];
  scene.traverse((node) => {
    if (node instanceof Mesh) {
      for (let index = 0; index < node.geometry.attributes.position.count; index++) {
        points.push(node.localToWorld(node.getVertexPosition(index, new Vector3())).toArray());
      }
    }
  });
  return points;
});
console.log(JSON.stringify(poses));
