// The first step: reads the inputs and the event, and decides what is compared with what.

import { existsSync, mkdtempSync, readFileSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { baseOf, git, trustWorkspace } from "./git.js";
import { hasGo, programKey } from "./program.js";
import { fingerprint, setOutputs, variable } from "./runner.js";

/** @import { PullRequest } from "./git.js" */

/**
 * @typedef {object} Plan
 * @property {string} name
 * @property {string} folder  where the build runs
 * @property {string} build
 * @property {string[]} paths  from that folder
 * @property {string[]} maxSize
 * @property {string[]} maxGrowth
 * @property {string} groupBy
 * @property {boolean} brotli  whether to measure that size, which is slow
 * @property {boolean} allowMissing
 * @property {string} [base]  the commit to compare with. Without one, this commit's report becomes the baseline.
 * @property {number} [commentOn]  the number of the pull request
 * @property {string} programFolder
 * @property {string} baseline  the path of the saved report
 * @property {string} reports  the folder for the others
 */

export function plan() {
  if (variable("GITHUB_EVENT_NAME") === "pull_request_target") {
    throw new Error("use the event pull_request: pull_request_target would run a fork's build with a token that can write");
  }
  if (!/^\w[\w .()-]*$/.test(input("name"))) {
    throw new Error("the input name may hold only letters, digits, spaces and _ . ( ) -");
  }
  const folder = resolve(input("working-directory"));
  if (!existsSync(folder)) {
    throw new Error(`the input working-directory names ${folder}, which does not exist`);
  }
  // The base is built in another folder, where an absolute path would still lead to this one's modules.
  const paths = lines(input("path")).map((path) => (isAbsolute(path) ? relative(folder, path) || "." : path));
  if (paths.length === 0) {
    throw new Error("the input path must name a module or a folder");
  }
  const maxSize = lines(input("max-size"));
  const maxGrowth = lines(input("max-growth"));
  const brotli = [...maxSize, ...maxGrowth].some((budget) => budget.includes("brotli"));
  const build = input("build");

  trustWorkspace();
  /** @type {{ pull_request?: PullRequest, merge_group?: { base_sha: string } }} */
  const event = JSON.parse(readFileSync(variable("GITHUB_EVENT_PATH"), "utf8"));
  const base = event.pull_request ? baseOf(folder, event.pull_request) : event.merge_group?.base_sha;

  const program = programKey();
  const method = fingerprint([program, input("name"), input("working-directory"), build, String(brotli), ...paths]);
  const baselineKey = `wasm-outline-baseline-${method}-${base ?? git(folder, "rev-parse", "HEAD")}`;
  const scratch = variable("RUNNER_TEMP");

  /** @type {Plan} */
  const plan = {
    name: input("name"),
    folder,
    build,
    paths,
    maxSize,
    maxGrowth,
    groupBy: input("group-by"),
    brotli,
    allowMissing: isOn("allow-missing"),
    base,
    commentOn: isOn("comment") ? event.pull_request?.number : undefined,
    programFolder: join(scratch, program),
    baseline: join(scratch, `${baselineKey}.json`),
    reports: mkdtempSync(join(scratch, "wasm-outline-reports-")),
  };
  setOutputs({
    json: JSON.stringify(plan),
    "has-go": hasGo(),
    "program-folder": plan.programFolder,
    "program-key": program,
    baseline: plan.baseline,
    "baseline-key": baselineKey,
    reports: plan.reports,
  });
}

/** @param {string} name  of an input of action.yml */
function input(name) {
  return variable(`INPUT_${name.toUpperCase().replaceAll("-", "_")}`).trim();
}

/** @param {string} text */
function lines(text) {
  return text
    .split(/[\r\n]/)
    .map((line) => line.trim())
    .filter(Boolean);
}

/** @param {string} name */
function isOn(name) {
  const value = input(name).toLowerCase();
  if (value !== "true" && value !== "false") {
    throw new Error(`the input ${name} must be true or false, not ${JSON.stringify(input(name))}`);
  }
  return value === "true";
}
