"""Data folders with a history of one's own making."""

import contextlib
import json
import sqlite3
import struct
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path

KEYS = ("stream", "type", "name", "label", "direction")
OLD_CLIP = "media/2026-01-01/0f6f3d1c-54a7-4c0e-9d55-1b2f0c7e8a90.mp4"


@contextlib.contextmanager
def database(folder):
    with contextlib.closing(sqlite3.connect(folder / "history.db")) as connection, connection:
        yield connection


def version_1(folder):
    (folder / OLD_CLIP).parent.mkdir(parents=True)
    (folder / OLD_CLIP).write_bytes(b"0123456789")
    with database(folder) as connection:
        connection.executescript((Path(__file__).parent / "history_v1.sql").read_text())
    return folder


def add_events(folder, events, batch=False):
    """Each is its seconds since 1970, and then its KEYS. Their series are new to the folder."""
    days, numbers = defaultdict(Counter), {}
    with database(folder) as connection:
        for seconds, *keys in events:
            if tuple(keys) not in numbers:
                numbers[tuple(keys)] = connection.execute(
                    "INSERT INTO series VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, '')", (*keys, batch)
                ).lastrowid
            series = numbers[tuple(keys)]
            utc = datetime.fromtimestamp(seconds, UTC).strftime("%FT%T.000Z")
            event = {key: value for key, value in zip(KEYS[:4], keys, strict=False) if value}
            connection.execute(
                "INSERT INTO events (series, time, json) VALUES (?, ?, ?)",
                (series, seconds * 1000, json.dumps(event | {"utc": utc})),
            )
            days[series, seconds // 86400][seconds % 86400 // 900] += 1
        for key, quarters in days.items():
            tally = b"".join(struct.pack("<HI", *entry) for entry in sorted(quarters.items()))
            connection.execute("INSERT INTO counts VALUES (?, ?, ?)", (*key, tally))
