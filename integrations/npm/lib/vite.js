// The plugin for Vite and Rollup.
//
// However a module is imported, it leaves a build as an asset or as a data: URL
// in a script. So the plugin looks at those, and not at imports:
//
//   - When the bundler asks for an asset's name, the module is outlined, and the
//     name gets the hash of the result. Scripts and pages then refer to that name.
//   - When the bundle is whole, and before other plugins compress or sign it, the
//     asset gets the outlined bytes, and its side files go beside it.
//   - A data: URL is replaced before its script is hashed, and so is a module's digest.

import { posix, resolve, sep } from "node:path";
import { hash, outlineAsset, outlineBytes } from "./asset.js";
import { StaleDigests } from "./digests.js";
import { SavedFolder } from "./previous.js";
import { rollupImports } from "./rollup.js";

/** @import { OutputOptions, Plugin, PreRenderedAsset } from "rollup" */
/** @import { Plugin as VitePlugin } from "vite" */
/** @import { Asset } from "./asset.js" */

const magic = Buffer.from("\0asm");

/** "AGFzbQ" is the magic number in base 64. */
const inlineModule = /(data:application\/wasm;base64,)(AGFzbQ[A-Za-z0-9+/]*=*)(["'`])/g;

const rollupAssetNames = "assets/[name]-[hash][extname]";
const defaultHashLength = 8;

/** @type {typeof import("../types/vite.js").default} */
export default function wasmOutline(options = {}) {
  const optionsFor = typeof options === "function" ? options : () => options;

  /** @type {Map<string, Asset & { path: string }>} The outlined assets, by the hash of their input. */
  const assets = new Map();
  /** @type {Set<string>} The hashes of modules that need no more work. A worker's come by again in the main build. */
  const finished = new Set();

  const digests = new StaleDigests();

  /** @type {SavedFolder | undefined} */
  let saved;

  let root = process.cwd();
  let underVite = false;

  /**
   * Returns an asset outlined, or nothing if it is to stay as it is.
   * @param {PreRenderedAsset} asset
   * @param {OutputOptions} output
   */
  function outlined({ source, names, originalFileNames }, output) {
    if (!isModule(source)) {
      return undefined;
    }
    const inputHash = hash(source);
    if (!assets.has(inputHash) && !finished.has(inputHash)) {
      const path = resolve(root, originalFileNames[0] ?? names[0] ?? "module.wasm");
      const chosen = optionsFor(path);
      if (chosen === false) {
        finished.add(inputHash);
        return undefined;
      }
      const publishesSources = Boolean(output.sourcemap) && !output.sourcemapExcludeSources;
      const previous = chosen.previous && (saved?.find(chosen.previous) ?? chosen.previous);
      const asset = outlineAsset(source, path, { ...chosen, previous }, publishesSources);
      assets.set(inputHash, { ...asset, path });
      finished.add(hash(asset.module));
      digests.add(path, source, asset.module);
    }
    return assets.get(inputHash);
  }

  /**
   * Returns a script with the modules in its data: URLs outlined.
   * @param {string} code
   * @param {string} path
   * @param {(message: string) => void} warn
   */
  function withOutlinedURLs(code, path, warn) {
    return code.replace(inlineModule, (url, prefix, base64, quote) => {
      const bytes = Buffer.from(base64, "base64");
      const chosen = optionsFor(path);
      if (chosen === false || finished.has(hash(bytes))) {
        return url;
      }
      // An inlined module was no file of the previous release.
      const { module, notes } = outlineBytes(bytes, path, { ...chosen, previous: undefined });
      finished.add(hash(module));
      digests.add(path, bytes, module);
      notes.forEach((note) => warn(`${path}: ${note}`));
      const shorter = prefix + module.toString("base64") + quote;
      // Spaces, which minifying removes, keep a script's source map true of what follows on the line.
      return path.endsWith(".wasm") ? shorter : shorter.padEnd(url.length);
    });
  }

  /** @type {Plugin & Pick<VitePlugin, "apply" | "config" | "configResolved">} */
  const plugin = {
    name: "wasm-outline",
    apply: "build",

    // Vite bundles each worker by itself, with only the plugins named here.
    config: () => ({ worker: { plugins: () => [{ ...plugin, config: undefined }] } }),

    configResolved(config) {
      root = config.root;
      underVite = true;
      // Vite empties its output folder before any module comes by. A function may yet name that folder.
      const outDir = resolve(root, config.build.outDir);
      const isEmptied = config.build.emptyOutDir ?? outDir.startsWith(resolve(root) + sep);
      const atRisk = typeof options === "function" ? isEmptied && outDir : options.previous;
      saved ??= atRisk ? new SavedFolder(atRisk) : undefined;
    },

    watchChange() {
      assets.clear();
      finished.clear();
    },

    resolveId: {
      order: "pre",
      handler(source, importer) {
        return underVite ? null : rollupImports.resolve(this, source, importer);
      },
    },

    load: {
      order: "pre",
      handler(id) {
        return underVite ? null : rollupImports.load(this, id);
      },
    },

    transform: {
      order: "post",
      filter: { code: "data:application/wasm;base64," },
      handler(code, id) {
        const [path] = id.split("?");
        const replaced = withOutlinedURLs(code, path, (message) => this.warn(message));
        return replaced === code ? null : { code: replaced, map: null };
      },
    },

    moduleParsed(module) {
      if (!underVite && rollupImports.isOutOfReach(module) && optionsFor(module.id) !== false) {
        this.warn(`${module.id} is not outlined, as another plugin writes it for itself; import it with ?url or ?init`);
      }
    },

    outputOptions(output) {
      const { assetFileNames = rollupAssetNames } = output;
      return {
        ...output,
        assetFileNames(asset) {
          const module = outlined(asset, output)?.module;
          const final = module ? { ...asset, source: module } : asset;
          const pattern = typeof assetFileNames === "function" ? assetFileNames(final) : assetFileNames;
          return module ? withHash(pattern, module) : pattern;
        },
      };
    },

    renderChunk: {
      order: "pre",
      handler(code) {
        const updated = digests.update(code);
        return updated === code ? null : { code: updated, map: null };
      },
    },

    generateBundle: {
      order: "pre",
      handler(_, bundle) {
        for (const file of Object.values(bundle)) {
          if (file.type !== "asset" || !isModule(file.source)) {
            continue;
          }
          const asset = assets.get(hash(file.source));
          if (!asset) {
            continue;
          }
          file.source = asset.module;
          for (const { name, data } of asset.sideFiles) {
            this.emitFile({ type: "asset", fileName: posix.join(posix.dirname(file.fileName), name), source: data });
          }
          asset.notes.forEach((note) => this.warn(`${asset.path}: ${note}`));
        }
      },
    },

    // Only now does the bundle have its pages, and what other plugins add.
    writeBundle(_, bundle) {
      for (const [name, file] of Object.entries(bundle)) {
        digests.check(name, file.type === "asset" ? file.source : file.code);
      }
    },
  };
  return plugin;
}

/**
 * @param {string | Uint8Array} source
 * @returns {source is Uint8Array}
 */
function isModule(source) {
  return typeof source !== "string" && magic.equals(source.subarray(0, magic.length));
}

/**
 * Fills in [hash] or [hash:12]. Hexadecimal suits every setting of hashCharacters.
 * @param {string} pattern
 * @param {Uint8Array} module
 */
function withHash(pattern, module) {
  return pattern.replace(/\[hash(?::(\d+))?\]/g, (_, length) => hash(module).slice(0, Number(length ?? defaultHashLength)));
}
