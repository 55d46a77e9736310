// The Action, run by a stand-in runner against a stand-in GitHub.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { parse, stringify } from "yaml";
import { Repository, git, person, serveAPI, workflowBot } from "./github.js";
import { checkout, folderWith, repetitiveModule, write } from "./project.js";
import { action, actionPath, runAction } from "./runner.js";

/** @import { TestContext } from "node:test" */
/** @import { Comment } from "./github.js" */
/** @import { Job } from "./runner.js" */

const manual = readFileSync(join(checkout, "docs/ci.md"), "utf8");
const workflows = [...manual.matchAll(/^```yaml\n(on:[^]*?)^```/gm)].map(([, text]) => text);

const small = repetitiveModule(1, "small");
const large = repetitiveModule(1, "large");
const isRoot = process.getuid?.() === 0;
const marker = "<!-- wasm-outline: size -->";

/** The build names its module by a content hash, as a bundler would. */
const build = `echo "building in $PWD"\nmkdir dist\ncp app.bin "dist/app-$(git hash-object app.bin | cut -c 1-12).wasm"`;

/**
 * Returns a repository whose main has the small module, and a way to run the Action in it.
 * @param {TestContext} t
 * @param {Comment[]} comments
 */
async function setUp(t, comments = []) {
  const repository = new Repository();
  const main = repository.commit({ "app.bin": small });
  const api = await serveAPI(t, comments);

  /**
   * @param {string} commit
   * @param {Partial<Job>} job
   */
  async function run(commit, { workspace = repository.checkOut(commit), event = {}, inputs, env, ...job } = {}) {
    const result = await runAction({
      workspace,
      event,
      eventName: "pull_request" in event ? "pull_request" : "push",
      token: "workflow",
      inputs: { build, path: "dist", "max-growth": "2%", ...inputs },
      env: { ...api, ...env },
      ...job,
    });
    const builds = [...result.log.matchAll(/^building in (.*)/gm)].map((match) => match[1]);
    const json = () => JSON.parse(readFileSync(join(result.outputs.reports, "size.json"), "utf8"));
    return { ...result, workspace, builds, json };
  }
  return { repository, main, comments, run };
}

test("a push saves the baseline, which a pull request uses; its one comment follows the verdict", async (t) => {
  const { repository, main, comments, run } = await setUp(t);
  const push = await run(main, { env: { GOOS: "js", GOARCH: "wasm" } });
  assert.ok(push.passed, push.log);
  assert.match(push.summary, /func\[0\]/);
  assert.equal(comments.length, 0);

  const opened = repository.open({ "app.bin": large });
  const growth = await run(repository.merge(), { event: opened });
  assert.ok(!growth.passed);
  assert.equal(growth.builds.length, 1);
  assert.doesNotMatch(growth.log, /## Build wasm-outline/);
  assert.equal(growth.json().delta, large.length - small.length);
  assert.match(growth.log, /^::error::.*budget/m);
  assert.match(growth.outputs.breach, /budget/);
  assert.match(growth.artifacts.size, /^<!doctype html>/);
  assert.match(growth.summary, /\(https:\/\/example\.com\/artifacts\/size\)/);
  assert.deepEqual(comments, [{ id: 0, body: `${marker}\n${growth.summary}`, user: workflowBot }]);

  const event = repository.open({ "README.md": "" });
  const mended = await run(repository.merge(), { event });
  assert.ok(mended.passed, mended.log);
  assert.equal(mended.outputs.breach, "");
  assert.deepEqual(comments, [{ id: 0, body: `${marker}\n${mended.summary}`, user: workflowBot }]);
});

test("a base that is not in the cache is built once, at a path of the same length, and leaves nothing behind", async (t) => {
  const { repository, run } = await setUp(t);
  const event = repository.open({ "app.bin": large });
  const merge = repository.merge();
  const first = await run(merge, { event });
  assert.equal(first.json().delta, large.length - small.length);
  assert.deepEqual(first.builds.map((path) => path.length), [first.workspace.length, first.workspace.length]);
  assert.deepEqual(readdirSync(dirname(first.workspace)), ["workspace"]);
  assert.equal(git(first.workspace, "rev-parse", "HEAD"), merge);

  assert.equal((await run(merge, { event })).builds.length, 1);
  const otherBuild = await run(merge, { event, inputs: { build: `${build}\nwasm-outline dist/*.wasm -q -o dist/*.wasm` } });
  assert.equal(otherBuild.builds.length, 2);
  assert.ok(otherBuild.json().bytes < large.length);
});

test("what main gained meanwhile is not the pull request's growth, whichever commit is checked out", async (t) => {
  const { repository, run } = await setUp(t);
  const event = repository.open({ "README.md": "" });
  const newMain = repository.commit({ "app.bin": large });
  const merged = await run(repository.merge(), { event });
  assert.deepEqual([merged.json().bytes, merged.json().delta], [large.length, 0]);

  event.pull_request.base.sha = newMain;
  const head = await run(event.pull_request.head.sha, { event });
  assert.deepEqual([head.json().bytes, head.json().delta], [small.length, 0]);
});

test("a merge queue is gated, with no comment", async (t) => {
  const { repository, main, comments, run } = await setUp(t);
  repository.open({ "app.bin": large });
  const queued = await run(repository.merge(), { eventName: "merge_group", event: { merge_group: { base_sha: main } } });
  assert.match(queued.outputs.breach, /budget/);
  assert.deepEqual(comments, []);
});

test("only our own comment is written over, however many come before it", async (t) => {
  const others = [
    { body: `${marker}\nforged`, user: person },
    { body: "<!-- wasm-outline: firmware -->\nanother gate's", user: workflowBot },
    ...Array(120).fill({ body: "another bot's", user: workflowBot }),
  ];
  const before = [...others, { body: `${marker}\nold`, user: workflowBot }, others[2]].map((comment, id) => ({ id, ...comment }));
  const { repository, comments, run } = await setUp(t, structuredClone(before));
  const event = repository.open({});
  const merge = repository.merge();

  const { summary } = await run(merge, { event });
  const after = before.with(others.length, { ...before[others.length], body: `${marker}\n${summary}` });
  assert.deepEqual(comments, after);

  await run(merge, { event, inputs: { token: "personal" } });
  assert.deepEqual(comments, after.with(0, { ...before[0], body: `${marker}\n${summary}` }));
});

test("a fork, or an API that fails, changes no verdict", async (t) => {
  const { repository, comments, run } = await setUp(t);
  const event = repository.open({ "app.bin": large });
  const merge = repository.merge();

  const fork = await run(merge, { event, token: "fork", inputs: { "max-growth": "" } });
  assert.ok(fork.passed, fork.log);
  assert.match(fork.log, /^::notice::The report is in the job's summary/m);
  assert.notEqual(fork.summary, "");
  assert.ok(!(await run(merge, { event, token: "fork" })).passed);

  const expired = await run(merge, { event, token: "expired", inputs: { "max-growth": "" } });
  assert.ok(expired.passed, expired.log);
  assert.match(expired.log, /^::warning::.*401/m);

  const busy = await run(merge, { event, token: "busy", inputs: { "max-growth": "" } });
  assert.ok(busy.passed, busy.log);
  assert.match(busy.log, /^::warning::.*rate limit/m);
  assert.doesNotMatch(busy.log, /permission/);

  await run(merge, { event, inputs: { comment: "False" } });
  assert.deepEqual(comments, []);
});

test("an artifact that cannot be uploaded changes neither the report nor the verdict", async (t) => {
  const { repository, comments, run } = await setUp(t);
  const event = repository.open({ "app.bin": large });
  const merge = repository.merge();
  const within = await run(merge, { event, refusesArtifacts: true, inputs: { "max-growth": "" } });
  assert.ok(within.passed, within.log);
  assert.match(within.log, /^::warning::The page could not be uploaded/m);

  const over = await run(merge, { event, refusesArtifacts: true });
  assert.ok(!over.passed);
  assert.match(over.log, /^::error::.*budget/m);
  assert.equal(comments[0].body, `${marker}\n${over.summary}`);
  assert.doesNotMatch(over.summary, /^$|Download the full report/);
});

test("root in a container may use the runner's workspace", { skip: !isRoot && "it needs root" }, async (t) => {
  const { repository, run } = await setUp(t);
  const event = repository.open({ "app.bin": large });
  const merge = repository.merge();
  const workspace = repository.checkOut(merge);
  execFileSync("chown", ["-R", "1001", workspace]);
  assert.throws(() => git(workspace, "status"), /dubious ownership/);

  const env = { GIT_CONFIG_GLOBAL: join(folderWith({}), "gitconfig") };
  const result = await run(merge, { event, workspace, env, inputs: { "max-growth": "" } });
  assert.ok(result.passed, result.log);
  assert.equal(result.json().delta, large.length - small.length);
});

test("a base whose files cannot be deleted is still measured", async (t) => {
  const { repository, run } = await setUp(t);
  const event = repository.open({ "README.md": "" });
  // Without this capability, root too is bound by a folder's mode.
  const launcher = isRoot ? ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] : [];
  const result = await run(repository.merge(), { event, launcher, inputs: { build: `${build}\nchmod a-w dist` } });
  execFileSync("chmod", ["-R", "u+w", dirname(result.workspace)]);
  assert.ok(result.passed, result.log);
  assert.match(result.log, /^::warning::The base's checkout is left/m);
  assert.equal(result.json().delta, 0);
});

test("700 modules over their budgets still give a report that GitHub takes", async (t) => {
  const { repository, comments, run } = await setUp(t);
  const event = repository.open({ "app.bin": large });
  const many = `mkdir dist; for i in $(seq 700); do cp app.bin "dist/module $i of the application.wasm"; done`;
  const inputs = { build: many, "max-size": "*.wasm=100", "max-growth": "*.wasm=0" };
  const result = await run(repository.merge(), { event, inputs });
  assert.ok(!result.passed);
  assert.match(result.outputs.breach, /budget[^]*The rest is cut/);
  assert.ok(result.outputs.breach.length < 5000);
  assert.match(result.log, /^::error::.*budget/m);
  assert.ok(comments[0].body.length <= 65_536, "GitHub refuses a longer comment");
});

test("with the manual's checkout, the base needs no fetch, and so the build sees no credentials", async (t) => {
  const { repository, run } = await setUp(t);
  const { with: settings } = parse(workflows[0]).jobs.size.steps[0];
  assert.equal(settings["persist-credentials"], false);
  const event = repository.open({ "app.bin": large });
  const merge = repository.merge();
  const workspace = repository.checkOut(merge, settings["fetch-depth"]);
  git(workspace, "remote", "remove", "origin");

  const inputs = { build: `${build}\n[[ $(env) != *secret[-]token* ]]`, token: "secret-token" };
  assert.equal((await run(merge, { event, workspace, inputs })).json().delta, large.length - small.length);
});

test("a base that cannot be measured fails the gate, unless that is allowed", async (t) => {
  const { repository, run } = await setUp(t);
  const event = repository.open({ "new.wasm": large, "build.sh": "true" });
  const merge = repository.merge();
  const causes = { "bash build.sh": /its build failed/, true: /it has no new\.wasm/, "": /not in the cache/ };
  for (const [build, cause] of Object.entries(causes)) {
    const refused = await run(merge, { event, inputs: { build, path: "new.wasm" } });
    assert.ok(!refused.passed);
    assert.match(refused.log, cause);
    assert.deepEqual(readdirSync(dirname(refused.workspace)), ["workspace"]);
  }
  const inputs = { build: "true", path: "new.wasm", "allow-missing": "true" };
  const allowed = await run(merge, { event, inputs });
  assert.ok(allowed.passed, allowed.log);
  assert.match(allowed.log, /^::warning::.*Growth is not checked/m);
  assert.match(allowed.summary, /baseline/i);
  assert.ok(!(await run(merge, { event, inputs: { ...inputs, "max-size": "1KB" } })).passed);
});

test("a push over its budget fails, and still saves the baseline", async (t) => {
  const { repository, main, run } = await setUp(t);
  const push = await run(main, { inputs: { "max-size": "100" } });
  assert.match(push.outputs.breach, /budget/);
  assert.ok(!push.passed);
  const event = repository.open({});
  assert.equal((await run(repository.merge(), { event })).builds.length, 1);
});

test("lists, a folder to work in, a submodule, an absolute path and an added module", async (t) => {
  const { repository, run } = await setUp(t);
  const library = new Repository();
  library.commit({ "library.bin": small });
  git(repository.folder, "submodule", "add", library.url, "library");
  repository.commit({ "my app/build.sh": "cp ../library/library.bin 'a b.wasm'" });
  const event = repository.open({ "my app/-new.wasm": large });
  const merge = repository.merge();
  const workspace = repository.checkOut(merge);
  git(workspace, "submodule", "update", "--init");

  const inputs = {
    build: `test -z "$TOKEN$INPUT_TOKEN" && bash build.sh`,
    "working-directory": "my app",
    path: ` ${workspace}/my app/a b.wasm \r\n\r\n-new.wasm\r\n`,
    "max-growth": "a b.wasm=0\nbrotli=1.5 KiB\n",
    "group-by": "crate",
  };
  const env = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "protocol.file.allow", GIT_CONFIG_VALUE_0: "always" };
  const result = await run(merge, { event, workspace, inputs, env });
  assert.ok(result.passed, result.log);
  assert.equal(result.json().delta, large.length);
  assert.equal(result.json().budgets.length, 2);
});

test("a mistake in the workflow fails with its cause", async (t) => {
  const { main, run } = await setUp(t);
  /** @type {[Partial<Job>, RegExp][]} */
  const mistakes = [
    [{ inputs: { path: " " } }, /the input path must name/],
    [{ inputs: { path: "dsit" } }, /dsit/],
    [{ inputs: { build: "false | true" } }, /the build failed: exit code 1/],
    [{ inputs: { "max-size": "big" } }, /big/],
    [{ inputs: { comment: "yes" } }, /comment must be true or false/],
    [{ inputs: { name: "a --> b" } }, /the input name may hold only/],
    [{ inputs: { "working-directory": "ap" } }, /working-directory.*ap/],
    [{ eventName: "pull_request_target" }, /use the event pull_request/],
  ];
  for (const [job, cause] of mistakes) {
    const { passed, log } = await run(main, job);
    assert.ok(!passed);
    assert.match(/^::error::.*/m.exec(log)?.[0] ?? log, cause);
  }
});

test("actionlint passes the manual's workflows, and the Action's own steps", () => {
  const examples = workflows.map((text) => text.replace(/OWNER\/\S+/g, "./action"));
  assert.ok(examples.length > 0);
  for (const name of Object.keys(action.inputs)) {
    assert.ok(manual.includes(`| \`${name}\``), `the manual lacks the input ${name}`);
  }

  // actionlint reads only workflows, so the steps go into one with the same inputs.
  const inputs = Object.fromEntries(Object.keys(action.inputs).map((name) => [name, { type: "string" }]));
  const steps = { on: { workflow_call: { inputs } }, jobs: { steps: { "runs-on": "ubuntu-latest", steps: action.runs.steps } } };

  const { folder } = new Repository();
  cpSync(actionPath, join(folder, "action"), { recursive: true });
  write(folder, Object.fromEntries([...examples, stringify(steps)].map((text, i) => [`.github/workflows/${i}.yml`, text])));
  const { error, status, stdout, stderr } = spawnSync("actionlint", { cwd: folder, encoding: "utf8" });
  assert.ifError(error);
  assert.equal(status, 0, stdout + stderr);
});
