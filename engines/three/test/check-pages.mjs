// Follows every link from a lab's index, and fails on what a reader would find broken.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { open } from "../browser.mjs";

/** @type {string[]} */
const faults = [];
const { browser, page } = await open(process.argv[2], (text) => faults.push(text));
page.on("request", (request) => /^(file|data):/.test(request.url()) || faults.push(request.url()));
const [pages, charts] = [new Set([page.url()]), new Set()];
let sliders = 0;

try {
  for (const address of pages) {
    await page.goto(address);
    await page.$$eval("details", (all) => all.forEach((one) => (one.open = true)));
    for (const link of await page.$$eval("a", (all) => all.map((one) => one.href.split("#")[0]))) {
      assert(existsSync(fileURLToPath(link)), `${link} leads nowhere`);
      if (link.endsWith(".html")) pages.add(link);
    }
    for (const [source, width] of await page.$$eval("img", (all) =>
      all.map((one) => [one.src, one.naturalWidth]),
    )) {
      assert(width, `${source} does not show`);
      if (String(source).endsWith(".svg")) charts.add(source);
    }
    for (const width of [360, 1600]) {
      await page.setViewport({ width, height: 900 });
      assert(
        await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
        `${address} is wider than ${width}`,
      );
    }
    const wipes = await page.$$(".wipe");
    sliders += wipes.length;
    if (wipes.length > 0) await checkSlider(wipes[0]);
  }
  for (const chart of charts) {
    await page.goto(chart);
    faults.push(...(await page.evaluate(unreadableLabels)).map((fault) => `${chart}: ${fault}`));
  }
  assert.deepEqual(faults, []);
  console.log(`${pages.size} pages and ${sliders} sliders`);
} finally {
  await browser.close();
}

/** @param {import("puppeteer-core").ElementHandle} wipe */
async function checkSlider(wipe) {
  const shown = () =>
    wipe.$eval("img + img", (top) => parseFloat(getComputedStyle(top).clipPath.split(" ")[3]));
  await wipe.click({ offset: { x: 240, y: 50 } });
  const clicked = await shown();
  assert(Math.abs(clicked - 25) < 2, `a click at a quarter wipes to ${clicked}%`);
  await page.keyboard.press("ArrowRight");
  assert((await shown()) > clicked, "the keyboard does not move the slider");
}

/** Those of a chart that are cut off, or lie on each other. */
function unreadableLabels() {
  const frame = document.documentElement.getBoundingClientRect();
  const labels = [...document.querySelectorAll("text")].map((text) => ({
    words: text.textContent?.trim(),
    box: text.getBoundingClientRect(),
  }));
  // A line's box is higher than its letters.
  const SLACK = 4;
  return labels.flatMap(({ words, box }, index) => {
    const covers = (/** @type {DOMRect} */ other) =>
      Math.min(box.right, other.right) - Math.max(box.left, other.left) > 1 &&
      Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top) > SLACK;
    const under = labels.slice(index + 1).filter((other) => covers(other.box));
    const isCut = words && (box.left < frame.left - SLACK || box.right > frame.right + 1);
    return [
      ...(isCut ? [`"${words}" is cut off`] : []),
      ...under.map((other) => `"${words}" lies on "${other.words}"`),
    ];
  });
}
