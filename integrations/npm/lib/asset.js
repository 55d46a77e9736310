// What the bundlers' plugins share: outlining a module that will be served under a
// content hash, or a script that holds modules, several at once and through the cache.

import { existsSync, readFileSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, join, parse, relative } from "node:path";
import { CacheEntry, hash } from "./cache.js";
import { StaleDigests, digestChanges } from "./digests.js";
import { outline, outlineSync } from "./index.js";
import { programPath } from "./program.js";

/** @import { BundlerOptions, OutlineResult } from "../types/index.js" */

/**
 * @typedef {object} Job
 * @property {Uint8Array} bytes  that the bundler has read
 * @property {string} path  where it read them
 * @property {BundlerOptions} options
 * @property {string} cacheFolder  the bundler's
 * @property {"module" | "script" | "unmapped script"} kind  The last is copied or generated, so the bundler has no source map of it.
 */

/** @typedef {OutlineResult & { cached?: boolean }} Outlined  Its digests are those of the file, and of any modules inside. */

/** A script without this is not shown to the program. It is the magic number, in base 64 or as characters. */
export const moduleInString = /(["'`]|;base64,)AGFzbQ|["'`](\0|\\0|\\x00|\\u0000)asm[^"'`]/;

/** @param {Buffer} script */
export const mayEmbedModule = (script) => moduleInString.test(script.toString("latin1"));

/** How many hexadecimal digits of a hash go into the names of side files. */
const sideHashLength = 12;

/** Each run of the program uses every processor for part of its time, and takes its own memory. */
const maxRuns = Math.min(availableParallelism(), 8);

/** @type {Map<string, Promise<unknown>>} The end of each run, by the hash of its input. */
const running = new Map();

/** @param {Job} job */
export async function outlineAsset(job) {
  const { inputHash, readCache, input, options, finish } = prepare(job);
  // Builds for a server and for a browser often want one module at once. The second waits, and finds it in the cache.
  let cached = readCache();
  while (!cached && (running.has(inputHash) || running.size >= maxRuns)) {
    await Promise.race(running.values());
  }
  cached ??= readCache();
  if (cached) {
    return cached;
  }
  const result = outline(input, options).then(finish, (error) => fail(job, error));
  running.set(inputHash, Promise.allSettled([result]).then(() => running.delete(inputHash)));
  return result;
}

/** @param {Job} job */
export function outlineAssetSync(job) {
  const { readCache, input, options, finish } = prepare(job);
  try {
    return readCache() ?? finish(outlineSync(input, options));
  } catch (error) {
    return fail(job, error);
  }
}

/**
 * Names the file in an error, unless the program has.
 * @param {Job} job
 * @param {unknown} cause
 * @returns {never}
 */
function fail({ path }, cause) {
  const message = cause instanceof Error ? cause.message : String(cause);
  throw message.includes(path) ? cause : new Error(`a module from ${path}: ${message}`, { cause });
}

/**
 * Returns how to find a job's result in the cache, or else how to run the program, and what to do with its result.
 * @param {Job} job
 */
function prepare(job) {
  const { bytes, path, kind, cacheFolder } = job;
  const { cache = join(cacheFolder, "wasm-outline"), target = "js", previous, ...rest } = job.options;
  // The slash tells the program that this is a folder, which the first release does not have.
  // A module in a script was no file of that release.
  const options = { ...rest, target, sourceMap: undefined, previous: previous && kind === "module" ? `${previous}/` : undefined };
  // Side files describe the file on disk. If another plugin has changed the bytes, they are stale.
  const onDisk = kind === "module" && holds(path, bytes);
  const inputHash = hash(bytes);
  // A program that is found by PATH cannot be told from its next version.
  const entry = cache && existsSync(programPath()) ? new CacheEntry(cache, inputHash, { ...options, kind, onDisk }, path) : undefined;

  // A link holds the name, so it keeps to what needs no escape in a URL.
  const stem = parse(path).name.replace(/[^\w.-]/g, "_");
  const nameWith = (/** @type {string} */ digits) => `${stem}-${digits.slice(0, sideHashLength)}.wasm`;
  const output = kind === "module" ? { name: nameWith(inputHash) } : { name: "script.js", keepPositions: kind === "script" };

  /**
   * @param {OutlineResult} result
   * @returns {Outlined}
   */
  function finish(result) {
    // The module's hash covers its links, so side files cannot be named after it. They are named after their own contents.
    renameSideFiles(result, output.name, nameWith(hash(result.sideFiles.map(({ data }) => hash(data)).join(""))));
    // A script that is bundled is never served as it is, so a digest of it means another copy.
    if (kind !== "script") {
      result.digests = { ...result.digests, ...digestChanges(bytes, result.module) };
    }
    result.dependencies = result.dependencies.filter((file) => file !== options.previous);
    entry?.write(result);
    return unlessNamedByDigest(job, result);
  }

  function readCache() {
    const result = entry?.read();
    return result && unlessNamedByDigest(job, { ...result, cached: true });
  }

  return { inputHash, readCache, input: onDisk ? path : bytes, options: { ...options, ...output }, finish };
}

/**
 * Changes the start of each side file's name, and the links to it. The old start holds the input's hash,
 * so nothing else spells it. The new one is as long, so no offset moves.
 * @param {OutlineResult} result
 * @param {string} old
 * @param {string} fresh
 */
function renameSideFiles({ module, sideFiles }, old, fresh) {
  for (const file of sideFiles) {
    file.name = file.name.replace(old, fresh);
  }
  // External DWARF is a copy of its module, links and all.
  for (const bytes of [module, ...sideFiles.map(({ data }) => data)]) {
    for (let at = bytes.indexOf(old); at >= 0; at = bytes.indexOf(old, at + 1)) {
      bytes.write(fresh, at);
    }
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

/**
 * In a script, a digest could not be told from the module's URL, which keeps it.
 * @param {Job} job
 * @param {Outlined} result
 */
function unlessNamedByDigest(job, result) {
  const isNamed = new StaleDigests().add(job.path, result.digests).find(basename(job.path)).length > 0;
  return isNamed ? leftAsItIs(job, result, "its name holds its digest") : result;
}

/**
 * Discards a result.
 * @param {Job} job
 * @param {Outlined} result
 * @param {string} reason
 * @returns {Outlined}
 */
export function leftAsItIs({ bytes }, result, reason) {
  const notes = [`it is not outlined, as ${reason}`];
  return { ...result, module: Buffer.from(bytes), after: result.before, padding: 0, sideFiles: [], digests: {}, notes };
}

/**
 * Returns the side files to publish beside a module, and its notes. A map often holds the whole source.
 * The module is the same whether or not it is published, so that builds for the server and for the browser
 * agree on its name.
 * @param {Outlined} result
 * @param {BundlerOptions} options
 * @param {boolean} publishesSources  whether the build has source maps that hold its sources
 */
export function published({ sideFiles, notes }, { sourceMap }, publishesSources) {
  if (sideFiles.length === 0 || (sourceMap ?? publishesSources)) {
    return { sideFiles, notes };
  }
  const note = "its source map or DWARF file is not published, as this build publishes no sources; set sourceMap to choose";
  return { sideFiles: [], notes: sourceMap === undefined ? [...notes, note] : notes };
}

/**
 * Returns the line that says what was saved.
 * @param {string} path
 * @param {Outlined} result
 */
export function savingLine(path, { before, after, padding, cached }) {
  const bytes = (/** @type {number} */ count) => count.toLocaleString("en-US");
  const change = (/** @type {number} */ old, /** @type {number} */ now) =>
    (now / old - 1).toLocaleString("en-US", { style: "percent", minimumFractionDigits: 1, signDisplay: "exceptZero" });
  // Minifying removes a script's padding.
  const size = after.file - padding;
  const parts = [`${bytes(before.file)} -> ${bytes(size)} bytes (${change(before.file, size)})`];
  parts.push(`gzip ${change(before.gzip, after.gzip)}`);
  if (before.brotli && after.brotli) {
    parts.push(`brotli ${change(before.brotli, after.brotli)}`);
  }
  return `${relative(".", path)}: ${parts.join(", ")}${cached ? ", cached" : ""}`;
}
