// A script may record a module's digest, for a browser to check the module against.
// .NET's loader does. When the module changes, such a record must follow.
//
// Scripts are updated before they are hashed. Any other file may have its name, or
// a digest of its own, by then. So a record that is left in one fails the build.

import { createHash } from "node:crypto";

const algorithms = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];

/**
 * Returns the new digest for each old one of a module, in hex.
 * @param {Uint8Array} before
 * @param {Uint8Array} after
 * @returns {Record<string, string>}
 */
export function digestChanges(before, after) {
  const pair = (/** @type {string} */ algorithm) => [before, after].map((bytes) => createHash(algorithm).update(bytes).digest("hex"));
  return Buffer.compare(before, after) === 0 ? {} : Object.fromEntries(algorithms.map(pair));
}

/**
 * Returns each way to write a digest. Standard base 64 is last, so that it wins where both alphabets spell a digest alike.
 * @param {string} hex
 */
function spellings(hex) {
  const digest = Buffer.from(hex, "hex");
  // Without its padding, base 64 is found whether or not the record has that.
  return [hex, hex.toUpperCase(), digest.toString("base64url"), digest.toString("base64").replaceAll("=", "")];
}

// A search looks at four characters in every nineteen. The shortest digest has 22, so each has such a sample in it.
const sampleLength = 4;
const stride = 19;

/**
 * Returns a hash of 16 bits.
 * @param {Buffer} text
 * @param {number} at
 */
function sampleAt(text, at) {
  return Math.imul(text.readInt32LE(at), 0x9e3779b1) >>> 16;
}

/** The digests of the modules that a build has changed. */
export class StaleDigests {
  /** @type {Map<string, { fresh: string, path: string }>} By the stale digest. */
  #changes = new Map();
  /** @type {({ stale: Buffer, offset: number }[] | undefined)[]} The stale digests that have each sample. */
  #samples = Array(1 << 16).fill(undefined);

  /**
   * A later change to a digest replaces an earlier one, as when a build watches its files.
   * @param {string} path  of a module
   * @param {Record<string, string>} changes  as digestChanges returns them
   */
  add(path, changes) {
    for (const [old, now] of Object.entries(changes)) {
      const fresh = spellings(now);
      spellings(old).forEach((stale, i) => this.#enter(stale, { fresh: fresh[i], path }));
    }
    return this;
  }

  /**
   * @param {string} digest
   * @param {{ fresh: string, path: string }} change
   */
  #enter(digest, change) {
    const stale = Buffer.from(digest);
    for (let offset = 0; offset < stride && !this.#changes.has(digest); offset++) {
      (this.#samples[sampleAt(stale, offset)] ??= []).push({ stale, offset });
    }
    this.#changes.set(digest, change);
  }

  /**
   * Returns each stale digest in a text, with the fresh one. That is just as long, so a source map stays true.
   * @param {string | Uint8Array} text
   */
  find(text) {
    if (this.#changes.size === 0) {
      return [];
    }
    // Latin-1 has a byte for each of a string's units, so positions stay.
    const bytes = typeof text === "string" ? Buffer.from(text, "latin1") : Buffer.from(text.buffer, text.byteOffset, text.length);
    const found = [];
    for (let at = 0; at + sampleLength <= bytes.length; at += stride) {
      const candidates = this.#samples[sampleAt(bytes, at)];
      if (!candidates) {
        continue;
      }
      for (const { stale, offset } of candidates) {
        const change = stale.every((byte, i) => bytes[at - offset + i] === byte) && this.#changes.get(String(stale));
        if (change) {
          found.push({ at: at - offset, ...change });
        }
      }
    }
    return found;
  }

  /** @param {string} script */
  update(script) {
    for (const { at, fresh } of this.find(script)) {
      script = script.slice(0, at) + fresh + script.slice(at + fresh.length);
    }
    return script;
  }

  /**
   * Throws if a file of the output holds a stale digest. A source map may: it quotes the scripts as they were.
   * @param {string} name
   * @param {string | Uint8Array} contents
   */
  check(name, contents) {
    if (/\.map(\?|$)/.test(name)) {
      return;
    }
    const [stale] = this.find(contents);
    if (stale) {
      throw new Error(
        `${name} records the digest that ${stale.path} had before outlining, and cannot be updated; ` +
          "leave that module out, or outline it before its digest is taken",
      );
    }
  }

  /** A text that changes whenever the updates do. */
  toString() {
    return [...this.#changes.values()].map(({ fresh }) => fresh).sort().join();
  }
}
