// Keeps the previous release's modules from a build that empties their folder.

import { cpSync, existsSync, lstatSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve, sep } from "node:path";

/** The names of modules, plain or compressed. */
const moduleName = /\.(wasm|so)(\.\w+)?$/i;

/** @param {string} path */
export function mayHoldModule(path) {
  return lstatSync(path).isDirectory() || (moduleName.test(path) && existsSync(path));
}

/** A copy of the modules in a folder, which lasts as long as the process. */
export class SavedFolder {
  #folder;
  /** @type {string | undefined} */
  #copy;

  /** @param {string} folder */
  constructor(folder) {
    this.#folder = join(resolve(folder), sep);
    if (!existsSync(this.#folder)) {
      return;
    }
    const copy = mkdtempSync(join(tmpdir(), "wasm-outline-"));
    process.once("exit", () => rmSync(copy, { recursive: true, force: true }));
    cpSync(realpathSync(folder), copy, { recursive: true, dereference: true, filter: mayHoldModule });
    this.#copy = copy;
  }

  /**
   * Returns the copy of the folder, or of one within it.
   * @param {string} folder
   */
  find(folder) {
    const path = join(resolve(folder), sep);
    return this.#copy && path.startsWith(this.#folder) ? join(this.#copy, path.slice(this.#folder.length)) : undefined;
  }
}
