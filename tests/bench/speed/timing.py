"""Timing commands that print a JSON line a frame."""

import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from bench.common import ENVIRONMENT

SECONDS_BETWEEN_WEIGHINGS = 0.1


@dataclass
class Run:
    start: float  # seconds to the first result
    rate: float  # frames a second from the first result to the last
    processor: float  # seconds, of all threads
    megabytes: float  # at the peak
    results: list


def weigh(processes):
    """Megabytes: a lone process's peak so far, or what several hold now, shared pages once."""
    file, key = ("status", "VmHWM") if len(processes) == 1 else ("smaps_rollup", "Pss")
    total = 0
    for process in processes:
        try:
            found = re.search(rf"{key}:\s+(\d+)", Path(f"/proc/{process.pid}/{file}").read_text())
        except OSError:  # it has ended
            continue
        total += int(found[1]) if found else 0
    return total * 1024 / 1e6


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(*commands, weighed=False):
    """Runs the commands side by side."""
    reader, writer = os.pipe()
    chunks, times, megabytes, weighed_at = [], [], 0, 0
    with tempfile.TemporaryFile() as messages:
        used, began = processor_seconds(), time.perf_counter()
        processes = [
            subprocess.Popen(command, env=ENVIRONMENT, stdout=writer, stderr=messages)
            for command in commands
        ]
        os.close(writer)
        while chunk := os.read(reader, 1 << 16):
            chunks.append(chunk)
            times.append(time.perf_counter())
            if weighed and times[-1] > weighed_at + SECONDS_BETWEEN_WEIGHINGS:
                megabytes, weighed_at = max(megabytes, weigh(processes)), times[-1]
        os.close(reader)
        codes = [process.wait() for process in processes]
        if any(codes):
            messages.seek(0)
            sys.exit(f"This failed: {' '.join(map(str, commands[0]))}\n{messages.read().decode()}")
    results = [json.loads(line) for line in b"".join(chunks).splitlines()]
    results = [result for result in results if "frame" in result]
    rate = (len(results) - chunks[0].count(b"\n")) / max(times[-1] - times[0], 1e-9)
    return Run(times[0] - began, rate, processor_seconds() - used, megabytes, results)


def take_turns(rounds, *sides, weighed=False):
    """Each side's medians. A side is a list of commands that run side by side."""
    rounds = [[measure(*side, weighed=weighed) for side in sides] for _ in range(rounds)]
    figures = ("start", "rate", "processor", "megabytes")
    return [
        Run(*(statistics.median(getattr(run, f) for run in runs) for f in figures), runs[0].results)
        for runs in zip(*rounds, strict=True)
    ]
