"""Timing commands that print a JSON line a frame."""

import json
import os
import re
import resource
import select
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


def outputs_of(processes):
    """Each piece of standard output as it comes, with its process."""
    pipes = {process.stdout: process for process in processes}
    while pipes:
        for pipe in select.select(pipes, [], [])[0]:
            if chunk := os.read(pipe.fileno(), 1 << 16):
                yield pipes[pipe], chunk
            else:
                del pipes[pipe]
                pipe.close()


def measure(*commands, weighed=False):
    """Runs the commands side by side."""
    times, megabytes, weighed_at, at_first = [], 0, 0, 0
    with tempfile.TemporaryFile() as messages:
        used, began = processor_seconds(), time.perf_counter()
        processes = [
            subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=messages)
            for command in commands
        ]
        printed = {process: bytearray() for process in processes}
        for process, chunk in outputs_of(processes):
            printed[process] += chunk
            if b"\n" in chunk:
                times.append(time.perf_counter())
                at_first = at_first or chunk.count(b"\n")
            if weighed and time.perf_counter() > weighed_at + SECONDS_BETWEEN_WEIGHINGS:
                megabytes, weighed_at = max(megabytes, weigh(processes)), time.perf_counter()
        codes = [process.wait() for process in processes]
        if any(codes):
            messages.seek(0)
            sys.exit(f"This failed: {' '.join(map(str, commands[0]))}\n{messages.read().decode()}")
    results = [json.loads(line) for line in b"".join(printed.values()).splitlines()]
    results = [result for result in results if "frame" in result]
    rate = (len(results) - at_first) / max(times[-1] - times[0], 1e-9)
    return Run(times[0] - began, rate, processor_seconds() - used, megabytes, results)


def take_turns(rounds, *sides, weighed=False):
    """Each side's medians. A side is a list of commands that run side by side."""
    rounds = [[measure(*side, weighed=weighed) for side in sides] for _ in range(rounds)]
    figures = ("start", "rate", "processor", "megabytes")
    return [
        Run(*(statistics.median(getattr(run, f) for run in runs) for f in figures), runs[0].results)
        for runs in zip(*rounds, strict=True)
    ]
