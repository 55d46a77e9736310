// A stand-in for GitHub's runner. It runs the steps of action.yml as they are
// written, and plays the part of the other actions that they use.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parse } from "yaml";
import { checkout, folderWith } from "./project.js";

/** @typedef {Record<string, string>} Strings */
/** @typedef {{ name: string, id?: string, if?: string, run?: string, uses?: string, "continue-on-error"?: boolean, env?: Strings, with?: Strings }} Step */

export const actionPath = join(checkout, "integrations/action");

/** @type {{ inputs: Record<string, { default?: string }>, outputs: Record<string, { value: string }>, runs: { steps: Step[] } }} */
export const action = parse(readFileSync(join(actionPath, "action.yml"), "utf8"));

/** The repository's cache, which all jobs share. */
const cache = folderWith({});

/**
 * @typedef {object} Job
 * @property {string} workspace
 * @property {Strings} inputs
 * @property {string} eventName
 * @property {object} event
 * @property {string} token
 * @property {Strings} env
 * @property {string[]} [launcher]  a command that starts each script
 * @property {boolean} [refusesArtifacts]
 */

/** @param {Job} job */
export async function runAction({ workspace, inputs, eventName, event, token, env, launcher = [], refusesArtifacts }) {
  const temp = folderWith({ "event.json": JSON.stringify(event), "summary.md": "", path: "" });
  /** @type {Strings} The contexts, by their dotted names. */
  const values = { "github.token": token };
  /** @type {Record<string, string>} */
  const artifacts = {};
  const expand = (/** @type {string} */ template) => String(template).replace(/\$\{\{ (\S+) \}\}/g, (_, name) => values[name] ?? "");
  const expandAll = (/** @type {Strings} */ members = {}) => Object.fromEntries(Object.entries(members).map(([key, value]) => [key, expand(value)]));
  for (const [name, input] of Object.entries(action.inputs)) {
    values[`inputs.${name}`] = inputs[name] ?? expand(input.default ?? "");
  }
  const runnerEnv = {
    PATH: process.env.PATH,
    HOME: process.env.HOME,
    ...goSettings(),
    ...env,
    GITHUB_ACTION_PATH: actionPath,
    GITHUB_EVENT_NAME: eventName,
    GITHUB_EVENT_PATH: join(temp, "event.json"),
    GITHUB_PATH: join(temp, "path"),
    GITHUB_STEP_SUMMARY: join(temp, "summary.md"),
    GITHUB_WORKSPACE: workspace,
    RUNNER_TEMP: temp,
  };

  let log = "";
  let passed = true;
  for (const step of action.runs.steps) {
    if (!passed || (step.if && !holds(step.if, values))) {
      continue;
    }
    log += `## ${step.name}\n`;
    /** @type {{ passed: boolean, log: string, outputs: Strings }} */
    let result = { passed: false, log: "", outputs: {} };
    if (step.run) {
      result = await runScript(launcher, step.run, workspace, { ...runnerEnv, ...expandAll(step.env) });
    } else if (!(refusesArtifacts && step.uses?.includes("artifact"))) {
      result = { passed: true, log: "", outputs: play(step.uses ?? "", expandAll(step.with), artifacts) };
    }
    passed = result.passed || Boolean(step["continue-on-error"]);
    log += result.log;
    for (const [name, value] of Object.entries(result.outputs)) {
      values[`steps.${step.id}.outputs.${name}`] = value;
    }
  }
  const outputs = Object.fromEntries(Object.entries(action.outputs).map(([name, { value }]) => [name, expand(value)]));
  return { passed, log, outputs, artifacts, summary: readFileSync(join(temp, "summary.md"), "utf8") };
}

/** The job gets no other variable of ours, since under a real runner those would lead to the real API. */
function goSettings() {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => /^(GO[A-Z]+|XDG_CACHE_HOME)$/.test(name)));
}

/**
 * Judges a condition of the form `a == 'x' && b != 'y'`.
 * @param {string} condition
 * @param {Strings} values
 */
function holds(condition, values) {
  return condition.split(" && ").every((comparison) => {
    const [, name, operator, literal] = /^(\S+) ([=!])= '(.*)'$/.exec(comparison) ?? assert.fail(`cannot judge ${comparison}`);
    return ((values[name] ?? "") === literal) === (operator === "=");
  });
}

/**
 * @param {string[]} launcher
 * @param {string} script
 * @param {string} cwd
 * @param {NodeJS.ProcessEnv} env
 */
async function runScript(launcher, script, cwd, env) {
  const outputFile = join(folderWith({ output: "" }), "output");
  const [program, ...args] = [...launcher, "bash", "-e", "-o", "pipefail", "-c", `exec 2>&1; ${script}`];
  const child = spawn(program, args, { cwd, env: { ...env, GITHUB_OUTPUT: outputFile } });
  const [log, [status]] = await Promise.all([text(child.stdout), once(child, "close")]);
  const entries = [...readFileSync(outputFile, "utf8").matchAll(/^(.+)<<(.+)\n([^]*?)\n\2\n/gm)];
  return { passed: status === 0, log, outputs: Object.fromEntries(entries.map(([, name, , value]) => [name, value])) };
}

/**
 * Does what another action would, and returns its outputs.
 * @param {string} uses
 * @param {Strings} inputs
 * @param {Strings} artifacts
 * @returns {Strings}
 */
function play(uses, { key, name, path }, artifacts) {
  switch (uses.split("@")[0]) {
    case "actions/cache/restore":
      if (!existsSync(join(cache, key))) {
        return {};
      }
      cpSync(join(cache, key), path, { recursive: true });
      return { "cache-hit": "true" };
    case "actions/cache/save":
      assert.ok(!existsSync(join(cache, key)), `${key} is saved twice`);
      cpSync(path, join(cache, key), { recursive: true });
      return {};
    case "actions/upload-artifact":
      artifacts[name] = readFileSync(path, "utf8");
      return { "artifact-url": `https://example.com/artifacts/${name}` };
    default:
      return assert.fail(`the job did not need ${uses}`);
  }
}
