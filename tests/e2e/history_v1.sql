-- A data folder's history.db as version 1 of the schema has it. This file never changes: every later
-- Fovea has to open it, and find what it holds.
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA application_id = 1181709925;
PRAGMA user_version = 1;
CREATE TABLE series (id INTEGER PRIMARY KEY, stream TEXT NOT NULL, type TEXT NOT NULL,
  name TEXT NOT NULL, label TEXT NOT NULL, direction TEXT NOT NULL, batch INTEGER NOT NULL,
  batch_bytes INTEGER NOT NULL DEFAULT 0, input TEXT NOT NULL DEFAULT '',
  UNIQUE (stream, type, name, label, direction, batch, input));
CREATE TABLE events (id INTEGER PRIMARY KEY AUTOINCREMENT, series INTEGER NOT NULL,
  time INTEGER NOT NULL, frame INTEGER, json TEXT NOT NULL,
  snapshot INTEGER, thumbnail INTEGER, clip INTEGER, clip_offset REAL);
CREATE INDEX events_by_series ON events (series, time);
CREATE TABLE counts (series INTEGER NOT NULL, day INTEGER NOT NULL, tally BLOB NOT NULL,
  PRIMARY KEY (series, day)) WITHOUT ROWID;
CREATE TABLE heat (series INTEGER NOT NULL, quarter INTEGER NOT NULL, tally BLOB NOT NULL,
  PRIMARY KEY (series, quarter));
CREATE TABLE files (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,
  time INTEGER NOT NULL, bytes INTEGER NOT NULL, growing INTEGER NOT NULL, batch INTEGER NOT NULL);
CREATE INDEX files_by_time ON files (batch, growing, time, bytes);
CREATE TABLE limits (name TEXT PRIMARY KEY, value REAL NOT NULL);
INSERT INTO limits VALUES ('seconds', 0), ('bytes', 10e9);

-- One alert at 2026-01-01T00:20:00Z, with a clip; and 1.5 s in the second cell of the second row.
INSERT INTO series VALUES (1, 'old', 'alert', 'loiter', 'person', '', 0, 0, ''),
  (2, 'old', '', '', 'person', '', 0, 0, '');
INSERT INTO events VALUES (1, 1, 1767226800000, 7,
  '{"stream":"old","frame":7,"utc":"2026-01-01T00:20:00.000Z","type":"alert","name":"loiter","label":"person"}',
  NULL, NULL, 1, 2.5);
INSERT INTO counts VALUES (1, 20454, x'010001000000');
INSERT INTO heat VALUES (2, 1963585, x'4100dc050000');
INSERT INTO files VALUES (1, '2026-01-01/0f6f3d1c-54a7-4c0e-9d55-1b2f0c7e8a90.mp4', 1767226805000, 10, 0, 0);
