// Any WASI command, with the request's arguments and standard input. Each job has a new instance.
export async function load(module, require) {
  const { File, OpenFile, WASI } = require("@bjorn3/browser_wasi_shim");
  const { Instance } = WebAssembly;
  return ({ args, stdin }) => {
    const files = [stdin, [], []].map((bytes) => new File(bytes));
    const wasi = new WASI(args, [], files.map((file) => new OpenFile(file)), { debug: false });
    const status = wasi.start(new Instance(module, { wasi_snapshot_preview1: wasi.wasiImport }));
    if (status !== 0) throw new Error(`exit status ${status}: ${new TextDecoder().decode(files[2].data)}`);
    return [files[1].data];
  };
}

const jobs = async (_, { args }, host) => [{ args, stdin: await host.read("stdin") }];

export const inputs = { train: jobs, time: jobs };
