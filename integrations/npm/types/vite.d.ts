import type { BundlerOptions } from "./index.js";

/**
 * The plugin for Vite and Rollup. It outlines each WebAssembly module of a build before the module is hashed.
 *
 * @param options  The options for all modules, or a function that gives them for the module at a path.
 *   It returns false to leave that module as it is.
 */
export default function wasmOutline(options?: BundlerOptions | ((path: string) => BundlerOptions | false)): { name: string }[];
