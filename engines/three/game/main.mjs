import { WebGLRenderer } from "three";
import { serve } from "../harness-worker.mjs";
import { createBelt } from "./belt.mjs";

const renderer = new WebGLRenderer();
const isMeasured = serve({
  renderer,
  engine: "asteroids",
  load({ params }) {
    const { scene, camera, update } = createBelt(params);
    return { update, render: () => renderer.render(scene, camera) };
  },
});

if (!isMeasured) {
  const { scene, camera, update } = createBelt({});
  renderer.setSize(innerWidth, innerWidth / camera.aspect);
  document.body.append(renderer.domElement);
  renderer.setAnimationLoop((milliseconds) => {
    update(milliseconds / 1000);
    renderer.render(scene, camera);
  });
}
