// Finds on disk the scripts that may record a module's digest, for bundlers that do not show theirs.

import { existsSync, readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { digestsOf } from "./digests.js";

/** The files that a bundler makes scripts of. */
const scriptSource = /\.([cm]?[jt]sx?|json|vue|svelte)$/;

/**
 * Lists the scripts of a project, and of the package that a module belongs to.
 * @param {string} modulePath
 * @param {string} project
 */
export function scriptsAround(modulePath, project) {
  const folders = new Set([project, packageOf(modulePath)]);
  return [...folders].flatMap(scriptsIn);
}

/**
 * Returns a test of whether a file holds a digest of a module.
 * @param {Uint8Array} module
 */
export function recordsDigest(module) {
  const digests = digestsOf(module);
  return (/** @type {string} */ path) => {
    const contents = readFileSync(path);
    return digests.some((digest) => contents.includes(digest));
  };
}

/**
 * Returns the folder of the package that a file belongs to, or else the file's own folder.
 * @param {string} file
 */
function packageOf(file) {
  for (let folder = dirname(file); folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, "package.json"))) {
      return folder;
    }
  }
  return dirname(file);
}

/**
 * Lists the scripts below a folder, but for other packages' and those in hidden folders, such as .next.
 * @param {string} folder
 * @returns {string[]}
 */
function scriptsIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) {
      return entry.name === "node_modules" || entry.name.startsWith(".") ? [] : scriptsIn(path);
    }
    return entry.isFile() && scriptSource.test(entry.name) ? [path] : [];
  });
}
