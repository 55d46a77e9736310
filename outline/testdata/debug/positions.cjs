// Prints what npm's source-map says of each file offset in a JSON list.
//
// Where several segments begin at one offset, originalPositionFor takes whichever
// its binary search meets first. The place is then all of them.
const assert = require("node:assert");
const { SourceMapConsumer } = require("source-map");
const { map, offsets } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
SourceMapConsumer.with(map, null, (consumer) => {
  const groups = [];
  consumer.eachMapping((m) => {
    groups[m.generatedColumn] ??= [];
    groups[m.generatedColumn].push(`${m.originalLine}:${m.originalColumn}:${m.source}:${m.name}`);
  });
  const places = {};
  for (const column of offsets) {
    const p = consumer.originalPositionFor({ line: 1, column });
    if (p.source === null) continue;
    const group = groups.slice(0, column + 1).findLast(Boolean);
    assert(group.includes(`${p.line}:${p.column}:${p.source}:${p.name}`));
    places[column] = group.join(" ");
  }
  console.log(JSON.stringify(places));
});
