// The API for Node.js. ../types/index.d.ts documents it.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { commandFor, flagsFor, run, runSync } from "./program.js";

/** @import * as api from "../types/index.js" */

const scriptName = /\.([cm]?js|html?)$/i;

/** @param {unknown} input */
const isBytes = (input) => input instanceof Uint8Array || input instanceof ArrayBuffer;

/** @type {typeof api.outline} */
export async function outline(input, options = {}) {
  const job = new OutlineJob();
  try {
    return job.result(await run(job.command(input, options)));
  } finally {
    job.close();
  }
}

/** @type {typeof api.outlineSync} */
export function outlineSync(input, options = {}) {
  const job = new OutlineJob();
  try {
    return job.result(runSync(job.command(input, options)));
  } finally {
    job.close();
  }
}

/** @type {typeof api.size} */
export async function size(input, options = {}) {
  const command = commandFor(input, ["size", ...flagsFor({ ...options }), "--format=json"]);
  return JSON.parse(await run(command));
}

/** One run of the main job, which writes into a folder of its own. */
class OutlineJob {
  #folder = mkdtempSync(join(tmpdir(), "wasm-outline-"));

  /**
   * @param {api.Input} input
   * @param {api.OutlineOptions & api.OutputOptions} options
   */
  command(input, { name = defaultName(input), multivalue, previous, keepPositions, ...options }) {
    if (name !== basename(name)) {
      throw new TypeError(`the name ${JSON.stringify(name)} must have no folder in it`);
    }
    const flags = flagsFor({ ...options, previous: this.#pathOf(previous) });
    if (multivalue !== undefined) {
      flags.push(multivalue ? "--enable-multivalue" : "--disable-multivalue");
    }
    // The program knows a script by its name, and keeps its positions if it has a source map.
    if (scriptName.test(name) && isBytes(input)) {
      input = this.#save(name, input);
      if (keepPositions) {
        writeFileSync(`${input}.map`, "");
      }
    }
    return commandFor(input, [...flags, "--quiet", "--json=-", `--output=${join(this.#folder, name)}`]);
  }

  /**
   * Returns the path of the previous release. Bytes go into a file, as standard input may be taken.
   * @param {api.Input | undefined} previous
   */
  #pathOf(previous) {
    if (isBytes(previous)) {
      return this.#save("previous.wasm", previous);
    }
    return previous instanceof URL ? fileURLToPath(previous) : previous;
  }

  /**
   * @param {string} name
   * @param {Uint8Array | ArrayBuffer} bytes
   */
  #save(name, bytes) {
    const path = join(mkdtempSync(join(this.#folder, "input-")), name);
    writeFileSync(path, new Uint8Array(bytes));
    return path;
  }

  /**
   * @param {string} json  the program's summary
   * @returns {api.OutlineResult}
   */
  result(json) {
    /** @type {api.Summary & { output: string, sideFiles: string[] }} */
    const summary = JSON.parse(json);
    const { output, sideFiles, before, after, update, helpers, sites, notes } = summary;
    const { dependencies = [], digests = {}, padding = 0 } = summary;
    return {
      module: readFileSync(output),
      sideFiles: sideFiles.map((path) => ({ name: basename(path), data: readFileSync(path) })),
      before,
      after,
      update,
      helpers,
      sites,
      notes,
      dependencies,
      digests,
      padding,
    };
  }

  close() {
    rmSync(this.#folder, { recursive: true, force: true });
  }
}

/**
 * The output's name decides its format, so the default ends in .wasm, but for a script.
 * @param {api.Input} input
 */
function defaultName(input) {
  const path = input instanceof URL ? fileURLToPath(input) : input;
  if (typeof path !== "string") {
    return "module.wasm";
  }
  const name = basename(path).replace(/\.(gz|br|zst)$/i, "");
  return scriptName.test(name) ? name : `${name.replace(/\.(wasm|wat)$/i, "")}.wasm`;
}
