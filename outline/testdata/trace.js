// Runs modules as gen.Trace does, for generated_engines_test.go. Each module
// arrives on standard input behind its 32-bit length, and its trace leaves as
// one line of JSON. The command's arguments are those of the calls.
'use strict';
const fs = require('node:fs');
const zlib = require('node:zlib');

function read(length) {
  const bytes = Buffer.allocUnsafe(length);
  for (let done = 0; done < length; ) {
    const n = fs.readSync(0, bytes, done, length - done);
    if (n === 0) process.exit(0);
    done += n;
  }
  return bytes;
}

function show(value) {
  if (Array.isArray(value)) return value.map(show).join(' ');
  if (Object.is(value, -0)) return '-0';
  return value !== null && (typeof value === 'object' || typeof value === 'function') ? typeof value : String(value);
}

function trace(bytes) {
  let answer = 0;
  const stub = (argument) => {
    const number = Number.isInteger(argument) ? argument : zlib.crc32(show(argument));
    return (answer = (Math.imul(answer, 31) + number + 1) | 0);
  };
  const compiled = new WebAssembly.Module(bytes);
  const imports = {};
  for (const { module, name } of WebAssembly.Module.imports(compiled)) (imports[module] ??= {})[name] = stub;
  let exports;
  try {
    exports = Object.entries(new WebAssembly.Instance(compiled, imports).exports);
  } catch (e) {
    if (e instanceof WebAssembly.LinkError) throw e;
    return ['no instance'];
  }

  const lines = [];
  for (const argument of process.argv.slice(2)) {
    for (const [name, f] of exports) {
      if (typeof f !== 'function') continue;
      let end, cause = '';
      try {
        // A string converts to every number type, i64 too.
        end = show(f(...Array(f.length).fill(argument)));
      } catch (e) {
        end = e instanceof WebAssembly.Exception ? 'exception' : 'trap';
        if (e instanceof Error) cause = ' # ' + e.message;
      }
      lines.push(`${name}(${argument}): ${end}, imports ${answer}${cause}`);
    }
  }
  for (const [name, x] of exports) {
    if (x instanceof WebAssembly.Global) lines.push(`${name}: ${show(x.value)}`);
    if (x instanceof WebAssembly.Memory) lines.push(`${name}: ${zlib.crc32(new Uint8Array(x.buffer))}`);
  }
  return lines;
}

Error.stackTraceLimit = 0;
for (;;) {
  const bytes = read(read(4).readUInt32LE());
  let reply;
  try {
    reply = { lines: trace(bytes) };
  } catch (e) {
    reply = { error: String(e) };
  }
  const line = Buffer.from(JSON.stringify(reply) + '\n');
  for (let done = 0; done < line.length; ) done += fs.writeSync(1, line, done);
}
