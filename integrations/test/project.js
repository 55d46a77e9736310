// The project that release.js made, and apps and modules to try in it.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { globSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { SourceMap, createRequire } from "node:module";
import { dirname, join } from "node:path";

/** @typedef {Record<string, string | Uint8Array>} Files */

export const checkout = join(import.meta.dirname, "../..");
export const samplePath = join(checkout, "docs/sample/sample.wasm");

export const project = process.env.WASM_OUTLINE_TEST_PROJECT ?? assert.fail("run the tests with `npm test`");

/** The require of a script in the project, which sees only the packed files. */
export const requireInstalled = createRequire(join(project, "package.json"));

export const program = join(project, `node_modules/wasm-outline/programs/${process.platform}-${process.arch}/wasm-outline`);

/**
 * Returns a new folder in the project.
 * @param {Files} files
 */
export function folderWith(files) {
  const folder = mkdtempSync(join(project, "app-"));
  write(folder, files);
  return folder;
}

/**
 * @param {string} folder
 * @param {Files} files
 */
export function write(folder, files) {
  for (const [name, data] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), data);
  }
}

/**
 * Returns the one file that a pattern matches.
 * @param {string} folder
 * @param {string} pattern
 */
export function only(folder, pattern) {
  const names = globSync(pattern, { cwd: folder });
  assert.equal(names.length, 1, `${pattern} in ${globSync("**", { cwd: folder })}`);
  const path = join(folder, names[0]);
  return { name: names[0], path, data: readFileSync(path) };
}

/**
 * Runs a command of one of our development packages, such as vite.
 * @param {string} name
 * @param {string[]} args
 * @param {string} cwd
 */
export function runTool(name, args, cwd) {
  const command = join(import.meta.dirname, "../node_modules/.bin", name);
  const { status, stdout, stderr } = spawnSync(command, args, { cwd, encoding: "utf8" });
  return { status, output: stdout + stderr };
}

/**
 * Returns what the program itself makes of a module.
 * @param {Uint8Array} module
 * @param {string[]} flags
 */
export function outlined(module, ...flags) {
  const output = execFileSync(program, ["-", "-o", "-", "-q", ...flags], { input: module });
  assert.ok(output.length < module.length, "there is nothing to outline");
  return output;
}

/**
 * Returns some of a module's digests, as a script might record them. The first suits fetch's integrity.
 * @param {Uint8Array} module
 */
export function digestsOf(module) {
  const digest = (/** @type {string} */ algorithm) => createHash(algorithm).update(module).digest();
  return [
    `sha256-${digest("sha256").toString("base64")}`,
    `sha384-${digest("sha384").toString("base64")}`,
    digest("sha512").toString("hex").toUpperCase(),
    digest("sha1").toString("hex"),
    digest("md5").toString("hex"),
  ];
}

/**
 * Returns an app that has the browser check lib/app.wasm against a digest, which is in a script of its own.
 * Its title is mix(1), and the digests.
 * @param {Uint8Array} module
 * @returns {Files}
 */
export function checkingApp(module) {
  return {
    "lib/app.wasm": module,
    "boot/digests.js": `export default ${JSON.stringify(digestsOf(module))};`,
    "main.js": `
      const url = new URL("./lib/app.wasm", import.meta.url);
      const { default: digests } = await import("./boot/digests.js");
      const { instance } = await WebAssembly.instantiateStreaming(fetch(url, { integrity: digests[0] }));
      document.title = JSON.stringify([instance.exports.mix(1), digests]);`,
  };
}

/** So many functions make a module too large for Vite to inline, and so few leave it small enough. */
const functionCounts = { large: 150, small: 20 };

/**
 * Returns a module with much repeated code. Its export `mix` computes a number
 * that depends on the seed, and `crash`, the last function, traps.
 * @param {number} seed
 * @param {keyof typeof functionCounts} size
 */
export function repetitiveModule(seed, size = "large") {
  const indices = [...Array(functionCounts[size]).keys()];
  const round = (/** @type {number} */ factor) => `i32.const 13 i32.rotl i32.const ${factor} i32.mul local.get 0 i32.xor`;
  const rounds = [0x1b873593, 0x2c1b3c6d, 0x297a2d39, 0x27d4eb2f].map(round).join(" ");
  const text = `(module
    ${indices.map((i) => `(func (param i32) (result i32) local.get 0 ${rounds} i32.const ${seed + i} i32.add)`).join("\n")}
    (func (export "mix") (param i32) (result i32) local.get 0 ${indices.map((i) => `call ${i}`).join(" ")})
    (func (export "crash") unreachable))`;
  return execFileSync(program, ["convert", "-", "--to", "binary"], { input: text });
}

/**
 * Returns mix(1) under V8.
 * @param {Uint8Array<ArrayBuffer>} module
 */
export function mixOf(module) {
  return exportsOf(module).mix(1);
}

/** @param {Uint8Array<ArrayBuffer>} module */
function exportsOf(module) {
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(module));
  return /** @type {{ mix(x: number): number, crash(): never }} */ (exports);
}

/**
 * Returns the offset at which V8 says that `crash` traps.
 * @param {Uint8Array<ArrayBuffer>} module
 */
function crashOffset(module) {
  try {
    return exportsOf(module).crash();
  } catch (error) {
    assert.ok(error instanceof WebAssembly.RuntimeError);
    return Number(/wasm-function\[\d+\]:(0x[0-9a-f]+)/.exec(String(error.stack))?.[1]);
  }
}

/**
 * Returns a module's file and its source map's, which puts the trap at a line of crash.c.
 * @param {string} path  of the module
 * @param {Uint8Array<ArrayBuffer>} module
 * @param {number} line  from 0
 * @returns {Files}
 */
export function withSourceMap(path, module, line) {
  const name = (/** @type {string} */ text) => [text.length, ...Buffer.from(text)];
  const link = [...name("sourceMappingURL"), ...name(`${path.split("/").at(-1)}.map`)];
  const mappings = [crashOffset(module), 0, line, 0].map(vlq).join("");
  return {
    [path]: Buffer.from([...module, 0, link.length, ...link]),
    [`${path}.map`]: JSON.stringify({ version: 3, sources: ["crash.c"], sourcesContent: ["secret"], names: [], mappings }),
  };
}

/** @param {number} natural */
function vlq(natural) {
  const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const groups = [...(natural * 2).toString(32)].reverse().map((digit) => parseInt(digit, 32));
  return groups.map((group, i) => alphabet[i < groups.length - 1 ? group + 32 : group]).join("");
}

/**
 * Follows a built module's link to its source map, and returns the line that it gives for the trap.
 * @param {string} path
 */
export function crashLine(path) {
  const module = readFileSync(path);
  const [link] = WebAssembly.Module.customSections(new WebAssembly.Module(module), "sourceMappingURL");
  const mapPath = join(dirname(path), Buffer.from(link).subarray(1).toString());
  const entry = new SourceMap(JSON.parse(readFileSync(mapPath, "utf8"))).findEntry(0, crashOffset(module));
  assert.ok("originalLine" in entry, "the map does not reach the trap");
  assert.equal(entry.generatedColumn, crashOffset(module));
  return entry.originalLine;
}

/**
 * Returns a module, and two releases of it. The first has fewer helpers
 * than it could, so the program makes the second only by following it.
 */
export function releases() {
  const module = readFileSync(samplePath);
  // The sample imports only WASI, but a bundler's modules run in a JavaScript engine.
  const shipped = outlined(module, "--target=js", "--max-helpers=25");
  const next = outlined(module, "--target=js", `--previous=${folderWith({ "app.wasm": shipped })}`);
  assert.ok(!next.equals(outlined(module, "--target=js")), "the previous release makes no difference");
  return { module, shipped, next };
}
