// One trial of a workload. All the modules are instantiated in this process
// and warmed up. Then they do each job in turn, several passes over. It prints
// each module's digest, and its times by job and by pass.
//
//   node --preserve-symlinks trial.js REQUEST
import { clock, digest, distinctBytes, jobs, reply, request, start } from "./harness.js";

const contenders = [];
for (const path of request.modules) {
  const { work } = await start(distinctBytes(path));
  contenders.push({ work, digest: await digest(work), times: jobs.map(() => []) });
}

// Whichever goes first finds the job's data out of the cache, so they take turns at that.
for (let pass = 0; pass < request.warmUps + request.passes; pass++) {
  for (const [index, job] of jobs.entries()) {
    const first = (pass + index) % contenders.length;
    for (const { work, times } of [...contenders.slice(first), ...contenders.slice(0, first)]) {
      const before = clock();
      await work(job);
      if (pass >= request.warmUps) times[index].push(clock() - before);
    }
  }
}
reply(contenders.map(({ digest, times }) => ({ digest, times })));
