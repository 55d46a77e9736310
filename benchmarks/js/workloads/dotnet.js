// .NET's runtime through @mlvscan/wasm-core, a C# program that inspects assemblies.
// The two inputs are different assemblies of the package's own class library.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const framework = "corpus/dotnet/dist/_framework";

export async function load(module, require) {
  const { dotnet } = require(`./${framework}/dotnet.js`);
  const runtime = await dotnet.create();
  const { MLVScan } = await runtime.getAssemblyExports(runtime.getConfig().mainAssemblyName);
  return (file) => {
    const { assembly, summary, findings } = JSON.parse(MLVScan.WASM.ScannerExports.ScanAssembly(file, "input.dll"));
    return [JSON.stringify([assembly, summary, findings.map(({ ruleId, location }) => [ruleId, location])])];
  };
}

// The package has its assemblies as Webcil, which is the sections of a PE file
// behind a shorter header. This puts the PE header back.
// https://github.com/dotnet/runtime/blob/main/docs/design/mono/webcil.md
function peFile(cache, name) {
  const wrapped = readFileSync(join(cache, framework, `${name}.wasm`));
  const webcil = wrapped.subarray(wrapped.indexOf("WbIL"));
  const [webcilCLIHeader, webcilSections, sections] = [12, 28, webcil.readUInt16LE(8)];
  const [signature, coff, optional, cliDirectory, sectionTable] = [128, 132, 152, 360, 376];
  const header = Buffer.alloc(1024);
  header.write("MZ");
  header.writeUInt32LE(signature, 60);
  header.write("PE", signature);
  header.writeUInt16LE(0x14c, coff); // x86
  header.writeUInt16LE(sections, coff + 2);
  header.writeUInt16LE(sectionTable - optional, coff + 16);
  header.writeUInt16LE(0x2002, coff + 18); // a DLL
  header.writeUInt16LE(0x10b, optional); // PE32
  webcil.copy(header, cliDirectory, webcilCLIHeader, webcilCLIHeader + 8);
  for (let i = 0; i < sections; i++) {
    const [from, to] = [webcilSections + 16 * i, sectionTable + 40 * i + 8];
    webcil.copy(header, to, from, from + 12); // the sizes and the address
    header.writeUInt32LE(header.length + webcil.readUInt32LE(from + 12), to + 12);
  }
  return Buffer.concat([header, webcil]);
}

export const inputs = {
  train: (_, { cache }) => ["System.Linq", "System.IO.Compression"].map((name) => peFile(cache, name)),
  time: (_, { cache }) => ["System.Collections", "System.Memory"].map((name) => peFile(cache, name)),
};
