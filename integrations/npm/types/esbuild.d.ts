import type { BundlerOptions } from "./index.js";

/**
 * The plugin for esbuild. It outlines each WebAssembly module that a build imports, and those inside its scripts.
 *
 * @param options  The options for all modules, or a function that gives them for the file at a path.
 *   It returns false to leave that file as it is.
 */
export default function wasmOutline(options?: BundlerOptions | ((path: string) => BundlerOptions | false)): {
  name: string;
  setup(build: object): void;
};
