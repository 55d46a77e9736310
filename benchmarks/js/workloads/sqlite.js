// SQLite through sql.js: create a schema, load rows, then run a script of
// queries and updates. One database is a shop's, the other a sensor network's.
import { readFileSync } from "node:fs";
import { times } from "../random.js";

export async function load(module, require) {
  const SQL = await require("./corpus/sqlite/dist/sql-wasm.js")({
    instantiateWasm: (imports, done) => done(new WebAssembly.Instance(module, imports), module),
  });
  return ({ schema, queries, tables }) => {
    const db = new SQL.Database();
    db.exec(schema);
    db.exec("BEGIN");
    for (const [table, rows] of Object.entries(tables)) {
      const insert = db.prepare(`INSERT INTO ${table} VALUES (${rows[0].map(() => "?")})`);
      for (const row of rows) insert.run(row);
      insert.free();
    }
    db.exec("COMMIT");
    return [JSON.stringify(db.exec(queries)), db.export()];
  };
}

function database(name, tables) {
  const script = readFileSync(new URL(`sqlite/${name}.sql`, import.meta.url), "utf8");
  const [schema, queries] = script.split("-- The rows are loaded here.");
  return { schema, queries, tables };
}

export const inputs = {
  train: (r) =>
    database("shop", {
      customers: times(1500, (id) => [id, r.sentence(2, 3), `${r.word()}${id}@${r.word()}.example`, r.word(), r.date()]),
      products: times(400, (id) => [id, r.sentence(1, 4), r.word(), r.decimal(1, 300), JSON.stringify({ colour: r.colour(), weight: r.int(1, 900) })]),
      orders: times(12000, (id) => [id, r.int(0, 1499), r.date(), r.pick("paid", "paid", "sent", "open", "returned")]),
      items: times(36000, (i) => [Math.floor(i / 3), i % 3, r.int(0, 399), r.int(1, 6)]),
    }),
  time: (r) =>
    database("sensors", {
      places: times(300, (id) => [id, id ? r.int(0, id - 1) : null, r.sentence(1, 2)]),
      devices: times(600, (id) => [id, r.int(0, 299), `${r.word()}-${id}`, r.pick("heat", "flow", "power", "noise"), JSON.stringify({ gain: r.decimal(0.5, 2), tags: times(3, () => r.word()) })]),
      readings: times(36000, () => [r.int(0, 599), r.date(), r.chance(0.02) ? null : r.decimal(-20, 120, 3)]),
      notes: times(4000, (id) => [id, r.int(0, 599), r.int(1, 5), r.sentence(4, 30)]),
    }),
};
