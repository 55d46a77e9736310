// The manual's steps to install and run the package, under each package manager.
// The project owns no name in a registry, so none of them may look one up.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, globSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { checkout, only, outlined, project, samplePath, write } from "./project.js";
import { serveRegistry } from "./registry.js";

/** @import { TestContext } from "node:test" */

const manual = readFileSync(join(checkout, "docs/npm.md"), "utf8");
const sample = readFileSync(samplePath);

/** @param {string} name */
const binOf = (name) => join(import.meta.dirname, "../node_modules", name, "bin");

/**
 * @typedef {object} Manager
 * @property {string} command
 * @property {string} script  that the command runs
 * @property {string} restore  the arguments that install from the lock file
 * @property {(registry: string) => Record<string, string>} [settings]
 */

/** @type {Record<string, Manager>} */
const managers = {
  npm: { command: "npm", script: join(dirname(process.execPath), "npm"), restore: "ci --omit=optional --no-audit" },
  "pnpm 10": {
    command: "pnpm",
    script: join(binOf("pnpm"), "pnpm.cjs"),
    restore: "install --frozen-lockfile --no-optional",
  },
  "Yarn 1": {
    command: "yarn",
    script: join(binOf("yarn"), "yarn.js"),
    restore: "install --frozen-lockfile --ignore-optional",
    settings: (registry) => ({ YARN_REGISTRY: registry, YARN_DISABLE_SELF_UPDATE_CHECK: "true" }),
  },
  "Yarn 4": {
    command: "yarn",
    script: join(binOf("@yarnpkg/cli-dist"), "yarn.js"),
    restore: "install --immutable",
    settings: (registry) => ({
      YARN_NPM_REGISTRY_SERVER: registry,
      YARN_HTTPS_PROXY: registry,
      YARN_UNSAFE_HTTP_WHITELIST: "127.0.0.1",
      YARN_ENABLE_TELEMETRY: "0",
    }),
  },
};

/**
 * Returns a project that has the packed file and the manual's script, and a way to run a package manager in it.
 * It lies apart from the other tests' project, whose installed package it would otherwise find.
 * @param {TestContext} t
 * @param {Manager} manager
 */
async function setUp(t, { script, settings }) {
  const top = mkdtempSync(join(tmpdir(), "wasm-outline-install-"));
  t.after(() => rmSync(top, { recursive: true }));
  const app = join(top, "app");
  const packageJSON = /^```json\n([^]*?)^```/m.exec(manual)?.[1] ?? assert.fail("the manual has no package.json");
  write(app, { "package.json": packageJSON, "app.wasm": sample });
  cpSync(only(project, "release/*.tgz").path, join(app, "vendor/wasm-outline-9.8.7.tgz"));

  const registry = await serveRegistry(t);
  const HOME = join(top, "home");
  const PATH = [dirname(process.execPath), "/usr/bin", "/bin"].join(delimiter);
  // For root, Yarn 1 would use a cache outside HOME, and find another build of this version there.
  const env = { PATH, HOME, YARN_CACHE_FOLDER: join(HOME, "cache"), ...registry.env, ...settings?.(registry.url) };
  const run = (/** @type {string} */ args) =>
    promisify(execFile)(process.execPath, [script, ...args.split(" ")], { cwd: app, env });
  const uninstall = () => {
    for (const path of [HOME, join(app, "node_modules"), join(app, ".yarn"), join(app, ".pnp.cjs")]) {
      rmSync(path, { recursive: true, force: true });
    }
  };
  return { app, run, uninstall, requests: registry.requests };
}

for (const [name, manager] of Object.entries(managers)) {
  test(`${name} installs and runs the package, and never asks the registry for it`, async (t) => {
    const { app, run, uninstall, requests } = await setUp(t, manager);
    const step = new RegExp(`^${manager.command} (.* \\./vendor/\\S+)`, "m").exec(manual);
    await run(step?.[1].replace("VERSION", "9.8.7") ?? assert.fail(`the manual has no step for ${name}`));

    // As in a fresh clone, before and after installing.
    uninstall();
    await assert.rejects(run("run shrink"));
    await run(manager.restore);
    await run("run shrink");
    assert.deepEqual(readFileSync(join(app, "app.small.wasm")), outlined(sample));
    assert.deepEqual(requests.filter((request) => /wasm-outline|^CONNECT/.test(request)), []);

    // The stand-in would have seen a look-up.
    await assert.rejects(run("add some-other-package"));
    assert.ok(requests.includes("GET /some-other-package"), String(requests));
  });
}

test("no page of the manual has a command that would fetch the package by name", () => {
  for (const page of globSync(["*.md", "docs/*.md"], { cwd: checkout })) {
    const fetching = /\b(npx|pnpx|bunx|dlx|npm (exec|install|i)|(pnpm|yarn) add)( -\S+)* @?wasm-outline/;
    assert.doesNotMatch(readFileSync(join(checkout, page), "utf8"), fetching, page);
  }
});
