// Builds the modules, and writes the reports. A breach is an output and no
// failure, so that the later steps still save the baseline and comment.

import { spawnSync } from "node:child_process";
import { appendFileSync, existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { withCheckout } from "./git.js";
import { annotate, messageOf, run, setOutputs, variable } from "./runner.js";

/** @import { Plan } from "./plan.js" */

const exitBreach = 3;

/** The breach travels in an environment variable. Windows holds one to 32,767 characters, and Linux to 128 KiB. */
const longestBreach = 4000;

/** @param {Plan} plan */
export function measure(plan) {
  // The build, and the job's later steps, may run wasm-outline too.
  process.env.PATH = plan.programFolder + delimiter + process.env.PATH;
  appendFileSync(variable("GITHUB_PATH"), `${plan.programFolder}\n`);

  build(plan, plan.folder, "the build");
  const flags = [
    ...["size.md", "size.html", "size.json"].map((name) => `--output=${join(plan.reports, name)}`),
    ...plan.maxSize.map((budget) => `--max-size=${budget}`),
    ...(plan.groupBy ? [`--group-by=${plan.groupBy}`] : []),
    brotliFlag(plan),
  ];
  let args = ["size", ...flags, `--output=${plan.baseline}`, "--", ...plan.paths];
  if (plan.base) {
    ensureBaseline(plan, plan.base);
    const maxGrowth = plan.maxGrowth.map((budget) => `--max-growth=${budget}`);
    args = ["diff", ...flags, ...maxGrowth, `--allow-missing=${plan.allowMissing}`, "--", plan.baseline, ...plan.paths];
  }
  const breach = wasmOutline(args, plan.folder);
  setOutputs({ breach, "has-baseline": existsSync(plan.baseline) });
}

/**
 * Measures the base, unless its report came from the cache.
 * @param {Plan} plan
 * @param {string} base
 */
function ensureBaseline(plan, base) {
  if (existsSync(plan.baseline)) {
    return;
  }
  try {
    if (!plan.build) {
      throw new Error("its report is not in the cache, and there is no input build to make one with");
    }
    withCheckout(plan.folder, base, (folder) => {
      if (!existsSync(folder)) {
        throw new Error("it does not have the working directory");
      }
      build(plan, folder, "its build");
      // A path that only the change has is an added file.
      const paths = plan.paths.filter((path) => existsSync(join(folder, path)));
      if (paths.length === 0) {
        throw new Error(`it has no ${plan.paths.join(" or ")}`);
      }
      wasmOutline(["size", brotliFlag(plan), `--output=${plan.baseline}`, "--", ...paths], folder);
    });
  } catch (cause) {
    const message = `the base, ${base}, cannot be measured: ${messageOf(cause)}`;
    if (!plan.allowMissing) {
      throw new Error(`${message}. To go on without checking growth, set allow-missing to true.`, { cause });
    }
    annotate("warning", `${message}. Growth is not checked.`);
  }
}

/**
 * @param {Plan} plan
 * @param {string} folder
 * @param {string} what
 */
function build(plan, folder, what) {
  if (plan.build) {
    run(what, ["bash", "-e", "-o", "pipefail", "-c", plan.build], { cwd: folder });
  }
}

/** @param {Plan} plan */
function brotliFlag(plan) {
  return plan.brotli ? "--brotli" : "--no-brotli";
}

/**
 * Returns the program's account of a breach, or "" if there is none.
 * @param {string[]} args
 * @param {string} cwd
 */
function wasmOutline(args, cwd) {
  const options = /** @type {const} */ ({ cwd, encoding: "utf8", maxBuffer: Infinity });
  const { error, status, signal, stderr } = spawnSync("wasm-outline", args, options);
  if (status === 0) {
    process.stderr.write(stderr);
    return "";
  }
  if (status === exitBreach) {
    return shortened(stderr.trim());
  }
  throw error ?? new Error(stderr.trim() || `wasm-outline ended with ${signal}`);
}

/** @param {string} breach */
function shortened(breach) {
  if (breach.length <= longestBreach) {
    return breach;
  }
  const lines = breach.slice(0, longestBreach).split("\n");
  const whole = lines.length > 1 ? lines.slice(0, -1) : lines;
  return [...whole, "The rest is cut. The full report has every budget."].join("\n");
}
