// A stand-in for the npm registry, on loopback. It has no package, and notes what it is asked.

import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";

/** @import { AddressInfo } from "node:net" */
/** @import { TestContext } from "node:test" */

/**
 * Serves the registry until the test ends. Returns the requests so far, and the variables that lead
 * package managers to it. It is their proxy as well, so no request for another host leaves the machine.
 * @param {TestContext} t
 */
export async function serveRegistry(t) {
  /** @type {string[]} */
  const requests = [];
  const server = createServer(async (request, response) => {
    const sent = await buffer(request);
    const body = request.headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent;
    requests.push(`${request.method} ${decodeURIComponent(request.url ?? "")} ${body}`.trim());
    response.writeHead(404, { "content-type": "application/json" }).end(`{"error": "Not found"}`);
  });
  server.on("connect", (request, socket) => {
    requests.push(`CONNECT ${request.url}`);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const url = `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}`;
  return { requests, url, env: { npm_config_registry: url, https_proxy: url, no_proxy: "127.0.0.1" } };
}
