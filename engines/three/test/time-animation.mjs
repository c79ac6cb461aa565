// Prints the milliseconds that three.js takes to pose a crowd, with nothing uploaded or drawn.
//   node time-animation.mjs MODEL CLIP COUNT

import { AnimationClip, AnimationMixer, Scene, SkinnedMesh } from "three";
import { clone } from "three/addons/utils/SkeletonUtils.js";
import { load } from "./load.mjs";

const [path, name, count] = process.argv.slice(2);
const { scene: model, animations } = await load(path);
const clip = AnimationClip.findByName(animations, name);
if (!clip) throw new Error(`there is no clip ${name}`);

const scene = new Scene();
const bodies = Array.from({ length: Number(count) }, () => {
  const body = clone(model);
  scene.add(body);
  const mixer = new AnimationMixer(body);
  mixer.clipAction(clip).play().time = Math.random() * clip.duration;
  // One skeleton is enough for all the meshes of a body.
  const skinned = body.getObjectByProperty("isSkinnedMesh", true);
  return { mixer, skeleton: skinned instanceof SkinnedMesh ? skinned.skeleton : undefined };
});
const times = Array.from({ length: 120 }, () => {
  const started = performance.now();
  bodies.forEach(({ mixer }) => mixer.update(1 / 60));
  scene.updateMatrixWorld();
  bodies.forEach(({ skeleton }) => skeleton?.update());
  return performance.now() - started;
});
const warm = times.slice(60);
console.log((warm.reduce((sum, time) => sum + time) / warm.length).toFixed(3));
