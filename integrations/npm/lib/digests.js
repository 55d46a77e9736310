// A script may record a module's digest, for a browser to check the module against.
// .NET's loader does. When the module changes, such a record must follow.
//
// Scripts are updated before they are hashed. Any other file may have its name, or
// a digest of its own, by then. So a record that is left in one fails the build.

import { createHash } from "node:crypto";

const algorithms = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];

/**
 * Returns each way to write a digest of some bytes, always in one order.
 * @param {Uint8Array} bytes
 */
export function digestsOf(bytes) {
  return algorithms.flatMap((algorithm) => {
    const digest = createHash(algorithm).update(bytes).digest();
    const hex = digest.toString("hex");
    // Without its padding, base 64 is found whether or not the record has that.
    const base64 = digest.toString("base64").replaceAll("=", "");
    return [hex, hex.toUpperCase(), base64, digest.toString("base64url")];
  });
}

/** The digests of the modules that a build has changed. */
export class StaleDigests {
  /** @type {Map<string, { fresh: string, path: string }>} By the stale digest. */
  #changes = new Map();

  /**
   * @param {string} path  of a module
   * @param {Uint8Array} before
   * @param {Uint8Array} after
   */
  add(path, before, after) {
    const fresh = digestsOf(after);
    for (const [i, stale] of digestsOf(before).entries()) {
      // Where both alphabets of base 64 spell a digest alike, it counts as the standard one.
      if (stale !== fresh[i] && !this.#changes.has(stale)) {
        this.#changes.set(stale, { fresh: fresh[i], path });
      }
    }
  }

  /**
   * Returns each stale digest in a text, with the fresh one. That is just as long, so a source map stays true.
   * @param {string} text
   */
  find(text) {
    const found = [];
    for (const [stale, change] of this.#changes) {
      for (let at = text.indexOf(stale); at >= 0; at = text.indexOf(stale, at + stale.length)) {
        found.push({ at, ...change });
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
    const [stale] = this.find(typeof contents === "string" ? contents : Buffer.from(contents).toString("latin1"));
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
