// Sites that are outlined after they were built, as Chromium sees them: both for a
// visitor who has the old site in the cache, and for a new one.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { after, test } from "node:test";
import { generateSW } from "workbox-build";
import { contentTypes, launchChromium } from "./browser.js";
import { folderWith, mixOf, outlined, program, repetitiveModule, runTool } from "./project.js";

/** @import { AddressInfo } from "node:net" */
/** @import { TestContext } from "node:test" */
/** @import { Page } from "playwright-core" */

const module = repetitiveModule(1);
const before = { mix: mixOf(module), bytes: module.length };
const afterwards = { ...before, bytes: outlined(module).length };

const browser = await launchChromium();
after(() => browser.close());

/** @param {string | Uint8Array} data */
function integrity(data) {
  return `sha384-${createHash("sha384").update(data).digest("base64")}`;
}

/**
 * Returns a script that runs a module, and reports in the page's title.
 * @param {string} url
 * @param {RequestInit} options
 */
function loader(url, options = {}) {
  return `fetch("${url}", ${JSON.stringify(options)}).then(async (response) => {
    const bytes = await response.arrayBuffer();
    const { instance } = await WebAssembly.instantiate(bytes);
    return { mix: instance.exports.mix(1), bytes: bytes.byteLength };
  }).catch(String).then((result) => document.title ||= JSON.stringify(result));`;
}

/** Stands first in a page, so that a script which is refused fails the test at once. */
const reportErrors = `<script src="errors.js"></script>`;
const errorsScript = `for (const type of ["error", "securitypolicyviolation"]) {
  addEventListener(type, () => document.title = JSON.stringify(type), true);
}`;

/**
 * Serves a folder on loopback. What lies in assets/ is cached for good, and nothing else is.
 * @param {TestContext} t
 * @param {string} folder
 */
async function serve(t, folder) {
  const server = createServer(async (request, response) => {
    const path = new URL(request.url ?? "", "http://localhost").pathname;
    const data = await readFile(join(folder, path)).catch(() => undefined);
    response.writeHead(data ? 200 : 404, {
      "content-type": contentTypes[extname(path)] ?? "text/plain",
      "cache-control": path.startsWith("/assets/") ? "max-age=31536000, immutable" : "no-cache",
    }).end(data);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const { port } = /** @type {AddressInfo} */ (server.address());

  /** Returns a visitor with an empty cache. */
  return async () => {
    const context = await browser.newContext();
    t.after(() => context.close());
    const page = await context.newPage();
    const visit = async () => {
      await page.goto(`http://127.0.0.1:${port}/index.html`);
      await page.waitForSelector("title", { state: "attached" }); // Polling an expression needs eval, which a policy forbids.
      return JSON.parse(await page.title());
    };
    return { page, visit };
  };
}

/** @param {string} folder */
function outlineInPlace(folder) {
  execFileSync(program, [folder, "--in-place", "--quiet"]);
}

/**
 * Requires that a site without a service worker runs the old module, and after outlining the new one.
 * @param {TestContext} t
 * @param {string} folder
 */
async function visitTwice(t, folder) {
  const newVisitor = await serve(t, folder);
  const returning = await newVisitor();
  assert.deepEqual(await returning.visit(), before);
  outlineInPlace(folder);
  assert.deepEqual(await returning.visit(), afterwards);
  assert.deepEqual(await (await newVisitor()).visit(), afterwards);
}

test("files that are cached for good, with digests of each other", async (t) => {
  const script = loader("assets/app-Bu87Kycj.wasm", { integrity: integrity(module) });
  await visitTwice(t, folderWith({
    "index.html": `${reportErrors}<script src="assets/index-Cx91Lmzq.js" integrity="${integrity(script)}"></script>`,
    "errors.js": errorsScript,
    "assets/index-Cx91Lmzq.js": script,
    "assets/app-Bu87Kycj.wasm": module,
  }));
});

test("a policy that allows an inline script by its digest", async (t) => {
  const script = loader("app.wasm", { integrity: integrity(module) });
  const importMap = JSON.stringify({ integrity: { "./boot.js": integrity(script) } }, null, 2);
  const policy = `script-src 'self' 'wasm-unsafe-eval' '${integrity(importMap)}'`;
  await visitTwice(t, folderWith({
    "index.html": `<meta http-equiv="Content-Security-Policy" content="${policy}">${reportErrors}
      <script type="importmap">${importMap}</script>
      <script type="module" src="boot.js"></script>`.replaceAll("\n", "\r\n"),
    "errors.js": errorsScript,
    "boot.js": script,
    "app.wasm": module,
  }));
});

/**
 * Installs a service worker, and waits until it controls the page.
 * @param {Page} page
 * @param {string} script
 */
async function install(page, script) {
  await page.evaluate(`navigator.serviceWorker.register("${script}").then(() => {})`);
  await page.waitForFunction("navigator.serviceWorker.controller");
}

test("Angular's service worker takes the new version", async (t) => {
  const app = folderWith({
    "dist/index.html": `<script>${loader("app.wasm")}</script>`,
    "dist/app.wasm": module,
    "config.json": JSON.stringify({
      index: "/index.html",
      assetGroups: [{ name: "app", resources: { files: ["/index.html", "/app.wasm"] } }],
    }),
  });
  const dist = join(app, "dist");
  const { status, output } = runTool("ngsw-config", ["dist", "config.json"], app);
  assert.equal(status, 0, output);
  cpSync(new URL(import.meta.resolve("@angular/service-worker/ngsw-worker.js")), join(dist, "ngsw-worker.js"));

  /**
   * Does what Angular's SwUpdate.checkForUpdate does, and requires that the worker is still well.
   * @param {Page} page
   */
  async function checkForUpdate(page) {
    const found = await page.evaluate(`new Promise((resolve) => {
      navigator.serviceWorker.onmessage = ({ data }) => data.type == "OPERATION_COMPLETED" && resolve(data.result);
      navigator.serviceWorker.controller.postMessage({ action: "CHECK_FOR_UPDATES", nonce: 1 });
    })`);
    assert.match(await page.evaluate(`fetch("ngsw/state").then((state) => state.text())`), /Driver state: NORMAL/);
    return found;
  }

  const newVisitor = await serve(t, dist);
  const returning = await newVisitor();
  await returning.visit();
  await install(returning.page, "ngsw-worker.js");
  await checkForUpdate(returning.page);
  assert.deepEqual(await returning.visit(), before);

  outlineInPlace(dist);
  assert.equal(await checkForUpdate(returning.page), true);
  assert.deepEqual(await returning.visit(), afterwards);

  const first = await newVisitor();
  await first.visit();
  await install(first.page, "ngsw-worker.js");
  assert.deepEqual(await first.visit(), afterwards);
  await checkForUpdate(first.page);
});

test("Workbox's service worker takes the new version", async (t) => {
  // The page holds the module's digest, so the revisions of both have to follow.
  const dist = folderWith({
    "index.html": `<script>${loader("app.wasm", { integrity: integrity(module) })}</script>`,
    "app.wasm": module,
  });
  const options = { skipWaiting: true, clientsClaim: true, inlineWorkboxRuntime: true };
  await generateSW({ ...options, globDirectory: dist, globPatterns: ["*.{html,wasm}"], swDest: join(dist, "sw.js") });

  const returning = await (await serve(t, dist))();
  await returning.visit();
  await install(returning.page, "sw.js");
  outlineInPlace(dist);
  await returning.page.evaluate(`navigator.serviceWorker.ready.then(async (registration) => {
    const replaced = new Promise((resolve) => navigator.serviceWorker.oncontrollerchange = resolve);
    await registration.update();
    if (!registration.installing && !registration.waiting) {
      throw new Error("the worker has not changed");
    }
    await replaced;
  })`);
  assert.deepEqual(await returning.visit(), afterwards);
});
