// Makes a three.js page a worker for harness. docs/engines.md has an example.

import { REVISION } from "three";

/**
 * @typedef {import("three").WebGLRenderer | import("three/webgpu").WebGPURenderer} Renderer
 * @typedef {{ name: string, size: number[], frames: number, params: Record<string, any>, scene: string | null }} Variant
 *
 * @typedef {object} Drawing One variant, ready to draw.
 * @property {(seconds: number, frame: number) => void} update Puts the scene as it is at that moment.
 * @property {() => void} render
 * @property {(frame: number) => void} [seek] Replays, untimed, whatever history that frame needs.
 * @property {(shown: boolean) => void} [showInstances]
 *
 * @typedef {object} Options
 * @property {Renderer} renderer
 * @property {(variant: Variant) => Drawing | string | Promise<Drawing | string>} load Text says why it cannot.
 * @property {string} [engine]
 * @property {string} [version]
 * @property {boolean} [hasBackground] Whether every drawing has `showInstances`.
 *
 * @typedef {{ answer: (request: { type: string, [field: string]: any }) => Promise<object> }} Server
 */

const FRAME_RATE = 60;
const SOFTWARE = /llvmpipe|swiftshader|softpipe|basic render/i;

/**
 * Returns whether harness is driving the page. If it is, do not start a loop of your own.
 * @param {Options} options
 */
export function serve({
  renderer,
  load,
  engine = "three.js",
  version = `r${REVISION}`,
  hasBackground,
}) {
  if (!navigator.webdriver) return false;
  const { adapter, finish } = device(renderer);
  /** @type {Map<string, Variant & Drawing>} */
  const variants = new Map();
  renderer.info.autoReset = false;
  renderer.setPixelRatio(1);

  /** @param {string} name */
  function select(name) {
    const variant = variants.get(name);
    if (!variant) throw new Error(`no variant ${name} is loaded`);
    const [[width, height], canvas] = [variant.size, renderer.domElement];
    if (canvas.width !== width || canvas.height !== height) renderer.setSize(width, height, false);
    return variant;
  }

  /**
   * @param {Drawing} drawing
   * @param {number} frame
   * @param {number} planted
   */
  async function time({ seek, update, render }, frame, planted) {
    seek?.(frame);
    renderer.info.reset();
    const started = performance.now();
    update(frame / FRAME_RATE, frame);
    const updated = performance.now();
    render();
    const submitted = performance.now();
    await finish();
    const finished = performance.now();
    let busy = finished;
    while (busy - finished < planted * (finished - started)) busy = performance.now();
    const counts = renderer.info.render;
    return {
      update_ns: Math.round((updated - started + busy - finished) * 1e6),
      submit_ns: Math.round((submitted - updated) * 1e6),
      // A browser's clock ticks only ten times a millisecond.
      wait_ns: Math.max(1, Math.round((finished - submitted) * 1e6)),
      counts: {
        triangles: Math.round(counts.triangles),
        draws: "drawCalls" in counts ? counts.drawCalls : counts.calls,
      },
      scene_frame: frame,
    };
  }

  /** @type {Record<string, (request: any) => Promise<object>>} */
  const answers = {
    async greet() {
      return {
        protocols: [1],
        engine,
        version,
        capabilities: ["plant", ...(hasBackground ? ["background"] : [])],
      };
    },
    async load(request) {
      variants.clear();
      /** @type {Record<string, string>} */
      const unsupported = {};
      for (const variant of request.variants) {
        const drawing = await load(variant);
        if (typeof drawing === "string") {
          unsupported[variant.name] = drawing;
          continue;
        }
        variants.set(variant.name, { ...variant, ...drawing });
        // Shaders compile on first use, which must not fall in a timed frame.
        await time(select(variant.name), 0, 0);
      }
      return { adapter, unsupported };
    },
    async draw({ variant: name, first, count, planted }) {
      const variant = select(name);
      const frames = [];
      for (let step = 0; step < count; step++) {
        frames.push(await time(variant, (first + step) % variant.frames, planted ?? 0));
      }
      return { frames };
    },
    async capture({ variant: name, frame, instances }) {
      const { seek, update, render, showInstances, frames } = select(name);
      seek?.(frame % frames);
      update((frame % frames) / FRAME_RATE, frame % frames);
      showInstances?.(instances);
      render();
      const png = renderer.domElement.toDataURL().split(",")[1];
      showInstances?.(true);
      return { png };
    },
  };
  /** @type {Server} */
  const harness = {
    // Only its message gets out of the page.
    answer: (request) =>
      answers[request.type](request).catch((error) =>
        Promise.reject(new Error(error?.stack ?? error)),
      ),
  };
  Object.assign(globalThis, { harness });
  return true;
}

/**
 * What a renderer draws on, and how to wait until it is done.
 * @param {Renderer} renderer
 */
function device(renderer) {
  /** @type {any} */
  const { backend } = renderer;
  /** @param {string} api @param {string} name */
  const described = (api, name) => ({
    backend: api,
    name,
    kind: SOFTWARE.test(name) ? "software" : "other",
    driver: navigator.userAgent.match(/Chrome\/[\d.]+/)?.[0] ?? "",
  });
  if (backend?.isWebGPUBackend) {
    const { vendor, architecture, description } = backend.device.adapterInfo;
    const api = /Mac/.test(navigator.userAgent)
      ? "metal"
      : /Windows/.test(navigator.userAgent)
        ? "dx12"
        : "vulkan";
    return {
      adapter: described(api, description || `${vendor} ${architecture}`),
      finish: () => backend.device.queue.onSubmittedWorkDone(),
    };
  }
  const gl = /** @type {WebGL2RenderingContext} */ (renderer.getContext());
  const name = gl.getParameter(
    gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER,
  );
  const pixel = new Uint8Array(4);
  // `finish` returns at once in a browser, but reading a pixel has to wait.
  return {
    adapter: described("gl", name),
    finish: () => gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel),
  };
}
