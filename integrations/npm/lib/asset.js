// What the bundlers' plugins share: outlining a module that will be served
// under a content hash, with side files that browsers may cache as long.

import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { basename, parse } from "node:path";
import { digestsOf } from "./digests.js";
import { outlineSync } from "./index.js";

/** @import { BundlerOptions, SideFile } from "../types/index.js" */

/**
 * @typedef {object} Asset
 * @property {Buffer} module
 * @property {SideFile[]} sideFiles  those to publish beside the module
 * @property {string[]} notes
 */

/** How many hexadecimal digits of a hash go into the names of side files. */
const sideHashLength = 12;

/** @param {Uint8Array | string} data */
export function hash(data) {
  return createHash("sha256").update(data).digest("hex");
}

/**
 * Outlines the bytes that a bundler has read.
 * @param {Uint8Array} bytes
 * @param {string} path  where it read them
 * @param {BundlerOptions} options
 * @param {boolean} publishesSources  whether the build has source maps that hold its sources
 * @returns {Asset}
 */
export function outlineAsset(bytes, path, { sourceMap, previous, ...rest }, publishesSources) {
  // The slash tells the program that this is a folder, which the first release does not have.
  const options = { ...rest, previous: previous && `${previous}/` };
  // In a script, the digest could not be told from the module's URL, which keeps it.
  if (digestsOf(bytes).some((digest) => basename(path).includes(digest))) {
    return leftAsItIs(bytes, "its name holds its digest");
  }
  // Side files describe the file on disk. If another plugin has changed the bytes, they are stale.
  if (!holds(path, bytes)) {
    return outlineBytes(bytes, path, options);
  }
  const first = outlineSync(path, options);
  if (first.sideFiles.length === 0) {
    return first;
  }

  // The module's hash covers its links, so side files cannot be named after it.
  // A second run names them after their own contents.
  const sideHash = hash(first.sideFiles.map(({ data }) => hash(data)).join("")).slice(0, sideHashLength);
  // The link holds the name, so it keeps to what needs no escape in a URL.
  const stem = parse(path).name.replace(/[^\w.-]/g, "_");
  const { module, sideFiles, notes } = outlineSync(path, { ...options, name: `${stem}-${sideHash}.wasm` });

  // A map often holds the whole source. The module is the same whether or not it
  // is published, so that builds for the server and for the browser agree on its name.
  if (sourceMap ?? publishesSources) {
    return { module, sideFiles, notes };
  }
  if (sourceMap === undefined) {
    notes.push(
      "its source map or DWARF file is not published, as this build publishes no sources; set sourceMap to choose",
    );
  }
  return { module, sideFiles: [], notes };
}

/**
 * @param {Uint8Array} bytes
 * @param {string} reason
 * @returns {Asset}
 */
export function leftAsItIs(bytes, reason) {
  return { module: Buffer.from(bytes), sideFiles: [], notes: [`it is not outlined, as ${reason}`] };
}

/**
 * Outlines a module that is no file of its own, and so has no side files.
 * @param {Uint8Array} bytes
 * @param {string} origin  the file to name in an error
 * @param {BundlerOptions} options
 * @returns {Asset}
 */
export function outlineBytes(bytes, origin, options) {
  const flags = { ...options, sourceMap: undefined };
  try {
    return outlineSync(bytes, flags);
  } catch (cause) {
    throw new Error(`a module from ${origin}: ${cause instanceof Error ? cause.message : cause}`, { cause });
  }
}

/**
 * @param {string} path
 * @param {Uint8Array} bytes
 */
function holds(path, bytes) {
  const file = statSync(path, { throwIfNoEntry: false });
  return file !== undefined && file.isFile() && readFileSync(path).equals(bytes);
}
