// Apps built by webpack, with the loader from the packed files.

import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import webpack from "webpack";
import { runInChromium } from "./browser.js";
import { checkingApp, crashLine, digestsOf, folderWith, mixOf, only, outlined } from "./project.js";
import { releases, repetitiveModule, requireInstalled, withSourceMap, write } from "./project.js";

/** @import { Configuration, RuleSetRule } from "webpack" */

const module = repetitiveModule(1);
const plainApp = { "main.js": `console.log(new URL("./lib/app.wasm", import.meta.url));`, "lib/app.wasm": module };

/**
 * Builds an app's main.js into dist, and returns the errors.
 * @param {string} app
 * @param {RuleSetRule} rule  more members of the loader's rule
 * @param {Configuration} rest
 */
async function build(app, rule = {}, rest = {}) {
  const compiler = webpack({
    mode: "production",
    context: app,
    entry: "./main.js",
    optimization: { minimize: false },
    experiments: { asyncWebAssembly: true },
    module: {
      rules: [
        { test: /\.wasm$/, loader: "wasm-outline/webpack", ...rule },
        { resourceQuery: /url/, type: "asset/resource" },
      ],
    },
    ...rest,
    output: { path: join(app, "dist"), clean: { keep: "index.html" }, ...rest.output },
  });
  const stats = await promisify(compiler.run).call(compiler);
  await promisify(compiler.close).call(compiler);
  return stats?.compilation.errors.map((error) => error.message);
}

test("modules are outlined however they are imported, and run in Chromium", async () => {
  const modules = [1, 2, 3].map((seed) => repetitiveModule(seed));
  const app = folderWith({
    "dist/index.html": `<script src="main.js"></script>`,
    "main.js": `
      import url from "./url.wasm?url";
      import * as esm from "./esm.wasm";
      const mix = async (url) => (await WebAssembly.instantiateStreaming(fetch(url))).instance.exports.mix(1);
      document.title = JSON.stringify([await mix(url), await mix(new URL("./meta.wasm", import.meta.url)), esm.mix(1)]);`,
    "url.wasm": modules[0],
    "meta.wasm": modules[1],
    "esm.wasm": modules[2],
  });
  assert.deepEqual(await build(app), []);
  const dist = join(app, "dist");
  const built = globSync("*.wasm", { cwd: dist }).map((name) => only(dist, name).data);
  assert.deepEqual(new Set(built), new Set(modules.map((module) => outlined(module))));
  assert.deepEqual((await runInChromium(dist)).result, modules.map(mixOf));
});

test("options reach the program, and change the name", async () => {
  const app = folderWith(plainApp);
  await build(app);
  const first = only(app, "dist/*.wasm");
  await build(app, { options: { keep: 0 } });
  const second = only(app, "dist/*.wasm");
  assert.deepEqual(second.data, outlined(module, "--keep=0"));
  assert.notEqual(second.name, first.name);
});

test("a source map goes wherever its module does", async () => {
  const imported = `import { mix } from "./lib/app.wasm"; console.log(mix);`;
  /** @type {{ folder: string, main?: string, rule?: RuleSetRule, output?: Configuration["output"] }[]} */
  const cases = [
    { folder: "." },
    { folder: "static/lib", output: { assetModuleFilename: "static/[path][name].[contenthash][ext]" } },
    { folder: "a/b", rule: { generator: { outputPath: "a", filename: () => "b/[hash][ext]" } } },
    { folder: "wasm", main: imported, output: { webassemblyModuleFilename: "wasm/[id].[modulehash].wasm" } },
  ];
  for (const { folder, main = plainApp["main.js"], rule, output } of cases) {
    const app = folderWith({ "main.js": main, ...withSourceMap("lib/app.wasm", module, 6) });
    assert.deepEqual(await build(app, rule, { devtool: "source-map", output }), []);
    assert.equal(crashLine(only(join(app, "dist", folder), "*.wasm").path), 6);
  }
});

test("a build without source maps publishes none", async () => {
  const app = folderWith({ ...plainApp, ...withSourceMap("lib/app.wasm", module, 6) });
  for (const devtool of /** @type {const} */ ([false, "nosources-source-map", "eval-source-map"])) {
    assert.deepEqual(await build(app, {}, { devtool }), []);
    assert.deepEqual(globSync("dist/**/*.wasm.map", { cwd: app }), [], String(devtool));
  }
});

test("the cache does not keep a source map that has changed", async () => {
  const app = folderWith({ ...plainApp, ...withSourceMap("lib/app.wasm", module, 6) });
  /** @type {Configuration} */
  const cached = { devtool: "source-map", cache: { type: "filesystem", cacheDirectory: join(app, "cache") } };
  await build(app, {}, cached);
  write(app, { "lib/app.wasm.map": withSourceMap("lib/app.wasm", module, 7)["lib/app.wasm.map"] });
  await build(app, {}, cached);
  assert.equal(crashLine(only(app, "dist/*.wasm").path), 7);
});

test("a script's digests follow the module, in a cached build too, and the script's name follows them", async () => {
  const app = folderWith({ "dist/index.html": `<script src="main.js"></script>`, ...checkingApp(module) });
  /** @type {Configuration} */
  const rest = {
    devtool: "source-map",
    cache: { type: "filesystem", cacheDirectory: join(app, "cache") },
    optimization: { minimize: false, realContentHash: false },
    output: { filename: "main.js", chunkFilename: "chunk-[contenthash].js" },
  };
  assert.deepEqual(await build(app, {}, rest), []);
  const first = only(app, "dist/chunk-*.js");
  await build(app, {}, rest);
  assert.deepEqual((await runInChromium(join(app, "dist"))).result, [mixOf(module), digestsOf(outlined(module))]);

  await build(app, { options: { keep: 0 } }, rest);
  assert.notEqual(only(app, "dist/chunk-*.js").name, first.name);
});

test("a module comes from webpack's cache, and a digest that is recorded only later still follows it", async () => {
  const app = folderWith({ ...checkingApp(module), "boot/digests.js": "export default [];" });
  /** @type {string[]} */
  const built = [];
  /** @type {Configuration} */
  const rest = {
    cache: { type: "filesystem", cacheDirectory: join(app, "cache") },
    plugins: [({ hooks }) => hooks.compilation.tap("test", (c) => c.hooks.buildModule.tap("test", (m) => built.push(m.identifier())))],
  };
  const rule = { test: /\.wasm$|main\.js$/ };
  await build(app, rule, rest);
  assert.match(String(built.splice(0)), /app\.wasm/);
  write(app, { "boot/digests.js": checkingApp(module)["boot/digests.js"] });
  assert.deepEqual(await build(app, rule, rest), []);
  assert.doesNotMatch(String(built), /app\.wasm/);
  assert.ok(only(app, "dist/!(main).js").data.includes(JSON.stringify(digestsOf(outlined(module)))));

  await build(app, { ...rule, options: { target: "web" } }, rest);
  assert.deepEqual(only(app, "dist/*.wasm").data, outlined(module, "--target=web"));
});

test("a digest that cannot be updated fails the build by name", async () => {
  const main = `${plainApp["main.js"]} console.log(new URL("./boot.txt", import.meta.url));`;
  const app = folderWith({ ...plainApp, "main.js": main, "boot.txt": digestsOf(module)[0] });
  await assert.rejects(build(app), /\.txt records the digest that \S+app\.wasm had/);
});

/**
 * Runs the loader with no more than Turbopack gives it: no compilation, and no emitFile.
 * @param {string} app
 * @param {string} path
 */
async function loadAsTurbopack(app, path, options = {}, more = {}) {
  /** @type {string[]} */
  const warnings = [];
  /** @type {string[]} */
  const dependencies = [];
  const context = {
    _module: {},
    rootContext: app,
    resourcePath: join(app, path),
    sourceMap: true,
    getOptions: () => options,
    getLogger: () => ({ info() {}, warn: (/** @type {string} */ warning) => warnings.push(warning) }),
    addBuildDependency() {},
    addDependency: (/** @type {string} */ file) => dependencies.push(file),
    ...more,
  };
  const loader = requireInstalled("wasm-outline/webpack").default;
  const run = promisify((done) => loader.call({ ...context, async: () => done }, readFileSync(context.resourcePath)));
  const output = /** @type {Buffer<ArrayBuffer>} */ (await run());
  return { output, warnings, dependencies };
}

test("where no file can be emitted, a module is outlined, with a warning about its source map", async () => {
  const app = folderWith({ "package.json": "{}", ...withSourceMap("app.wasm", module, 6) });
  const { output, warnings } = await loadAsTurbopack(app, "app.wasm");
  assert.ok(output.length < module.length);
  assert.equal(mixOf(output), mixOf(module));
  assert.match(String(warnings), /app\.wasm: its source map .* not published.*Turbopack/);
  assert.deepEqual((await loadAsTurbopack(app, "app.wasm", { sourceMap: false })).warnings, []);
});

test("where no script can be updated, a module whose digest one records is left as it is", async () => {
  const packaged = repetitiveModule(2);
  const app = folderWith({
    ...checkingApp(module),
    "package.json": "{}",
    "out/_next/built.js": "",
    "node_modules/library/package.json": "{}",
    "node_modules/library/dist/library.wasm": packaged,
    "node_modules/library/boot.mjs": `export default "${digestsOf(packaged)[0]}";`,
  });
  const own = await loadAsTurbopack(app, "lib/app.wasm");
  assert.deepEqual(own.output, module);
  assert.match(String(own.warnings), /not outlined, as \S+digests\.js records its digest/);
  assert.ok(own.dependencies.includes(join(app, "main.js")), "a script that gains a digest would go unnoticed");
  assert.doesNotMatch(String(own.dependencies), /built\.js/, "each build would undo the bundler's cache");
  assert.deepEqual((await loadAsTurbopack(app, "node_modules/library/dist/library.wasm")).output, packaged);

  const rspack = { _compilation: { hooks: {}, compiler: { rspack: {} } } };
  assert.deepEqual((await loadAsTurbopack(app, "lib/app.wasm", {}, rspack)).output, module);
});

test("a module that the program refuses fails the build by name", async () => {
  const errors = await build(folderWith({ ...plainApp, "lib/app.wasm": module.subarray(0, -1) }));
  assert.match(String(errors), /app\.wasm: .*offset 0x/);
});

test("a module follows the previous release, whose names are all hash", async () => {
  const { module, shipped, next } = releases();
  const app = folderWith({
    ...plainApp,
    "lib/app.wasm": module,
    "dist/0123456789abcdef0123.wasm": shipped,
    "dist/123456789abcdef01234.wasm": outlined(repetitiveModule(1)),
  });
  assert.deepEqual(await build(app, { options: { previous: join(app, "dist") } }), []);
  assert.ok(only(app, "dist/*.wasm").data.equals(next));

  const previous = folderWith({ "app.wasm": shipped });
  write(app, { "package.json": "{}" });
  /** @type {string[]} */
  const folders = [];
  const more = { addContextDependency: (/** @type {string} */ folder) => folders.push(folder) };
  assert.ok((await loadAsTurbopack(app, "lib/app.wasm", { previous }, more)).output.equals(next));
  assert.deepEqual(folders, [previous]);
});
