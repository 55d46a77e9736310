// The plugin for esbuild, which hashes a file after its plugins have loaded it.
// It cannot change the build's other scripts, so it leaves a module as it is if one records its digest.

import { readFileSync } from "node:fs";
import { mayEmbedModule, outlineAsset, savingLine } from "./asset.js";
import { usualCacheFolder } from "./cache.js";
import { ScriptsOnDisk, scriptName } from "./scripts.js";

/** @import { PluginBuild } from "esbuild" */

/** The loaders that compile a script. Any other keeps its text, which a digest may be of. */
const scriptLoader = /^([jt]sx?|default)$/;

const noSideFiles =
  "its source map or DWARF file is not published, as an esbuild plugin cannot emit it; " +
  "set sourceMap to false to hide this warning";

/** @type {typeof import("../types/esbuild.js").default} */
export default function wasmOutline(options = {}) {
  const optionsFor = typeof options === "function" ? options : () => options;

  /** @param {PluginBuild} build */
  function setup({ initialOptions, onStart, onLoad }) {
    const { absWorkingDir: root = process.cwd(), logLevel = "info", loader = {} } = initialOptions;
    const cacheFolder = usualCacheFolder(root);

    /** @type {ScriptsOnDisk} */
    let scripts;
    onStart(() => void (scripts = new ScriptsOnDisk(root)));

    onLoad({ namespace: "file", filter: new RegExp(`\\.wasm$|${scriptName.source}`) }, async ({ path }) => {
      const bytes = readFileSync(path);
      const isCopied = Object.entries(loader).some(([suffix, name]) => path.endsWith(suffix) && !scriptLoader.test(name));
      const scriptKind = isCopied ? "unmapped script" : "script";
      const kind = path.endsWith(".wasm") ? "module" : scriptKind;
      const chosen = (kind === "module" || mayEmbedModule(bytes)) && optionsFor(path);
      if (!chosen) {
        return undefined;
      }
      const job = /** @type {const} */ ({ bytes, path, kind, options: chosen, cacheFolder });
      const result = scripts.unlessRecorded(job, await outlineAsset(job));

      if (["info", "debug", "verbose"].includes(logLevel)) {
        console.error(`wasm-outline: ${savingLine(path, result)}`);
      }
      const notes = result.sideFiles.length > 0 && chosen.sourceMap !== false ? [noSideFiles] : [];
      const warnings = [...result.notes, ...notes].map((note) => ({ text: `${path}: ${note}` }));
      // "default" is the loader that the build's own options choose for this extension.
      return { contents: result.module, loader: "default", warnings, watchFiles: [path] };
    });
  }
  return { name: "wasm-outline", setup };
}
