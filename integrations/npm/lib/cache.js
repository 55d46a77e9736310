// Keeps what the program made, so that a build with no changed module does not run it.
//
// An entry is a file named after its key: the bytes, the options and the program. It lists
// what else the program read, such as a source map, and counts only while that is the same.
// A cache never fails a build: an entry that cannot be read, or written, is made again.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { mayHoldModule } from "./previous.js";
import { manifestPath, programPath } from "./program.js";

/** @import { Outlined } from "./asset.js" */

/** Beyond this size, the entries that have gone unused the longest are deleted. */
const maxBytes = 500e6;

const hashLength = 64;
const entryName = new RegExp(`^[0-9a-f]{${hashLength}}$`);

/** @param {Uint8Array | string} data */
export function hash(data) {
  return createHash("sha256").update(data).digest("hex");
}

/**
 * Returns the folder in which tools keep their caches, unless their bundler has one of its own.
 * @param {string} root  of the project
 */
export function usualCacheFolder(root) {
  return join(packageOf(root), "node_modules/.cache");
}

/**
 * Returns the top folder of the package that a folder belongs to, or else that folder.
 * @param {string} start
 */
export function packageOf(start) {
  for (let folder = start; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, "package.json"))) {
      return folder;
    }
  }
  return start;
}

/** The place of one result in the cache. */
export class CacheEntry {
  #folder;
  #path;
  #origin;

  /**
   * @param {string} folder
   * @param {string} inputHash
   * @param {{ previous?: string, kind: string, onDisk: boolean }} options  and all else that decides the result
   * @param {string} origin  the path of the input. It matters only if other files do.
   */
  constructor(folder, inputHash, options, origin) {
    // The previous release counts by its contents, as it may be a temporary copy.
    const previous = options.previous && [origin, fingerprint(options.previous)];
    const key = [inputHash, { ...options, previous }, fingerprint(programPath()), fingerprint(manifestPath)];
    this.#folder = folder;
    this.#path = join(folder, hash(JSON.stringify(key)));
    this.#origin = origin;
  }

  /** @returns {Outlined | undefined} */
  read() {
    try {
      const file = readFileSync(this.#path);
      const contents = file.subarray(hashLength);
      if (file.toString("latin1", 0, hashLength) !== hash(contents)) {
        return undefined;
      }
      const { result, state } = deserialize(contents);
      if (state !== this.#stateOf(result)) {
        return undefined;
      }
      attempt(() => utimesSync(this.#path, new Date(), new Date()));
      return result;
    } catch {
      return undefined;
    }
  }

  /** @param {Outlined} result */
  write(result) {
    attempt(() => {
      const contents = serialize({ result, state: this.#stateOf(result) });
      mkdirSync(this.#folder, { recursive: true });
      writeFileSync(this.#path, Buffer.concat([Buffer.from(hash(contents)), contents]));
      trim(this.#folder);
    });
  }

  /** @param {Outlined} result */
  #stateOf({ dependencies }) {
    return JSON.stringify(dependencies.map((path) => [this.#origin, fingerprint(path)]));
  }
}

/** @param {() => void} step  that may fail, as on a read-only disk or beside another build */
function attempt(step) {
  try {
    step();
  } catch {
    // The build only loses time.
  }
}

/** @param {string} folder */
function trim(folder) {
  const paths = readdirSync(folder).filter((name) => entryName.test(name)).map((name) => join(folder, name));
  const entries = paths.map((path) => ({ path, stats: statSync(path) }));
  let kept = 0;
  for (const { path, stats } of entries.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
    kept += stats.size;
    if (kept > maxBytes) {
      rmSync(path, { force: true });
    }
  }
}

/** @type {Map<string, string>} The hashes of files, by their paths and times. */
const knownFiles = new Map();

/**
 * Returns the hash of a file, or of the modules in a folder, or "" if there is nothing.
 * @param {string} path
 * @returns {string}
 */
function fingerprint(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) {
    const names = readdirSync(path).filter((name) => mayHoldModule(join(path, name)));
    return hash(JSON.stringify(names.sort().map((name) => [name, fingerprint(join(path, name))])));
  }
  if (!stats?.isFile()) {
    return "";
  }
  const version = String([path, stats.size, stats.ctimeMs]);
  const known = knownFiles.get(version) ?? hash(readFileSync(path));
  knownFiles.set(version, known);
  return known;
}
