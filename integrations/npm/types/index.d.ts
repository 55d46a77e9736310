/**
 * A module, or a script that holds modules in strings: the path or file URL of its file, or its bytes.
 * Only a file has side files. Bytes are a module's, unless the option `name` is that of a script.
 */
export type Input = string | URL | Uint8Array | ArrayBuffer;

/** Bytes, or a size with a unit, such as "500KB" or "1.5MiB". */
export type Size = number | string;

/** Each is the command's flag of the same name: `maxHelpers` is `--max-helpers`. */
export interface OutlineOptions {
  /**
   * What will run the module. "web" gives the least download, after brotli unless `objective` is "gzip".
   * The plugins and the loader default to "js".
   */
  target?: "web" | "js" | "compiler" | "embedded" | "wasm4" | "contract";
  /** "s", the default, is small and about as fast as before. "z" is smallest, whatever it costs in speed. */
  level?: "s" | "z";
  /** The size to minimise. */
  objective?: "raw" | "gzip" | "brotli";
  /** Reach this size at the least cost in speed, or fail with exit code 3. */
  fit?: Size;
  /** The paths of profiles, whose hot code is left alone. */
  profile?: string | string[];
  /** The module that was shipped last, or a folder to find it in. The update from it will be small. */
  previous?: Input;
  /** Give the most-called functions the shortest indices. */
  renumber?: boolean;
  /** Whether helpers may have several results. By default they may if the input has any. */
  multivalue?: boolean;
  /** The functions to leave as they are, by pattern or index. */
  keep?: string | number | (string | number)[];
  /** The path of the module's unstripped twin, or of an Emscripten symbol map. */
  symbols?: string;
  /** Store the data so that it is smaller, with a start function that restores it. */
  packData?: boolean;
  /** Charge this many bytes for each helper, beyond its own. */
  helperCost?: number;
  maxHelpers?: number;
  maxRam?: Size;
  maxDepth?: number;
  /** Drop names, DWARF and the link to a source map. */
  stripDebug?: boolean;
  /** Drop DWARF, and keep names. */
  stripDwarf?: boolean;
  /** Also run both modules, and fail with exit code 3 unless they agree. */
  verify?: boolean;
  /** The most processors to use. */
  jobs?: number;
  /** More arguments for the command, as they are. */
  args?: string[];
}

export interface OutputOptions {
  /** The file name that the output will have. Side files are named after it. By default it is the input's. */
  name?: string;
  /** For the bytes of a script, which `name` must then show: keep each line and column, and so its source map. */
  keepPositions?: boolean;
}

/** The options of the plugin and the loader. */
export interface BundlerOptions extends OutlineOptions {
  /** The folder that was shipped last. It need not exist for a first release. */
  previous?: string;
  /** Whether to publish a module's source map and DWARF file. By default they are if the build has source maps with sources. */
  sourceMap?: boolean;
  /** The folder of the cache, or false for none. By default it lies within the bundler's own. */
  cache?: string | false;
}

/** Bytes of the file, of its type, function and code sections, and after compression. */
export interface Sizes {
  file: number;
  code: number;
  gzip: number;
  /** Only where it is the objective. */
  brotli?: number;
}

export interface Summary {
  before: Sizes;
  after: Sizes;
  /** With `previous`, about how many bytes a patch from it takes. */
  update?: number;
  /** How many functions were made. */
  helpers: number;
  /** How many calls there are to them. */
  sites: number;
  /** What was dropped, or could not be rewritten. */
  notes: string[];
  /** The other files that decide the output, whether or not they exist. */
  dependencies: string[];
  /** For a script: the new digest for each old one of its modules, in hex. */
  digests: Record<string, string>;
  /** For a script: the spaces that keep its source map true. */
  padding: number;
}

/** A source map, a DWARF file or a symbol map. The module expects it in the same folder, under this name. */
export interface SideFile {
  name: string;
  data: Buffer<ArrayBuffer>;
}

export interface OutlineResult extends Summary {
  module: Buffer<ArrayBuffer>;
  sideFiles: SideFile[];
}

/** What the functions throw when the program fails. The message is the program's. */
export interface ProgramError extends Error {
  /** 1 for an error, 3 for a check that failed, or null if a signal ended the program. */
  exitCode: number | null;
}

/** Makes a module smaller, and returns it. No file of the caller's is written. */
export function outline(input: Input, options?: OutlineOptions & OutputOptions): Promise<OutlineResult>;

/** As `outline`, but it blocks. */
export function outlineSync(input: Input, options?: OutlineOptions & OutputOptions): OutlineResult;

/** Each is the flag of `wasm-outline size` of the same name. */
export interface SizeOptions {
  /** Whether to measure the brotli size, which is slow. It is measured by default. */
  brotli?: boolean;
  groupBy?: "crate" | "namespace" | "package" | "scope" | "generic";
  /** Budgets, such as "500KB" or "gzip=200KB". A breach fails with exit code 3. */
  maxSize?: Size | Size[];
  /** The size that budgets apply to, unless they name another. */
  metric?: "raw" | "gzip" | "brotli" | "code";
  /** The path of the module's unstripped twin, or of an Emscripten symbol map. */
  symbols?: string;
  /** Add what outlining would save in each function. */
  potential?: boolean;
  /** The level for `potential`. */
  level?: "s" | "z";
  jobs?: number;
  /** More arguments for the command, as they are. */
  args?: string[];
}

export interface Part {
  name: string;
  bytes: number;
}

export interface FunctionSize extends Part {
  /** The bytes that would go if this function went. */
  retained?: number;
  index?: number;
  /** With `potential`. */
  saving?: number;
}

/** The main members of a saved report. As JSON, the whole object is a baseline for `wasm-outline diff`. */
export interface SizeReport {
  schema: number;
  /** "set" is a folder's report, which has totals and `files`, and no parts of its own. */
  kind: "size" | "set";
  /** The module's name, or its path within a set. */
  file?: string;
  files?: SizeReport[];
  bytes: number;
  code?: number;
  gzip?: number;
  brotli?: number;
  /** They sum to `bytes`. */
  sections?: Part[];
  /** Largest first. */
  functions?: FunctionSize[];
  data?: Part[];
  /** With `groupBy`. */
  groups?: Part[];
}

/** Says where the bytes are, of a module or of all in a folder. */
export function size(input: Input, options?: SizeOptions): Promise<SizeReport>;
