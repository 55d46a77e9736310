// The cache of the plugins and the loader, seen through Rollup. A stand-in for the program counts its runs.

import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, readdirSync, rmSync, truncateSync, utimesSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { rollup } from "rollup";
import { crashLine, folderWith, only, outlined, program, repetitiveModule, requireInstalled } from "./project.js";
import { withSourceMap, write } from "./project.js";

/** @import { BundlerOptions } from "../npm/types/index.js" */
/** @import { Files } from "./project.js" */

const module = repetitiveModule(1);

/**
 * @param {Files} files
 * @param {string} first  what the stand-in does before it runs the program
 */
function setUp(files = {}, first = "") {
  const app = folderWith({ "main.js": `export { default } from "./app.wasm?url";`, "app.wasm": module, ...files });
  const [standIn, runs, cache] = ["program", "runs", "cache"].map((name) => join(app, name));
  const script = `#!/bin/sh\ncd ${app}\nprintf x >>runs\n${first}\nexec ${program} "$@"\n`;
  write(app, { program: script });
  chmodSync(standIn, 0o755);
  process.env.WASM_OUTLINE_BINARY = standIn;

  /** Builds the app, and returns how often the program ran. */
  async function build(/** @type {BundlerOptions} */ options = {}) {
    write(app, { runs: "" });
    rmSync(join(app, "dist"), { recursive: true, force: true });
    const plugins = requireInstalled("wasm-outline/vite").default({ cache, ...options });
    const bundle = await rollup({ input: join(app, "main.js"), plugins, logLevel: "silent" });
    await bundle.write({ dir: join(app, "dist"), sourcemap: true });
    return readFileSync(runs).length;
  }
  return { app, cache, script, build, built: () => only(app, "dist/assets/*.wasm") };
}

test("the program runs again only for other bytes, other options or another program", async () => {
  const { app, script, build, built } = setUp();
  assert.deepEqual([await build(), await build()], [1, 0]);
  assert.deepEqual(built().data, outlined(module));
  assert.deepEqual([await build({ target: "web" }), await build({ target: "web" })], [1, 0]);
  assert.deepEqual(built().data, outlined(module, "--target=web"));
  assert.deepEqual([await build(), await build({ cache: false })], [0, 1]);

  write(app, { program: `${script}# a new version` });
  assert.equal(await build(), 1);
  write(app, { "app.wasm": repetitiveModule(2, "small") });
  assert.equal(await build(), 1);
});

test("it runs again when a source map comes or changes, or the previous release does", async () => {
  const withMap = (/** @type {number} */ line) => withSourceMap("app.wasm", module, line);
  const { app, build, built } = setUp({ "app.wasm": withMap(6)["app.wasm"] });
  assert.deepEqual([await build(), await build()], [1, 0]);
  for (const line of [6, 7]) {
    write(app, withMap(line));
    assert.deepEqual([await build(), await build()], [1, 0]);
    assert.equal(crashLine(built().path), line);
  }

  write(app, { "app.wasm": module });
  const options = { previous: join(app, "shipped") };
  assert.deepEqual([await build(options), await build(options)], [1, 0]);
  write(app, { "shipped/app.wasm": outlined(module) });
  assert.deepEqual([await build(options), await build(options)], [1, 0]);
});

test("a damaged entry is made again, and a cache that cannot be written fails no build", async () => {
  const { app, cache, build, built } = setUp();
  await build();
  const { name, data } = only(cache, "*");
  const flipped = Buffer.from(data);
  flipped[flipped.indexOf("mix")] ^= 1;
  for (const damaged of [flipped, data.subarray(0, 100), ""]) {
    write(cache, { [name]: damaged });
    assert.deepEqual([await build(), await build()], [1, 0]);
    assert.deepEqual(built().data, outlined(module));
  }
  assert.equal(await build({ cache: join(app, "main.js/cache") }), 1);
});

test("beyond its bound the cache loses what has gone unused the longest, and nothing of another's", async () => {
  const { cache, build } = setUp();
  await build();
  const used = only(cache, "*").name;
  const [old, recent, foreign] = ["0".repeat(64), "1".repeat(64), "notes.txt"];
  for (const [age, name] of [recent, old, foreign, used].entries()) {
    if (name !== used) {
      write(cache, { [name]: "" });
      truncateSync(join(cache, name), 300e6);
    }
    utimesSync(join(cache, name), 1000 - age, 1000 - age);
  }
  await build();
  await build({ level: "z" });
  assert.deepEqual([used, old, recent, foreign].map((name) => existsSync(join(cache, name))), [true, false, true, true]);
  assert.equal(readdirSync(cache).length, 4);
});

test("builds that run at once, as for a server and a browser, share one run", async () => {
  const { app, cache } = setUp();
  const build = () => rollup({ input: join(app, "main.js"), plugins: requireInstalled("wasm-outline/vite").default({ cache }) });
  await Promise.all([build(), build(), build()]);
  assert.equal(readFileSync(join(app, "runs")).length, 1);
});

test("modules are outlined side by side", { skip: availableParallelism() < 2 && "it needs two processors" }, async () => {
  // Each run waits for the other to start, and gives up after twenty seconds.
  const meet = `timeout 20 sh -c 'until grep -q xx runs; do sleep 0.05; done' || exit 1`;
  const main = `export { default as a } from "./app.wasm?url"; export { default as b } from "./b.wasm?init";`;
  const { build } = setUp({ "main.js": main, "b.wasm": repetitiveModule(2, "small") }, meet);
  assert.equal(await build(), 2);
});
