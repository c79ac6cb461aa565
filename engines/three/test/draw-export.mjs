// Draws frame 0 of an export in headless Chromium, over a clear background.
//   node draw-export.mjs FOLDER PICTURE.png

import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

const [folder, output] = process.argv.slice(2);
const browser = await puppeteer.launch({
  executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
  pipe: true,
  args: [
    "--no-sandbox",
    "--allow-file-access-from-files",
    "--use-angle=gl-egl",
    "--ignore-gpu-blocklist",
    "--enable-gpu",
  ],
});
try {
  const page = await browser.newPage();
  /** @type {string[]} */
  const errors = [];
  page.on("console", (line) => line.type() === "error" && errors.push(line.text()));
  await page.goto(new URL("page.html", import.meta.url).href);
  const picture = await page.evaluate(
    async (folder) => {
      const THREE = await import("three");
      /** @type {typeof import("../harness-export.mjs")} */
      const { loadExport } = await import(`${folder}harness-export.mjs`);
      const { layout, object, lights, update } = await loadExport(folder);
      const [width, height] = layout.render.size;
      const { fov, near, target } = layout.camera;
      const camera = new THREE.PerspectiveCamera(fov, width / height, near, near * 1e5);
      camera.position.fromArray(layout.eye);
      camera.lookAt(new THREE.Vector3().fromArray(target));
      const renderer = new THREE.WebGLRenderer({ alpha: true });
      renderer.setSize(width, height);
      update(camera);
      renderer.render(new THREE.Scene().add(object, ...lights), camera);
      return renderer.domElement.toDataURL().split(",")[1];
    },
    `${pathToFileURL(resolve(folder))}/`,
  );
  if (errors.length > 0) throw new Error(errors.join("\n"));
  await writeFile(output, picture, "base64");
} finally {
  await browser.close();
}
