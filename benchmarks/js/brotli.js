// Prints the size of a file after the reference brotli encoder at quality 11.
//
//   node brotli.js FILE
import { readFileSync } from "node:fs";
import { brotliCompressSync } from "node:zlib";

console.log(brotliCompressSync(readFileSync(process.argv[2])).length);
