// Finding and checking out the commit that a change is compared with. The job's
// checkout is usually shallow, so commits are fetched as they are needed.

import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { annotate, messageOf, variable } from "./runner.js";

/** @typedef {{ number: number, base: { sha: string }, head: { sha: string } }} PullRequest */

/**
 * @param {string} cwd
 * @param {string[]} args
 */
export function git(cwd, ...args) {
  return execFileSync("git", args, { cwd, encoding: "utf8", stdio: "pipe" }).trim();
}

/**
 * Has git trust the job's workspace. In a container job that belongs to the runner's user, and git refuses
 * another user's repository. Git before 2.38 takes this setting only from a file, so it goes in the global one.
 */
export function trustWorkspace() {
  const workspace = realpathSync(variable("GITHUB_WORKSPACE"));
  if (process.getuid && statSync(workspace).uid !== process.getuid()) {
    git(variable("RUNNER_TEMP"), "config", "--global", "--add", "safe.directory", workspace);
  }
}

/**
 * Returns the commit that the checkout differs from by a pull request's changes, and by no others.
 * @param {string} cwd
 * @param {PullRequest} pullRequest
 */
export function baseOf(cwd, { base, head }) {
  // By default the checkout is a merge of the two. Its first parent may be newer than the event's base.
  const [headers] = git(cwd, "cat-file", "commit", "HEAD").split("\n\n");
  const parents = [...headers.matchAll(/^parent (\w+)$/gm)].map((match) => match[1]);
  if (parents[1] === head.sha) {
    return parents[0];
  }
  const commit = git(cwd, "rev-parse", "HEAD");
  if (git(cwd, "rev-parse", "--is-shallow-repository") === "true") {
    git(cwd, "fetch", "--no-tags", "--unshallow", "origin", base.sha, commit);
  }
  fetchIfMissing(cwd, base.sha);
  return git(cwd, "merge-base", base.sha, commit);
}

/**
 * @param {string} cwd
 * @param {string} commit
 */
function fetchIfMissing(cwd, commit) {
  if (spawnSync("git", ["cat-file", "-e", commit], { cwd }).status === 0) {
    return;
  }
  const shallow = git(cwd, "rev-parse", "--is-shallow-repository") === "true";
  git(cwd, "fetch", "--no-tags", ...(shallow ? ["--depth=1"] : []), "origin", commit);
}

/**
 * Checks a commit out beside the job's checkout, for as long as a function runs.
 * @param {string} cwd
 * @param {string} commit
 * @param {(folder: string) => void} use  gets the folder that is to that checkout what cwd is to the job's
 */
export function withCheckout(cwd, commit, use) {
  fetchIfMissing(cwd, commit);
  // Compilers put paths into modules. With a path of the same length, they take as many bytes.
  const top = git(cwd, "rev-parse", "--show-toplevel");
  const length = basename(top).length;
  const tree = join(dirname(top), `_${randomBytes(length).toString("hex")}`.slice(0, length));
  mkdirSync(tree);
  git(cwd, "worktree", "add", "--detach", tree, commit);
  try {
    const hasSubmodules = /^[^-]/m.test(git(top, "submodule", "status"));
    if (hasSubmodules && existsSync(join(tree, ".gitmodules"))) {
      git(tree, "submodule", "update", "--init", "--recursive");
    }
    use(join(tree, git(cwd, "rev-parse", "--show-prefix")));
  } finally {
    removeCheckout(cwd, tree);
  }
}

/**
 * A build may leave files that the job cannot delete, as one in Docker does. That must not fail the gate.
 * @param {string} cwd
 * @param {string} tree
 */
function removeCheckout(cwd, tree) {
  try {
    git(cwd, "worktree", "remove", "--force", "--force", tree);
  } catch (error) {
    annotate("warning", `The base's checkout is left in ${tree}: ${messageOf(error)}`);
  }
}
