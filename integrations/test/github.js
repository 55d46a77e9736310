// A stand-in for GitHub: a repository in a folder, and the API for one pull
// request's comments, on loopback.

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { folderWith, write } from "./project.js";

/** @import { IncomingMessage } from "node:http" */
/** @import { AddressInfo } from "node:net" */
/** @import { TestContext } from "node:test" */
/** @import { Files } from "./project.js" */

/** @typedef {{ login: string, type: string }} User */
/** @typedef {{ id: number, body: string, user: User }} Comment */

export const workflowBot = { login: "github-actions[bot]", type: "Bot" };
export const person = { login: "someone", type: "User" };

/** @type {Record<string, { user: User, mayWrite: boolean } | undefined>} */
const tokens = {
  "Bearer workflow": { user: workflowBot, mayWrite: true },
  "Bearer fork": { user: workflowBot, mayWrite: false },
  "Bearer personal": { user: person, mayWrite: true },
};

/**
 * @param {string} cwd
 * @param {string[]} args
 */
export function git(cwd, ...args) {
  const settings = ["user.name=test", "user.email=test@example.com", "commit.gpgSign=false", "protocol.file.allow=always"];
  return execFileSync("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
}

export class Repository {
  folder = folderWith({});
  url = pathToFileURL(this.folder).href;

  constructor() {
    git(this.folder, "init", "--initial-branch=main");
    git(this.folder, "config", "uploadpack.allowAnySHA1InWant", "true");
  }

  /**
   * Commits to the current branch. No two commits are the same, so no test finds another's in the cache.
   * @param {Files} files
   */
  commit(files) {
    write(this.folder, files);
    git(this.folder, "add", "--all");
    git(this.folder, "commit", "--allow-empty", "--message", randomUUID());
    return git(this.folder, "rev-parse", "HEAD");
  }

  /**
   * Opens pull request 7 against main, and returns its event.
   * @param {Files} files
   */
  open(files) {
    const base = git(this.folder, "rev-parse", "main");
    git(this.folder, "checkout", "-B", "change");
    const head = this.commit(files);
    git(this.folder, "checkout", "main");
    return { pull_request: { number: 7, base: { sha: base }, head: { sha: head } } };
  }

  /** Returns the merge of the pull request into main, which GitHub has jobs test. */
  merge() {
    git(this.folder, "checkout", "-B", "merge");
    git(this.folder, "merge", "--no-ff", "--no-edit", "change");
    git(this.folder, "checkout", "main");
    return git(this.folder, "rev-parse", "merge");
  }

  /**
   * Returns a workspace with one commit and little or no history, as actions/checkout makes it.
   * @param {string} commit
   */
  checkOut(commit, depth = 1) {
    const workspace = join(folderWith({}), "workspace");
    git(this.folder, "init", workspace);
    git(workspace, "remote", "add", "origin", this.url);
    git(workspace, "fetch", `--depth=${depth}`, "origin", commit);
    git(workspace, "checkout", "--detach", commit);
    return workspace;
  }
}

/**
 * Serves the API until the test ends. Returns the variables that lead to it.
 * @param {TestContext} t
 * @param {Comment[]} comments  which requests change
 */
export async function serveAPI(t, comments) {
  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request, comments);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const { port } = /** @type {AddressInfo} */ (server.address());
  return { GITHUB_API_URL: `http://127.0.0.1:${port}`, GITHUB_REPOSITORY: "owner/app" };
}

/**
 * @param {IncomingMessage} request
 * @param {Comment[]} comments
 * @returns {Promise<[number, object]>}
 */
async function answer(request, comments) {
  if (request.headers.authorization === "Bearer busy") {
    return [403, { message: "API rate limit exceeded for installation ID 1." }];
  }
  const token = tokens[request.headers.authorization ?? ""];
  if (!token) {
    return [401, { message: "Bad credentials" }];
  }
  const { pathname, searchParams } = new URL(request.url ?? "", "http://localhost");
  const route = `${request.method} ${pathname.replace("/repos/owner/app/issues", "")}`;
  if (route === "GET /user") {
    return token.user.type === "Bot" ? [403, { message: "Resource not accessible by integration" }] : [200, token.user];
  }
  if (route === "GET /7/comments") {
    const count = Math.min(Number(searchParams.get("per_page") ?? 30), 100);
    const start = count * (Number(searchParams.get("page") ?? 1) - 1);
    return [200, comments.slice(start, start + count)];
  }
  if (!token.mayWrite) {
    return [403, { message: "Resource not accessible by integration" }];
  }
  const { body } = /** @type {{ body: string }} */ (await json(request));
  if (route === "POST /7/comments") {
    const comment = { id: comments.length, body, user: token.user };
    comments.push(comment);
    return [201, comment];
  }
  const comment = comments.find(({ id }) => route === `PATCH /comments/${id}`);
  return comment ? [200, Object.assign(comment, { body })] : [404, { message: "Not Found" }];
}
