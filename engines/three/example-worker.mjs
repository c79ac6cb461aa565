// The smallest worker: it "renders" a disc that crosses the picture, on the CPU.
//   harness check-worker 'node example-worker.mjs'

import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { crc32, deflateSync } from "node:zlib";

/** @typedef {{ name: string, size: number[], frames: number, params: { radius?: number }, scene: string | null }} Variant */

/** @type {Map<string, Variant>} */
let variants = new Map();

// Standard output carries the protocol alone. Logs go to standard error.
/** @param {object} message */
const send = (message) => console.log(JSON.stringify(message));

/**
 * Rows of grey, each after the filter byte that PNG wants. A frame depends on its number alone.
 * @param {Variant} variant
 * @param {number} frame
 */
function render({ size: [width, height], frames, params: { radius = 20 } }, frame) {
  const rows = Buffer.alloc((width + 1) * height);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const isInside = Math.hypot(x - (width * frame) / frames, y - height / 3) < radius;
      rows[y * (width + 1) + 1 + x] = isInside ? 230 : 40;
    }
  }
  return rows;
}

/**
 * @param {number[]} size
 * @param {Buffer} rows
 */
function png([width, height], rows) {
  const word = (/** @type {number} */ value) =>
    Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (/** @type {string} */ kind, /** @type {Buffer[]} */ ...parts) => {
    const body = Buffer.concat([Buffer.from(kind), ...parts]);
    return [word(body.length - 4), body, word(crc32(body))];
  };
  const header = chunk("IHDR", word(width), word(height), Buffer.from([8, 0, 0, 0, 0]));
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    ...header,
    ...chunk("IDAT", deflateSync(rows)),
    ...chunk("IEND"),
  ]);
}

send({ protocols: [1], engine: "disc", version: "1" });
for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  const variant = /** @type {Variant} */ (variants.get(request.variant));
  if (request.type === "load") {
    /** @type {Variant[]} */
    const asked = request.variants;
    variants = new Map(asked.map((variant) => [variant.name, variant]));
    const refused = asked.filter(({ scene }) => scene).map(({ name }) => [name, "it draws a disc"]);
    const adapter = { backend: "gl", name: "a loop", kind: "software" };
    send({ type: "loaded", adapter, unsupported: Object.fromEntries(refused) });
  } else if (request.type === "draw") {
    const frames = Array.from({ length: request.count }, (_, step) => {
      const scene_frame = (request.first + step) % variant.frames;
      const started = process.hrtime.bigint();
      render(variant, scene_frame);
      const wait_ns = Number(process.hrtime.bigint() - started);
      return {
        update_ns: 0,
        submit_ns: 0,
        wait_ns,
        counts: { triangles: 0, draws: 1 },
        scene_frame,
      };
    });
    send({ type: "frames", frames });
  } else if (request.type === "capture") {
    writeFileSync(request.path, png(variant.size, render(variant, request.frame % variant.frames)));
    send({ type: "captured" });
  }
}
