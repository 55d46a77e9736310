// Finds on disk the scripts that may record a module's digest, for bundlers that do not show theirs.

import { readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { leftAsItIs } from "./asset.js";
import { packageOf } from "./cache.js";
import { StaleDigests } from "./digests.js";

/** @import { Job, Outlined } from "./asset.js" */

/** @typedef {{ path: string, text: Buffer }} Script */

/** The files that may hold a module in a string. */
export const scriptName = /\.[cm]?[jt]sx?$/;

/** The files that a bundler makes scripts of. */
const scriptSource = /\.([cm]?[jt]sx?|json|vue|svelte)$/;

/** The scripts of a project and of its modules' packages. Each is read once, so this serves for one build. */
export class ScriptsOnDisk {
  #project;
  /** @type {Map<string, Script[]>} */
  #byFolder = new Map();

  /** @param {string} project */
  constructor(project) {
    this.#project = project;
  }

  /**
   * Returns those of the project, and of the package that a module belongs to.
   * @param {string} modulePath
   */
  around(modulePath) {
    return [...new Set([this.#project, packageOf(dirname(modulePath))])].flatMap((folder) => {
      const scripts = this.#byFolder.get(folder) ?? scriptsIn(folder);
      this.#byFolder.set(folder, scripts);
      return scripts;
    });
  }

  /**
   * Returns a module's result, or discards it if a script around it holds a digest that it would make stale.
   * @param {Job} job
   * @param {Outlined} result
   */
  unlessRecorded(job, result) {
    const digests = new StaleDigests().add(job.path, result.digests);
    const recorder = this.around(job.path).find(({ text }) => digests.find(text).length > 0);
    return recorder ? leftAsItIs(job, result, `${recorder.path} records its digest`) : result;
  }
}

/**
 * Reads the scripts below a folder, but for other packages' and those in hidden folders, such as .next.
 * @param {string} folder
 * @returns {Script[]}
 */
function scriptsIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    try {
      if (entry.isDirectory()) {
        return entry.name === "node_modules" || entry.name.startsWith(".") ? [] : scriptsIn(path);
      }
      return entry.isFile() && scriptSource.test(entry.name) ? [{ path, text: readFileSync(path) }] : [];
    } catch {
      return []; // The bundler cannot read it either.
    }
  });
}
