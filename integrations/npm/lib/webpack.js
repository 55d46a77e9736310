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
/** @import { Job, Outlined } from "./asset.js" */

/** @typedef {LoaderContext<BundlerOptions>} Loader */
/** @typedef {Loader & { _compilation: Compilation, _module: NormalModule }} WebpacksLoader */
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
  if (kind === "module" || mayEmbedModule(bytes)) {
    const job = { bytes, path: this.resourcePath, options: this.getOptions(), cacheFolder: cacheFolderOf(this) };
    load(this, { ...job, kind }).then((output) => done(null, output, map), done);
    return;
  }
  // An entry comes before any module, so those can all come from webpack's cache.
  if (canUpdate(this) && !this._compilation.moduleGraph.getIssuer(this._module)) {
    haveBuildUpdate(this, {});
  }
  done(null, bytes, map);
}

/**
 * thread-loader has a stand-in for the compilation, without hooks. Rspack ignores those that a loader adds.
 * @param {Loader} loader
 * @returns {loader is WebpacksLoader}
 */
function canUpdate(loader) {
  return loader._compilation?.hooks !== undefined && !("rspack" in loader._compilation.compiler);
}

/**
 * @param {Loader} loader
 * @param {Job} job
 */
async function load(loader, job) {
  let result = await outlineAsset(job);
  addDependencies(loader, job, result);
  if (canUpdate(loader)) {
    haveBuildUpdate(loader, result.digests);
  } else {
    result = unlessRecorded(loader, job, result);
  }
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
 * Has the bundler's cache notice a change in whatever decides the output.
 * @param {Loader} loader
 * @param {Job} job
 * @param {Outlined} result
 */
function addDependencies(loader, { options }, { dependencies }) {
  loader.addBuildDependency(manifestPath);
  for (const file of dependencies) {
    loader[existsSync(file) ? "addDependency" : "addMissingDependency"](resolve(file));
  }
  if (options.previous) {
    loader.addContextDependency(resolve(options.previous));
  }
}

/**
 * Has the build update a module's digests in its scripts.
 *
 * A build that took every module from webpack's cache would never run the loader, and so update nothing.
 * So the module depends on a value that a build has only once the loader has run there, with the same settings.
 * @param {WebpacksLoader} loader
 * @param {Outlined["digests"]} changes
 */
function haveBuildUpdate(loader, changes) {
  const { _compilation: compilation, _module: module } = loader;
  staleDigestsOf(compilation).add(loader.resourcePath, changes);
  const key = JSON.stringify([ourName, loader.getOptions(), publishesSources(loader)]);
  compilation.valueCacheVersions.set(key, "ready");
  const info = (module.buildInfo ??= {});
  info.valueDependencies = new Map(info.valueDependencies).set(key, "ready");
  info[ourName] = changes;
}

/**
 * Returns a module's result, or discards it if a script on disk records its digest.
 * @param {Loader} loader
 * @param {Job} job
 * @param {Outlined} result
 */
function unlessRecorded(loader, job, result) {
  const build = loader._compilation ?? loader;
  const scripts = scriptsOnDisk.get(build) ?? new ScriptsOnDisk(loader.rootContext);
  scriptsOnDisk.set(build, scripts);

  // To depend on the build's own output would undo its cache. Turbopack does not say where that goes, so it is Next.js's export.
  const output = join(loader._compilation?.outputOptions?.path ?? resolve(loader.rootContext, "out/_next"), sep);
  const holdsSources = join(loader.rootContext, sep).startsWith(output);
  for (const { path } of scripts.around(job.path)) {
    if (holdsSources || !path.startsWith(output)) {
      loader.addDependency(resolve(path));
    }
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
 * Returns a build's stale digests, with those of its cached modules. A child build shares its parent's.
 * @param {Compilation} compilation
 * @returns {StaleDigests}
 */
function staleDigestsOf(compilation) {
  const known = staleDigests.get(compilation);
  if (known) {
    return known;
  }
  const { parentCompilation } = compilation.compiler;
  const digests = parentCompilation ? staleDigestsOf(parentCompilation) : updatedBy(compilation);
  staleDigests.set(compilation, digests);
  compilation.hooks.finishModules.tap(ourName, (modules) => {
    for (const module of modules) {
      digests.add(module.nameForCondition() ?? "", module.buildInfo?.[ourName] ?? {});
    }
  });
  return digests;
}

/**
 * Returns an empty set of digests, which the build will update in its scripts, and check its other files for.
 * @param {Compilation} compilation
 */
function updatedBy(compilation) {
  const { webpack } = compilation.compiler;
  const digests = new StaleDigests();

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
