// Runs a built app in Chromium.

import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { delimiter, extname, join } from "node:path";
import { chromium } from "playwright-core";

/** @import { AddressInfo } from "node:net" */

/** @type {Record<string, string>} */
export const contentTypes = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

function chromiumPath() {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const path = candidates.find(existsSync);
  if (!path) {
    throw new Error("chromium is not on PATH: install it");
  }
  return path;
}

export function launchChromium() {
  const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return chromium.launch({ executablePath: chromiumPath(), args });
}

/**
 * Serves a folder on loopback and opens its index.html, which must put JSON in
 * its title when it is done. Returns that, and the paths that the page fetched.
 * @param {string} folder
 */
export async function runInChromium(folder) {
  /** @type {string[]} */
  const fetched = [];
  const server = createServer(async (request, response) => {
    const path = decodeURIComponent(new URL(request.url ?? "", "http://localhost").pathname);
    fetched.push(path);
    const data = await readFile(join(folder, path)).catch(() => undefined);
    response.writeHead(data ? 200 : 404, { "content-type": contentTypes[extname(path)] ?? "text/plain" }).end(data);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const { port } = /** @type {AddressInfo} */ (server.address());
    return { result: await titleOf(`http://127.0.0.1:${port}/index.html`), fetched };
  } finally {
    server.close();
  }
}

/**
 * @param {string} url
 * @returns {Promise<unknown>}
 */
async function titleOf(url) {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    const failed = new Promise((_, reject) => page.on("pageerror", reject));
    await Promise.race([failed, page.goto(url).then(() => page.waitForFunction("document.title"))]);
    return JSON.parse(await page.title());
  } finally {
    await browser.close();
  }
}
