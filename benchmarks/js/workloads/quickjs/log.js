// Runs inside QuickJS: statistics, sessions and a link graph from a server's log.

const linePattern = /^(?<user>\w+) \[(?<time>[^\]]+)\] "(?<method>[A-Z]+) (?<path>[^?"]+)(?:\?q=(?<query>[^"]*))?" (?<status>\d+) (?<ms>[\d.]+)$/;

function* requests(log) {
  for (const line of log.split("\n")) {
    const { time, status, ms, query, ...rest } = linePattern.exec(line).groups;
    yield { ...rest, time: Date.parse(time), status: +status, ms: parseFloat(ms), terms: query ? decodeURIComponent(query).split(" ") : [] };
  }
}

class Cache {
  #entries = new Map();
  hits = 0;

  constructor(capacity) {
    this.capacity = capacity;
  }

  touch(key) {
    if (this.#entries.delete(key)) this.hits++;
    this.#entries.set(key, true);
    if (this.#entries.size > this.capacity) this.#entries.delete(this.#entries.keys().next().value);
  }
}

function groupBy(items, key) {
  const groups = {};
  for (const item of items) (groups[key(item)] ??= []).push(item);
  return groups;
}

function editDistance(a, b) {
  let row = Array.from({ length: b.length + 1 }, (_, i) => i);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) next.push(Math.min(next[j] + 1, row[j + 1] + 1, row[j] + (a[i] === b[j] ? 0 : 1)));
    row = next;
  }
  return row[b.length];
}

function pageRank(links) {
  const pages = [...new Set(links.flat())];
  const edges = links.map((link) => link.map((page) => pages.indexOf(page)));
  const degree = new Uint32Array(pages.length);
  edges.forEach(([from]) => degree[from]++);
  let rank = new Float64Array(pages.length).fill(1);
  for (let turn = 0; turn < 12; turn++) {
    const next = new Float64Array(pages.length).fill(0.15);
    for (const edge of edges) next[edge[1]] += (0.85 * rank[edge[0]]) / degree[edge[0]];
    rank = next;
  }
  return pages.map((page, i) => `${page.padEnd(12)}${rank[i].toFixed(4)}`).sort();
}

function main(log) {
  const all = [...requests(log)].sort((a, b) => a.time - b.time);
  const section = (request) => request.path.split("/")[1];
  const latency = Object.entries(groupBy(all, section)).map(([name, group]) => {
    const ms = group.map((request) => request.ms).sort((a, b) => a - b);
    return { name, median: ms[ms.length >> 1], mean: ms.reduce((a, b) => a + b) / ms.length, errors: group.filter((r) => r.status >= 400).length };
  });
  const hits = [16, 128, 1024].map((capacity) => {
    const cache = new Cache(capacity);
    all.forEach((request) => cache.touch(`${request.method} ${request.path.toLowerCase()}`));
    return cache.hits;
  });
  const links = Object.values(groupBy(all, (r) => r.user)).flatMap((visits) => visits.slice(1).map((to, i) => [section(visits[i]), section(to)]));
  const terms = [...new Set(all.flatMap((request) => request.terms))];
  const similar = terms.map((a) => terms.filter((b) => a < b && editDistance(a, b) <= 3).join());
  const months = Object.keys(groupBy(all, (r) => new Date(r.time).toISOString().replace(/-\d+T.*/, "")));
  return { latency, hits, rank: pageRank(links), similar, months };
}
