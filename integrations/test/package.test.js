// The release's files, the command, and the API.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { checkout, crashLine, folderWith, only, outlined, program, project } from "./project.js";
import { repetitiveModule, requireInstalled, runTool, samplePath, withSourceMap } from "./project.js";

/** @type {typeof import("../npm/types/index.js")} */
const { outline, outlineSync, size } = requireInstalled("wasm-outline");

const sample = readFileSync(samplePath);
const command = join(project, "node_modules/.bin/wasm-outline");

test("the archive's program runs outside the checkout, and comes with its notices", () => {
  const folder = folderWith({});
  execFileSync("tar", ["-xzf", only(project, "release/*.tar.gz").path, "--strip-components=1"], { cwd: folder });
  const run = (/** @type {string[]} */ ...args) => execFileSync("./wasm-outline", args, { cwd: folder, encoding: "utf8" });
  assert.equal(run("--version"), "wasm-outline version v9.8.7\n");
  assert.ok(JSON.parse(run("docs/sample/sample.wasm", "-o", "out.wasm", "-q", "--json", "-")).helpers > 0);
  only(folder, "docs/usage.md");

  const notices = only(folder, "THIRD_PARTY_NOTICES.txt").data.toString();
  assert.doesNotMatch(notices, /: (\.\.)?\//, "a notice is named by a path of this machine");
  const buildInfo = execFileSync("go", ["version", "-m", join(folder, "wasm-outline")], { encoding: "utf8" });
  const linked = [...buildInfo.matchAll(/^\tdep\t(\S+)\t(\S+)/gm)];
  assert.ok(linked.length > 0);
  for (const [, path, version] of linked) {
    assert.ok(notices.includes(`\n${path} ${version}: `), `no notice for ${path}`);
  }
});

test("the archive's program is static", { skip: process.platform !== "linux" }, () => {
  assert.match(spawnSync("ldd", [program], { encoding: "utf8" }).stderr, /not a dynamic executable/);
});

test("the command passes on input, output and exit codes, with only Node.js on PATH", () => {
  const env = { PATH: dirname(process.execPath) };
  assert.deepEqual(execFileSync(command, ["-", "-o", "-", "-q"], { input: sample, env }), outlined(sample));
  assert.equal(spawnSync(command, ["size", samplePath, "--no-brotli", "--max-size=1KB"], { env }).status, 3);
  assert.equal(spawnSync(command, ["missing.wasm", "-o", "-"], { env }).status, 1);
});

test("the manual's recipe fits an upload into a compressed limit, or changes nothing", () => {
  const manual = readFileSync(join(checkout, "docs/pipelines.md"), "utf8");
  const recipe = /^room=[^]*?(?=^```)/m.exec(manual)?.[0] ?? assert.fail("the manual has no recipe");
  const script = readFileSync(import.meta.filename);
  const folder = folderWith({ "worker.js": script, "app.wasm": sample });
  const module = () => only(folder, "app.wasm").data;
  // Wrangler measures it so.
  const upload = () => gzipSync(Buffer.concat([module(), script])).length;
  const fit = (/** @type {number} */ limit) =>
    spawnSync("sh", ["-c", recipe], { cwd: folder, env: { PATH: `${dirname(command)}:${process.env.PATH}`, LIMIT: String(limit) } });

  const before = upload();
  assert.equal(fit(Math.round(before * 0.6)).status, 3);
  assert.deepEqual(module(), sample);
  const limit = Math.round(before * 0.95);
  assert.equal(fit(limit).status, 0);
  assert.ok(upload() <= limit, `${upload()} bytes are over ${limit}`);
  assert.ok(WebAssembly.validate(module()));
});

test("a signal to the command reaches the program", async () => {
  const pipe = join(folderWith({}), "input.wasm");
  execFileSync("mkfifo", [pipe]);
  const child = spawn(command, [pipe, "-o", "-"]);
  // Opening a named pipe waits for its reader, and the streams close only once the program has ended.
  const writer = await open(pipe, "w");
  child.kill("SIGTERM");
  child.stdout.resume();
  child.stderr.resume();
  const [code, signal] = await once(child, "close");
  await writer.close();
  assert.ok(signal === "SIGTERM" || code === 130, `it ended with ${signal ?? code}`);
});

test("without a program for its platform, the command says what to do", (t) => {
  const folder = mkdtempSync(join(tmpdir(), "wasm-outline-alone-"));
  t.after(() => rmSync(folder, { recursive: true }));
  cpSync(join(project, "node_modules/wasm-outline"), folder, { recursive: true, filter: (path) => !path.endsWith("programs") });
  const script = join(folder, "bin/wasm-outline.js");
  const { status, stderr } = spawnSync(script, ["--version"], { encoding: "utf8" });
  assert.equal(status, 1);
  assert.match(stderr, /^wasm-outline: this package has no program for \w+-\w+; .*WASM_OUTLINE_BINARY.*\n$/);
  const env = { ...process.env, WASM_OUTLINE_BINARY: program };
  assert.match(execFileSync(script, ["--version"], { env, encoding: "utf8" }), /v9\.8\.7/);
});

test("outline takes every kind of input, and gives the program's bytes", async () => {
  const want = outlined(sample);
  const folder = folderWith({ size: sample, "-é 1%.wasm": sample });
  process.chdir(folder);
  const view = Buffer.concat([Buffer.from("pad"), sample]).subarray(3);
  for (const input of [samplePath, "size", "-é 1%.wasm", pathToFileURL("-é 1%.wasm"), view, new Uint8Array(sample).buffer]) {
    const { module, before, after, helpers } = await outline(input);
    assert.deepEqual(module, want);
    assert.deepEqual([before.file, after.file], [sample.length, want.length]);
    assert.ok(helpers > 0);
  }
  assert.deepEqual(outlineSync(sample).module, want);
  assert.equal(readdirSync(folder).length, 2);
});

test("outline takes a script by its path, compressed or not, or as bytes with a name", async () => {
  const scriptOf = (/** @type {Buffer} */ module) => Buffer.from(`load("data:;base64,${module.toString("base64")}");`);
  const module = repetitiveModule(1);
  const [script, want] = [module, outlined(module)].map(scriptOf);
  const folder = folderWith({ "a.js": script, "b.js.gz": gzipSync(script) });
  for (const name of ["a.js", "b.js.gz"]) {
    assert.deepEqual((await outline(join(folder, name))).module, want);
  }
  assert.deepEqual((await outline(script, { name: "a.js" })).module, want);
});

test("options are flags", async () => {
  const options = { renumber: true, verify: false, multivalue: true, keep: ["dl*", 61], maxHelpers: 9, fit: undefined };
  const { module } = await outline(sample, { ...options, args: ["-Oz"] });
  assert.deepEqual(module, outlined(sample, "--renumber", "--enable-multivalue", "--keep=dl*", "--keep=61", "--max-helpers=9", "-Oz"));
});

test("every option in the types is a flag of the program", () => {
  const types = readFileSync(join(checkout, "integrations/npm/types/index.d.ts"), "utf8");
  for (const [name, args] of Object.entries({ OutlineOptions: ["--help"], SizeOptions: ["size", "--help"] })) {
    const help = execFileSync(program, args, { encoding: "utf8" });
    const members = types.split(`interface ${name} {`)[1].split("\n}")[0];
    for (const [, option] of members.matchAll(/^ {2}(?!args\?|multivalue\?)(\w+)\?:/gm)) {
      assert.match(help, new RegExp(`--${option.replace(/[A-Z]/g, "-$&").toLowerCase()}\\s`));
    }
  }
});

test("side files come back under the names that the module links to", async () => {
  const folder = folderWith(withSourceMap("in.wasm", repetitiveModule(1), 6));
  const { module, sideFiles } = await outline(join(folder, "in.wasm"), { name: "out.wasm" });
  const output = folderWith({ "out.wasm": module, [sideFiles[0].name]: sideFiles[0].data });
  assert.equal(crashLine(join(output, "out.wasm")), 6);
});

test("failures carry the program's message and exit code, and leave nothing behind", async (t) => {
  const scratch = folderWith({});
  t.mock.property(process, "env", { ...process.env, TMPDIR: scratch });
  await assert.rejects(outline(sample.subarray(0, 999)), { exitCode: 1, message: /offset 0x/ });
  await assert.rejects(outline("missing.wasm"), { exitCode: 1, message: /missing\.wasm/ });
  await assert.rejects(outline(sample, { fit: "1KB" }), { exitCode: 3 });
  await assert.rejects(outline(sample, { name: "../out.wasm" }), /no folder/);
  // @ts-expect-error
  await assert.rejects(outline(42), /must be a path/);
  const large = Buffer.alloc(8 << 20);
  // @ts-expect-error
  await assert.rejects(outline(large, { levle: "z" }), { exitCode: 1, message: /--levle/ });
  // @ts-expect-error
  assert.throws(() => outlineSync(large, { levle: "z" }), { exitCode: 1, message: /--levle/ });
  assert.deepEqual(readdirSync(scratch), []);
});

test("size returns the saved report, and holds to budgets", async () => {
  const report = await size(sample, { brotli: false, groupBy: "scope", maxSize: ["1MB", "section:data=1MB"] });
  assert.equal(report.bytes, sample.length);
  assert.equal(report.sections?.reduce((sum, section) => sum + section.bytes, 0), sample.length);
  assert.equal(report.functions?.[0].name, "printf_core");
  assert.equal(report.brotli, undefined);
  assert.ok(report.groups?.length);
  await assert.rejects(size(samplePath, { brotli: false, maxSize: 1000 }), { exitCode: 3, message: /printf_core/ });

  const folder = folderWith({ "baseline.json": JSON.stringify(report) });
  execFileSync(program, ["diff", join(folder, "baseline.json"), samplePath, "--max-growth=0"]);
});

test("size takes a folder", async () => {
  const report = await size(folderWith({ "a.wasm": sample, "lib/b.wasm": sample }), { brotli: false });
  assert.deepEqual([report.kind, report.bytes], ["set", 2 * sample.length]);
  assert.deepEqual(report.files?.map(({ file }) => file), ["a.wasm", "lib/b.wasm"]);
});

test("the installed types suit a strict TypeScript project", () => {
  const modules = join(checkout, "integrations/node_modules");
  const declarations = { vite: "dist/node/index.d.ts", rollup: "dist/rollup.d.ts", esbuild: "lib/main.d.ts" };
  const paths = Object.fromEntries(Object.entries(declarations).map(([name, file]) => [name, [join(modules, name, file)]]));
  const typeRoots = [join(modules, "@types")];
  const compilerOptions = { strict: true, noEmit: true, skipLibCheck: true, module: "nodenext", types: ["node"], typeRoots, paths };
  const folder = folderWith({
    "tsconfig.json": JSON.stringify({ compilerOptions }),
    "use.ts": `
      import type { RollupOptions } from "rollup";
      import type { UserConfig } from "vite";
      import { outline, size } from "wasm-outline";
      import wasmOutline from "wasm-outline/vite";
      import forEsbuild from "wasm-outline/esbuild";
      import type { BuildOptions } from "esbuild";

      export const vite: UserConfig = { plugins: [wasmOutline({ level: "z" })] };
      export const rollup: RollupOptions = { plugins: [wasmOutline((path) => path.endsWith("a.wasm") && {})] };
      export const esbuild: BuildOptions = { plugins: [forEsbuild({ target: "web", cache: false })] };
      const { module } = await outline("app.wasm");
      await WebAssembly.compile(module);
      export const bytes: number = (await size(module)).bytes;
      // @ts-expect-error
      await outline(module, { level: "x" });`,
  });
  assert.deepEqual(runTool("tsc", [], folder), { status: 0, output: "" });
});

test("outline takes every kind of previous release, and gives the size of the update", async () => {
  const shipped = outlined(sample);
  const folder = folderWith({ "sample-Bu87Kycj.wasm": shipped });
  const { path } = only(folder, "*.wasm");
  for (const previous of [shipped, new Uint8Array(shipped).buffer, path, pathToFileURL(path), folder]) {
    const { module, update = Infinity } = await outline(sample, { previous });
    assert.deepEqual(module, shipped);
    assert.ok(update < 100, `the update takes ${update} bytes`);
  }
  assert.equal(outlineSync(sample).update, undefined);
  assert.throws(() => outlineSync(sample, { previous: join(folder, "missing.wasm") }), /missing\.wasm/);
});
