// The last step: shows the report in the job's summary and in one comment on the
// pull request, and then fails if a budget was breached.

import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { annotate, messageOf, variable } from "./runner.js";

/** @import { Plan } from "./plan.js" */

/** @typedef {{ login: string, type: string }} User */
/** @typedef {{ id: number, body?: string, user: User | null }} Comment */

/** The most that GitHub allows. */
const commentsPerPage = 100;
const requestTimeoutMs = 30_000;

/** A token that may not do what was asked. */
class Forbidden extends Error {}

/** @param {Plan} plan */
export async function report(plan) {
  const pageURL = variable("PAGE_URL");
  const table = readFileSync(join(plan.reports, "size.md"), "utf8");
  const markdown = pageURL ? `${table}\n[Download the full report](${pageURL})\n` : table;
  appendFileSync(variable("GITHUB_STEP_SUMMARY"), markdown);
  if (!pageURL) {
    annotate("warning", `The page could not be uploaded as an artifact. It is in ${plan.reports}.`);
  }

  // Only the budgets decide whether the gate passes.
  try {
    if (plan.commentOn !== undefined) {
      await comment(plan.commentOn, `<!-- wasm-outline: ${plan.name} -->`, markdown);
    }
  } catch (error) {
    if (error instanceof Forbidden) {
      const need = "Commenting takes the permission pull-requests: write, which a fork's token never has.";
      annotate("notice", `The report is in the job's summary. ${need}`);
    } else {
      annotate("warning", `The report is in the job's summary, but the comment failed: ${messageOf(error)}`);
    }
  }

  const breach = variable("BREACH");
  if (breach) {
    throw new Error(breach);
  }
}

/**
 * Writes our comment, or writes over it.
 * @param {number} pullRequest
 * @param {string} marker  the first line, which tells ours from other comments by the same author
 * @param {string} markdown
 */
async function comment(pullRequest, marker, markdown) {
  const issues = `/repos/${variable("GITHUB_REPOSITORY")}/issues`;
  const comments = `${issues}/${pullRequest}/comments`;
  const body = `${marker}\n${markdown}`;
  const ours = await findComment(comments, marker);
  if (ours) {
    await request("PATCH", `${issues}/comments/${ours.id}`, { body });
  } else {
    await request("POST", comments, { body });
  }
}

/**
 * Anyone can write the marker, so the author must be the token's as well.
 * @param {string} path
 * @param {string} marker
 */
async function findComment(path, marker) {
  const login = await tokenLogin();
  const isOurs = (/** @type {Comment} */ { body, user }) =>
    body?.startsWith(marker) && (login ? user?.login === login : user?.type === "Bot");
  for (let page = 1; ; page++) {
    const comments = /** @type {Comment[]} */ (await request("GET", `${path}?per_page=${commentsPerPage}&page=${page}`));
    const ours = comments.find(isOurs);
    if (ours || comments.length < commentsPerPage) {
      return ours;
    }
  }
}

/** Returns the token's user. A workflow's token or an app's has none, and writes as a bot. */
async function tokenLogin() {
  try {
    return /** @type {User} */ (await request("GET", "/user")).login;
  } catch (error) {
    if (error instanceof Forbidden) {
      return undefined;
    }
    throw error;
  }
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<unknown>}
 */
async function request(method, path, body) {
  const response = await fetch(variable("GITHUB_API_URL") + path, {
    method,
    headers: {
      accept: "application/vnd.github+json",
      authorization: `Bearer ${variable("TOKEN")}`,
      "content-type": "application/json",
      "user-agent": "wasm-outline",
    },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(requestTimeoutMs),
  });
  if (await isRateLimited(response)) {
    throw new Error(`${method} ${path}: the token is over GitHub's rate limit`);
  }
  if (response.status === 403) {
    throw new Forbidden();
  }
  if (!response.ok) {
    throw new Error(`${method} ${path}: ${response.status} ${response.statusText}`);
  }
  return response.json();
}

/**
 * GitHub answers 403 both to a token that lacks a permission and to one that asks too often. Only its message differs.
 * @param {Response} response
 */
async function isRateLimited(response) {
  return response.status === 429 || (response.status === 403 && /rate limit/i.test(await response.text()));
}
