// The loader for webpack, which hashes a module after its loaders have run.
// It takes modules, and scripts that may hold modules in strings.
//
// Turbopack, Rspack and thread-loader run it too, but do not let it change the build's
// other scripts. There it leaves a module as it is if a script on disk records its digest.

import { existsSync } from "node:fs";
import { join, posix, relative, resolve, sep } from "node:path";
import { mayEmbedModule, outlineAsset, published, savingLine } from "./asset.js";
import { usualCacheFolder } from "./cache.js";
import { StaleDigests } from "./digests.js";
import { manifestPath } from "./program.js";
import { ScriptsOnDisk, scriptName } from "./scripts.js";

/** @import { Compilation, LoaderContext, NormalModule } from "webpack" */
/** @import { BundlerOptions, SideFile } from "../types/index.js" */
/** @import { Job } from "./asset.js" */

/** @typedef {LoaderContext<BundlerOptions>} Loader */
/** @typedef {string | Function} Template  of a path, such as "static/[name].[hash][ext]" */

const ourName = "wasm-outline";

/** The placeholders that webpack fills in after the loaders. They belong to a file's name, and not to its folder. */
const notYetKnown = /\[(\w*hash|id|moduleid)(:\w+)*\]/g;

/** @type {WeakMap<Compilation, StaleDigests>} */
const staleDigests = new WeakMap();

/** @type {WeakMap<object, ScriptsOnDisk>} By the compilation. */
const scriptsOnDisk = new WeakMap();

/** Asks webpack for bytes, not text. */
export const raw = true;

/**
 * An earlier loader's source map is passed on, since a script keeps its positions.
 * @this {Loader}
 * @param {Buffer} bytes
 * @param {Parameters<Loader["callback"]>[2]} map
 */
export default function wasmOutlineLoader(bytes, map) {
  const done = this.async();
  const scriptKind = this._module?.type?.startsWith("asset") ? "unmapped script" : "script";
  const kind = scriptName.test(this.resourcePath) ? scriptKind : "module";
  if (kind !== "module" && !mayEmbedModule(bytes)) {
    return done(null, bytes, map);
  }
  const job = { bytes, path: this.resourcePath, options: this.getOptions(), cacheFolder: cacheFolderOf(this) };
  load(this, { ...job, kind }).then((output) => done(null, output, map), done);
}

/**
 * @param {Loader} loader
 * @param {Job} job
 */
async function load(loader, job) {
  const { _compilation: compilation } = loader;
  // thread-loader has a stand-in for the compilation, without hooks. Rspack ignores those that a loader adds.
  const canUpdate = compilation?.hooks && !("rspack" in compilation.compiler);
  const result = await (canUpdate ? outlineAndUpdate(loader, compilation, job) : outlineIfSafe(loader, job));
  const { sideFiles, notes } = published(result, job.options, publishesSources(loader));
  const logger = loader.getLogger(ourName);
  // Turbopack has no compilation, and shows only the warnings of a loader's log.
  if (loader._compilation) {
    logger.info(savingLine(job.path, result));
  } else {
    console.error(`${ourName}: ${savingLine(job.path, result)}`);
  }
  for (const note of [...notes, ...emit(loader, sideFiles)]) {
    logger.warn(`${job.path}: ${note}`);
  }
  return result.module;
}

/**
 * Returns the folder of webpack's own cache, or else that of Next.js, or else the usual one.
 * @param {Loader} loader
 */
function cacheFolderOf({ rootContext, _compilation: compilation }) {
  const cache = compilation?.options?.cache;
  if (cache && cache.type === "filesystem" && cache.cacheDirectory) {
    return cache.cacheDirectory;
  }
  return existsSync(join(rootContext, ".next")) ? join(rootContext, ".next/cache") : usualCacheFolder(rootContext);
}

/**
 * Outlines a module, and has the build update the digests that its scripts record.
 * @param {Loader} loader
 * @param {Compilation} compilation
 * @param {Job} job
 */
async function outlineAndUpdate(loader, compilation, job) {
  // A build that took the module from webpack's cache would update nothing. Ours makes the loader quick.
  loader.cacheable(false);
  const result = await outlineAsset(job);
  staleDigestsOf(compilation).add(job.path, result.digests);
  return result;
}

/**
 * Outlines a module, unless a script on disk records its digest.
 * @param {Loader} loader
 * @param {Job} job
 */
async function outlineIfSafe(loader, job) {
  const result = await outlineAsset(job);
  const build = loader._compilation ?? loader;
  const scripts = scriptsOnDisk.get(build) ?? new ScriptsOnDisk(loader.rootContext);
  scriptsOnDisk.set(build, scripts);

  // The bundler's cache must notice a change in whatever decides the output.
  loader.addBuildDependency(manifestPath);
  for (const file of [...result.dependencies.filter(existsSync), ...scripts.around(job.path).map(({ path }) => path)]) {
    loader.addDependency(resolve(file));
  }
  if (job.options.previous) {
    loader.addContextDependency(resolve(job.options.previous));
  }

  return scripts.unlessRecorded(job, result);
}

/**
 * Puts side files beside the module. Returns a note if it cannot.
 * @param {Loader} loader
 * @param {SideFile[]} sideFiles
 */
function emit(loader, sideFiles) {
  const { _compilation: compilation, _module: module } = loader;
  if (sideFiles.length === 0) {
    return [];
  }
  if (!compilation?.hooks || !module) {
    return [
      "its source map or DWARF file is not published, as a loader cannot emit it under Turbopack or thread-loader; " +
        "set sourceMap to false to hide this warning",
    ];
  }
  const folder = outputFolder(loader, compilation, module);
  for (const { name, data } of sideFiles) {
    loader.emitFile(posix.join(folder, name), data, undefined, { development: true, immutable: true });
  }
  return [];
}

/**
 * Returns a build's stale digests. The first call has the build update them in its scripts, and check its other files.
 * @param {Compilation} compilation
 * @returns {StaleDigests}
 */
function staleDigestsOf(compilation) {
  const { parentCompilation, webpack } = compilation.compiler;
  const known = parentCompilation ? staleDigestsOf(parentCompilation) : staleDigests.get(compilation);
  if (known) {
    return known;
  }
  const digests = new StaleDigests();
  staleDigests.set(compilation, digests);

  // Without optimization.realContentHash, a script has its name before it is updated.
  const scriptHooks = webpack.javascript.JavascriptModulesPlugin.getCompilationHooks(compilation);
  scriptHooks.chunkHash.tap(ourName, (_, hash) => hash.update(String(digests)));

  const { PROCESS_ASSETS_STAGE_PRE_PROCESS: first, PROCESS_ASSETS_STAGE_REPORT: last } = webpack.Compilation;
  compilation.hooks.processAssets.tap({ name: ourName, stage: first }, (assets) => {
    for (const file of [...compilation.chunks].flatMap((chunk) => [...chunk.files])) {
      const updated = new webpack.sources.ReplaceSource(assets[file]);
      const found = digests.find(assets[file].source().toString());
      for (const { at, fresh } of found) {
        updated.replace(at, at + fresh.length - 1, fresh);
      }
      if (found.length > 0) {
        compilation.updateAsset(file, updated);
      }
    }
  });
  compilation.hooks.processAssets.tap({ name: ourName, stage: last }, (assets) => {
    for (const [file, source] of Object.entries(assets)) {
      digests.check(file, source.source());
    }
  });
  return digests;
}

/**
 * Reports whether the build has source maps with sources in them, in files of their own.
 * @param {Loader} loader
 */
function publishesSources({ sourceMap, _compilation: compilation }) {
  return Boolean(sourceMap) && !/nosources|eval/.test(JSON.stringify(compilation?.options?.devtool ?? false));
}

/**
 * Returns the folder, within the output, that webpack will put the module in.
 * @param {Loader} loader
 * @param {Compilation} compilation
 * @param {NormalModule} module
 */
function outputFolder({ rootContext, resourcePath }, compilation, module) {
  const { assetModuleFilename, webassemblyModuleFilename } = compilation.outputOptions;
  const byType = module.type.startsWith("webassembly/") ? webassemblyModuleFilename : assetModuleFilename;
  /** @type {{ filename?: Template, outputPath?: Template }} */
  const generator = module.generatorOptions ?? {};
  const data = { filename: relative(rootContext, resourcePath).replaceAll(sep, "/"), module };

  const fill = (/** @type {Template} */ template) => {
    /** @type {string} */
    const pattern = typeof template === "function" ? template(data) : template;
    return compilation.getAssetPath(pattern.replace(notYetKnown, "0"), { filename: data.filename });
  };
  return posix.join(fill(generator.outputPath ?? "."), posix.dirname(fill(generator.filename ?? byType)));
}
