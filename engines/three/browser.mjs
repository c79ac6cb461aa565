// Starts headless Chromium on a page.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

const PLACES = ["/usr/bin/chromium", "/usr/bin/chromium-browser", "/usr/bin/google-chrome"];
const FLAGS = [
  // WebGL then gets the system's own GL driver. `--use-angle=vulkan` hangs on Mesa's.
  ...(process.platform === "linux" ? ["--use-angle=gl-egl"] : []),
  "--ignore-gpu-blocklist",
  "--enable-gpu",
  "--enable-unsafe-webgpu",
  // So that a page on disk can load its modules and its models.
  "--allow-file-access-from-files",
  // Chromium has no sandbox for root, as in most containers.
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];

/**
 * @param {string} address A file or a URL.
 * @param {(text: string) => void} onError Gets what the page throws, or logs as an error.
 */
export async function open(address, onError) {
  const executablePath = process.env.CHROMIUM ?? PLACES.find(existsSync);
  if (!executablePath) throw new Error("there is no Chromium: install it, or name it in CHROMIUM");
  // Through a pipe, Chromium ends when this process does, however that ends.
  const browser = await puppeteer.launch({
    executablePath,
    pipe: true,
    args: FLAGS,
    protocolTimeout: 0,
  });
  const page = await browser.newPage();
  page.on("console", (line) => {
    const isIcon = line.location().url?.endsWith("/favicon.ico");
    if (line.type() === "error" && !isIcon) onError(`${line.text()} (${line.location().url})`);
  });
  page.on("pageerror", (error) => onError(/** @type {Error} */ (error).stack ?? String(error)));
  await page.goto(/^\w{2,}:\/\//.test(address) ? address : pathToFileURL(resolve(address)).href);
  return { browser, page };
}
