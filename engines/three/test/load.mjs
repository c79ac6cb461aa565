// Loads a glTF file in Node.

import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Texture } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

/** @param {string} path */
export async function load(path) {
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
