CREATE TABLE places (id INTEGER PRIMARY KEY, parent INTEGER, name TEXT);
CREATE TABLE devices (id INTEGER PRIMARY KEY, place INTEGER NOT NULL, serial TEXT UNIQUE, kind TEXT, settings TEXT);
CREATE TABLE readings (device INTEGER, taken TEXT, value REAL);
CREATE TABLE notes (id INTEGER PRIMARY KEY, device INTEGER, severity INTEGER, body TEXT);
CREATE TABLE daily (kind TEXT, day TEXT, samples INTEGER, peak REAL, PRIMARY KEY (kind, day));
CREATE INDEX readings_by_device ON readings (device, taken);

-- The rows are loaded here.

INSERT INTO daily SELECT kind, date(taken), 1, value FROM readings JOIN devices d ON d.id = device WHERE value IS NOT NULL
  ON CONFLICT DO UPDATE SET samples = samples + 1, peak = max(peak, excluded.peak);
SELECT kind, day, round(avg(peak) OVER (PARTITION BY kind ORDER BY day ROWS 6 PRECEDING), 3) FROM daily ORDER BY 3 DESC, 1, 2 LIMIT 100;
WITH RECURSIVE tree (id, path, depth) AS (
  SELECT id, name, 0 FROM places WHERE parent IS NULL
  UNION ALL SELECT p.id, path || '/' || p.name, depth + 1 FROM places p JOIN tree t ON p.parent = t.id)
SELECT path, depth, count(value), min(value), max(value) FROM tree t JOIN devices d ON d.place = t.id JOIN readings ON device = d.id
  GROUP BY t.id ORDER BY path;
SELECT serial, (SELECT value FROM readings WHERE device = d.id ORDER BY taken DESC LIMIT 1) * (settings ->> 'gain') FROM devices d;
SELECT tag.value, count(*), total(severity) FROM devices d, json_each(d.settings, '$.tags') tag JOIN notes n ON n.device = d.id GROUP BY 1;
SELECT id, replace(substr(body, 1, 40), ' ', '_'), length(body) FROM notes WHERE body GLOB '*b[ar]*ca*' AND severity BETWEEN 3 AND 5 ORDER BY body LIMIT 200;
SELECT CASE WHEN value IS NULL THEN 'lost' WHEN value < 0 THEN 'low' WHEN value > 100 THEN 'high' ELSE 'fine' END AS band,
  strftime('%w', taken) AS weekday, count(*) FROM readings GROUP BY band, weekday;
SELECT device FROM readings WHERE value > 115 INTERSECT SELECT device FROM notes WHERE severity = 5 EXCEPT SELECT id FROM devices WHERE kind = 'noise';
UPDATE readings SET value = (SELECT avg(value) FROM readings r WHERE r.device = readings.device) WHERE value IS NULL;
DELETE FROM readings WHERE taken < '2020-07';
CREATE INDEX notes_by_text ON notes (lower(body));
SELECT count(*), round(sum(value), 3), count(DISTINCT CAST(value AS INTEGER)) FROM readings;
VACUUM;
