// Makes a three.js page a worker for harness: it relays the protocol to a page that calls `serve`.
//   node worker.mjs PAGE                      your own page, as a file or a URL
//   node worker.mjs [--webgpu | --webgpu-gl]  the scenes that harness exports, by WebGLRenderer, or by
//                                             WebGPURenderer on WebGPU or on its WebGL2 fallback

import { writeFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { open } from "./browser.mjs";

/** @typedef {{ harness: import("./harness-worker.mjs").Server }} Served */

/** Frames are handed over this many at a time, so that a long turn is not taken for a hang. */
const HANDOVER = 32;
const STARTUP_MS = 60_000;

/** @param {object} message */
const send = (message) => console.log(JSON.stringify(message));

const [argument = "--webgl"] = process.argv.slice(2);
const address = argument.startsWith("--")
  ? new URL(`scene.html?${argument.slice(2)}`, import.meta.url).href
  : argument;
/** @type {(error: Error) => void} */
let abort = () => {};
// A frame that was drawn with errors is not the frame that was meant.
const aborted = new Promise((_, reject) => (abort = reject));
aborted.catch(() => {});
/** @param {Error} error */
function quit({ message }) {
  console.error(`the page failed: ${message}`);
  return process.exit(1);
}
const { browser, page } = await open(address, (text) => abort(new Error(text))).catch(quit);

/** @param {{ type: string, [field: string]: any }} request */
async function ask(request) {
  const answer = page.evaluate(
    (request) =>
      /** @type {Served} */ (/** @type {unknown} */ (globalThis)).harness.answer(request),
    request,
  );
  return /** @type {Record<string, any>} */ (await Promise.race([aborted, answer]));
}

/** @param {{ type: string, [field: string]: any }} request */
async function relay(request) {
  if (request.type === "load") {
    for (const variant of request.variants) variant.scene &&= `${pathToFileURL(variant.scene)}/`;
    send({ type: "loaded", ...(await ask(request)) });
  } else if (request.type === "draw") {
    for (let done = 0; done < request.count; done += HANDOVER) {
      const count = Math.min(HANDOVER, request.count - done);
      send({ type: "frames", ...(await ask({ ...request, first: request.first + done, count })) });
    }
  } else {
    await writeFile(request.path, (await ask(request)).png, "base64");
    send({ type: "captured" });
  }
}

try {
  const served = page.waitForFunction("globalThis.harness", { timeout: STARTUP_MS, polling: 20 });
  await Promise.race([
    aborted,
    served.catch(() => Promise.reject(new Error("the page never called serve()"))),
  ]);
  send(await ask({ type: "greet" }));
  for await (const line of createInterface({ input: process.stdin })) {
    await relay(JSON.parse(line)).catch((error) =>
      send({ type: "failed", fault: "machine", message: `the page failed: ${error.message}` }),
    );
  }
} catch (error) {
  quit(/** @type {Error} */ (error));
}
await browser.close();
