// The loader for webpack, which hashes a module after its loaders have run.
//
// Turbopack, Rspack and thread-loader run it too, but do not let it change the build's
// scripts. There it leaves a module as it is if a script on disk records its digest.

import { posix, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { leftAsItIs, outlineAsset } from "./asset.js";
import { StaleDigests } from "./digests.js";
import { recordsDigest, scriptsAround } from "./scripts.js";

/** @import { Compilation, LoaderContext, NormalModule } from "webpack" */
/** @import { BundlerOptions, SideFile } from "../types/index.js" */

/** @typedef {LoaderContext<BundlerOptions>} Loader */
/** @typedef {string | Function} Template  of a path, such as "static/[name].[hash][ext]" */

const ourName = "wasm-outline";

/** The placeholders that webpack fills in after the loaders. They belong to a file's name, and not to its folder. */
const notYetKnown = /\[(\w*hash|id|moduleid)(:\w+)*\]/g;

/** @type {WeakMap<Compilation, StaleDigests>} */
const staleDigests = new WeakMap();

/** Asks webpack for bytes, not text. */
export const raw = true;

/**
 * @this {Loader}
 * @param {Buffer} bytes
 */
export default function wasmOutlineLoader(bytes) {
  const { _compilation: compilation } = this;
  // thread-loader has a stand-in for the compilation, without hooks. Rspack ignores those that a loader adds.
  const canUpdate = compilation?.hooks && !("rspack" in compilation.compiler);
  const asset = canUpdate ? outlineAndUpdate(this, compilation, bytes) : outlineIfSafe(this, bytes);
  for (const note of [...asset.notes, ...emit(this, asset.sideFiles)]) {
    this.getLogger(ourName).warn(`${this.resourcePath}: ${note}`);
  }
  return asset.module;
}

/**
 * Outlines a module, and has the build update the digests that its scripts record.
 * @param {Loader} loader
 * @param {Compilation} compilation
 * @param {Buffer} bytes
 */
function outlineAndUpdate(loader, compilation, bytes) {
  const asset = outlineAsset(bytes, loader.resourcePath, loader.getOptions(), publishesSources(loader));
  staleDigestsOf(compilation).add(loader.resourcePath, bytes, asset.module);
  // A build that took the module from its cache would update nothing.
  loader.cacheable(false);
  return asset;
}

/**
 * Outlines a module, unless a script on disk records its digest.
 * @param {Loader} loader
 * @param {Buffer} bytes
 */
function outlineIfSafe(loader, bytes) {
  const { resourcePath, rootContext } = loader;
  const options = loader.getOptions();
  const scripts = scriptsAround(resourcePath, rootContext);

  // The bundler's cache must notice a change in whatever decides the output.
  loader.addBuildDependency(fileURLToPath(new URL("../package.json", import.meta.url)));
  for (const file of [options.profile ?? [], options.symbols ?? [], scripts].flat()) {
    loader.addDependency(resolve(file));
  }
  if (options.previous) {
    loader.addContextDependency(resolve(options.previous));
  }

  const recorder = scripts.find(recordsDigest(bytes));
  if (recorder) {
    return leftAsItIs(bytes, `${recorder} records its digest`);
  }
  return outlineAsset(bytes, resourcePath, options, publishesSources(loader));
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
  // Only the program knows which side files it read.
  loader.cacheable(false);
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
