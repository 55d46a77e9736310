// The plugin for Vite and Rollup.
//
// However a module is imported, it leaves a build as an asset or as a data: URL
// in a script. So the plugin looks at those, and not at imports:
//
//   - When the bundler asks for an asset's name, the module is outlined, and the
//     name gets the hash of the result. Scripts and pages then refer to that name.
//   - When the bundle is whole, and before other plugins compress or sign it, the
//     asset gets the outlined bytes, and its side files go beside it.
//   - A module in a string is replaced before its script is hashed, and so is a module's digest.
//     A script that is copied as an asset, as with ?url, goes the way of a module.
//
// An asset's name cannot wait for a promise. So the plugin starts early on each module that
// it sees coming, which lets them run side by side. It blocks only for the others.

import { readFile } from "node:fs/promises";
import { dirname, posix, resolve, sep } from "node:path";
import { mayEmbedModule, moduleInString, outlineAsset, outlineAssetSync, published, savingLine } from "./asset.js";
import { hash, usualCacheFolder } from "./cache.js";
import { StaleDigests } from "./digests.js";
import { SavedFolder } from "./previous.js";
import { rollupImports } from "./rollup.js";
import { scriptName } from "./scripts.js";

/** @import { Plugin, PreRenderedAsset } from "rollup" */
/** @import { ResolvedConfig, Plugin as VitePlugin } from "vite" */
/** @import { Job, Outlined } from "./asset.js" */

const magic = Buffer.from("\0asm");

const assetImport = /\.wasm(\?|$)|\.[cm]?js\?url\b/;
const moduleURL = /\bnew\s+URL\(\s*["'`]([^"'`]+\.wasm)["'`]\s*,\s*import\.meta\.url/g;

const rollupAssetNames = "assets/[name]-[hash][extname]";
const defaultHashLength = 8;

/** @type {typeof import("../types/vite.js").default} */
export default function wasmOutline(options = {}) {
  const optionsFor = typeof options === "function" ? options : () => options;

  /** @type {Map<string, { job: Job, result: Outlined }>} The outlined assets, by the hash of their input. */
  const assets = new Map();
  /** @type {Set<string>} The hashes of modules that need no more work. A worker's come by again in the main build. */
  const finished = new Set();
  /** @type {Map<string, Promise<void>>} The work that was started early, by the module's path. */
  const started = new Map();
  /** @type {Map<string, { input: string, result: Outlined }>} Its results, with the hash of their input. */
  const ready = new Map();

  const digests = new StaleDigests();

  /** @type {SavedFolder | undefined} */
  let saved;
  /** @type {ResolvedConfig | undefined} It is absent under Rollup. */
  let vite;
  /** @type {(line: string) => void} */
  let log;

  /**
   * Returns nothing for a file that is to stay as it is.
   * @param {Uint8Array} bytes
   * @param {string} path
   * @param {Job["kind"]} kind
   * @returns {Job | undefined}
   */
  function jobFor(bytes, path, kind) {
    const chosen = optionsFor(path);
    if (chosen === false) {
      return undefined;
    }
    const previous = chosen.previous && (saved?.find(chosen.previous) ?? chosen.previous);
    const cacheFolder = vite?.cacheDir ?? usualCacheFolder(process.cwd());
    return { bytes, path, kind, options: { ...chosen, previous }, cacheFolder };
  }

  /**
   * @param {Job} job
   * @param {Outlined} result
   */
  function record({ path }, result) {
    digests.add(path, result.digests);
    log(savingLine(path, result));
  }

  /** @param {string} path  of a module that may become an asset */
  function startEarly(path) {
    const start = async () => {
      const bytes = await readFile(path);
      const limit = vite?.build.assetsInlineLimit;
      const isInlined = vite?.build.lib || (typeof limit === "number" && bytes.length < limit);
      const kind = !isInlined && kindOf(bytes, path);
      const job = kind && jobFor(bytes, path, kind);
      if (job) {
        ready.set(path, { input: hash(bytes), result: await outlineAsset(job) });
      }
    };
    // If the module does become an asset, its error comes again.
    started.set(path, started.get(path) ?? start().catch(() => {}));
    return started.get(path);
  }

  /**
   * Returns an asset outlined, or nothing if it is to stay as it is.
   * @param {PreRenderedAsset} asset
   */
  function outlined({ source, names, originalFileNames }) {
    const path = resolve(vite?.root ?? ".", originalFileNames[0] ?? names[0] ?? "module.wasm");
    const kind = kindOf(source, path);
    if (!kind) {
      return undefined;
    }
    const input = hash(source);
    const job = !assets.has(input) && !finished.has(input) && jobFor(Buffer.from(source), path, kind);
    if (job) {
      const early = ready.get(path);
      const result = early?.input === input ? early.result : outlineAssetSync(job);
      assets.set(input, { job, result });
      finished.add(hash(result.module));
      record(job, result);
    } else if (job === undefined) {
      finished.add(input);
    }
    return assets.get(input)?.result;
  }

  /** @type {Plugin & Pick<VitePlugin, "apply" | "config" | "configResolved">} */
  const plugin = {
    name: "wasm-outline",
    apply: "build",

    // Vite bundles each worker by itself, with only the plugins named here.
    config: () => ({ worker: { plugins: () => [scout, { ...plugin, config: undefined }] } }),

    configResolved(config) {
      vite = config;
      const { root } = config;
      // Vite empties its output folder before any module comes by. A function may yet name that folder.
      const outDir = resolve(root, config.build.outDir);
      const isEmptied = config.build.emptyOutDir ?? outDir.startsWith(resolve(root) + sep);
      const atRisk = typeof options === "function" ? isEmptied && outDir : options.previous;
      saved ??= atRisk ? new SavedFolder(atRisk) : undefined;
    },

    buildStart() {
      log = (line) => (vite ? vite.logger.info(`wasm-outline: ${line}`) : this.info(line));
    },

    watchChange() {
      [assets, finished, started, ready].forEach((known) => known.clear());
    },

    resolveId: {
      order: "pre",
      handler(source, importer) {
        return vite ? null : rollupImports.resolve(this, source, importer);
      },
    },

    load: {
      order: "pre",
      filter: { id: assetImport },
      async handler(id) {
        const [path, query = ""] = id.split("?");
        if (assetImport.test(id) && !/\b(?<!no-)inline|raw/.test(query)) {
          await startEarly(path);
        }
        return vite ? null : rollupImports.load(this, id);
      },
    },

    transform: {
      order: "post",
      filter: { code: moduleInString },
      async handler(code, id) {
        const [path, query = ""] = id.split("?");
        // An inlined worker has been through a build of its own.
        const isDue = moduleInString.test(code) && !/worker\b/.test(query);
        const job = isDue && jobFor(Buffer.from(code), path, path.endsWith(".wasm") ? "unmapped script" : "script");
        if (!job) {
          return null;
        }
        const result = await outlineAsset(job);
        record(job, result);
        result.notes.forEach((note) => this.warn(`${path}: ${note}`));
        return { code: result.module.toString(), map: null };
      },
    },

    moduleParsed(module) {
      if (!vite && rollupImports.isOutOfReach(module) && optionsFor(module.id) !== false) {
        this.warn(`${module.id} is not outlined, as another plugin writes it for itself; import it with ?url or ?init`);
      }
    },

    outputOptions(output) {
      const { assetFileNames = rollupAssetNames } = output;
      return {
        ...output,
        assetFileNames(asset) {
          const module = outlined(asset)?.module;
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
      handler(output, bundle) {
        const publishesSources = Boolean(output.sourcemap) && !output.sourcemapExcludeSources;
        for (const file of Object.values(bundle)) {
          if (file.type !== "asset" || !kindOf(file.source, file.originalFileNames[0] ?? file.fileName)) {
            continue;
          }
          const asset = assets.get(hash(file.source));
          if (!asset) {
            continue;
          }
          const { sideFiles, notes } = published(asset.result, asset.job.options, publishesSources);
          file.source = asset.result.module;
          for (const { name, data } of sideFiles) {
            this.emitFile({ type: "asset", fileName: posix.join(posix.dirname(file.fileName), name), source: data });
          }
          notes.forEach((note) => this.warn(`${asset.job.path}: ${note}`));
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

  /** @type {Plugin} Vite makes an asset of `new URL(...)` without loading it, and before the other transform runs. */
  const scout = {
    name: "wasm-outline:scout",
    transform: {
      order: "pre",
      filter: { code: ".wasm" },
      async handler(code, id) {
        await Promise.all([...code.matchAll(moduleURL)].map(([, url]) => startEarly(resolve(dirname(id), url))));
      },
    },
  };
  return [{ ...scout, apply: plugin.apply }, plugin];
}

/**
 * Returns nothing for an asset that neither is nor holds a module.
 * @param {string | Uint8Array} source
 * @param {string} path
 * @returns {Job["kind"] | undefined}
 */
function kindOf(source, path) {
  if (typeof source !== "string" && magic.equals(source.subarray(0, magic.length))) {
    return "module";
  }
  return scriptName.test(path) && mayEmbedModule(Buffer.from(source)) ? "unmapped script" : undefined;
}

/**
 * Fills in [hash] or [hash:12]. Hexadecimal suits every setting of hashCharacters.
 * @param {string} pattern
 * @param {Uint8Array} module
 */
function withHash(pattern, module) {
  return pattern.replace(/\[hash(?::(\d+))?\]/g, (_, length) => hash(module).slice(0, Number(length ?? defaultHashLength)));
}
