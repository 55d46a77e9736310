// Runs once, before the tests: makes a release for this machine, and installs its
// npm package in a new project, as a user would. The tests work below that project.

import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const checkout = join(import.meta.dirname, "../..");
const project = realpathSync(mkdtempSync(join(tmpdir(), "wasm-outline-test-")));

export function globalSetup() {
  const platform = execFileSync("go", ["env", "GOOS", "GOARCH"], { encoding: "utf8" }).trim().replace(/\s+/, "/");
  execFileSync("go", ["run", "./cmd/release", "-o", join(project, "release"), "-version", "v9.8.7", "-only", platform], { cwd: checkout });

  writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
  const flags = ["--offline", "--ignore-scripts", "--no-audit", "--loglevel=error", `--cache=${join(project, "npm-cache")}`];
  execFileSync("npm", ["install", "--save-dev", ...flags, "./release/wasm-outline-9.8.7.tgz"], { cwd: project });
  process.env.WASM_OUTLINE_TEST_PROJECT = project;
}

export function globalTeardown() {
  rmSync(project, { recursive: true, force: true });
}
