// Prints, as JSON, where three.js has a model's vertices at given moments of its clips.
//   node skinned-vertices.mjs MODEL '[[CLIP_INDEX, SECONDS], ...]'

import { AnimationMixer, Mesh, Vector3 } from "three";
import { load } from "./load.mjs";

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
