"""Prints the most people that each video shows at once, and when."""

import sys

import fovea

if len(sys.argv) < 2:
    sys.exit("Usage: count_people.py VIDEO...")

busiest: dict[str, tuple[int, float]] = {}
for result in fovea.run("pedestrian", input=sys.argv[1:]):
    if result.error or result.source is None:
        continue
    if result.source not in busiest or len(result.objects) > busiest[result.source][0]:
        busiest[result.source] = len(result.objects), result.time or 0

for source, (people, time) in sorted(busiest.items()):
    print(f"{source}: {people} at {time:.1f} s")
