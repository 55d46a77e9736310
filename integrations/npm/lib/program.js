// Finds this platform's program, and runs it.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

/** @import { Input } from "../types/index.js" */

/**
 * One run of the program.
 * @typedef {object} Command
 * @property {string[]} args
 * @property {Uint8Array} [stdin]
 */

/** @typedef {string | number | boolean | undefined} FlagValue */

const packageFolder = dirname(dirname(fileURLToPath(import.meta.url)));

export const manifestPath = join(packageFolder, "package.json");

export function programPath() {
  if (process.env.WASM_OUTLINE_BINARY) {
    return process.env.WASM_OUTLINE_BINARY;
  }
  const platform = `${process.platform}-${process.arch}`;
  const name = process.platform === "win32" ? "wasm-outline.exe" : "wasm-outline";
  const path = join(packageFolder, "programs", platform, name);
  if (!existsSync(path)) {
    throw new Error(
      `this package has no program for ${platform}; ` +
        "release it with that platform, or set WASM_OUTLINE_BINARY to the path of a program",
    );
  }
  return path;
}

/**
 * Returns the command that gives the program an input: a file by its path, or
 * bytes on standard input.
 * @param {Input} input
 * @param {string[]} before  the arguments before the input's
 * @returns {Command}
 */
export function commandFor(input, before) {
  if (typeof input === "string") {
    // An absolute path cannot be taken for a flag or a command.
    return { args: [...before, resolve(input)] };
  }
  if (input instanceof URL) {
    return { args: [...before, fileURLToPath(input)] };
  }
  if (input instanceof Uint8Array || input instanceof ArrayBuffer) {
    return { args: [...before, "-"], stdin: input instanceof ArrayBuffer ? new Uint8Array(input) : input };
  }
  throw new TypeError("the input must be a path, a file URL, a Uint8Array or an ArrayBuffer");
}

/**
 * Spells options as flags: `maxHelpers: 9` is `--max-helpers=9`, and an array
 * repeats its flag. The program judges both names and values.
 * @param {Record<string, FlagValue | FlagValue[]> & { args?: string[] }} options
 */
export function flagsFor({ args = [], ...options }) {
  const flags = Object.entries(options).flatMap(([option, values]) => {
    const flag = option.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
    return [values]
      .flat()
      .filter((value) => value !== undefined)
      .map((value) => `--${flag}=${value}`);
  });
  return flags.concat(args);
}

/**
 * Returns what the program prints.
 * @param {Command} command
 */
export async function run({ args, stdin }) {
  const child = spawn(programPath(), args);
  // A program that refuses its flags reads no input. Its message says more than the broken pipe.
  child.stdin.on("error", () => {});
  child.stdin.end(stdin);
  const [stdout, stderr] = await Promise.all([buffer(child.stdout), buffer(child.stderr), once(child, "close")]);
  return outputOf({ status: child.exitCode, signal: child.signalCode, stdout, stderr });
}

/**
 * Returns what the program prints.
 * @param {Command} command
 */
export function runSync({ args, stdin }) {
  const ending = spawnSync(programPath(), args, { input: stdin, maxBuffer: Infinity });
  const started = ending.status !== null || ending.signal !== null;
  if (!started) {
    throw ending.error;
  }
  return outputOf(ending);
}

/** @param {{ status: number | null, signal: string | null, stdout: Buffer, stderr: Buffer }} ending */
function outputOf({ status, signal, stdout, stderr }) {
  if (status === 0) {
    return stdout.toString();
  }
  const message = stderr.toString().trim() || `wasm-outline ended with ${signal ?? `exit code ${status}`}`;
  throw Object.assign(new Error(message), { exitCode: status });
}
