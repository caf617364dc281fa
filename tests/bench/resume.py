"""5,000 pictures through every resumable writer: killed at random, out of room, and resumed."""

import random
import shutil
import subprocess
import sys
import time

from bench.common import FOLDER, FOVEA
from e2e.jobs import make_job, make_photos, snapshot

PICTURES, KILLS = 5000, 10
HOME = FOLDER / "resume"
OUT = HOME / "out"

# Twice on one small disk, which grows in between. The outputs are copied out after each.
ON_SMALL_DISK = """
mkdir out && mount -t tmpfs -o size=20m none out || exit
"$@"; echo "exit $?"; cp -a out full
mount -o remount,size=200m out && "$@"; echo "exit $?"; cp -a out resumed
"""


def lines_written():
    path = OUT / "all.jsonl"
    return path.read_bytes().count(b"\n") if path.exists() else 0


def run_with_kills(command, chance):
    """The first run does not have the flag. Gives the lines that there were at each kill."""
    reached = []
    for target in sorted(chance.sample(range(1, PICTURES - 200), KILLS)):
        flag = ["--resume"] if reached else []
        with subprocess.Popen([*command, *flag], cwd=HOME, stderr=subprocess.DEVNULL) as process:
            # Until it has cut the files back, they still show the last run's progress.
            time.sleep(chance.uniform(0, 0.3))
            while lines_written() < target and process.poll() is None:
                time.sleep(chance.uniform(0, 0.01))
            process.kill()
        if process.returncode != -9:
            sys.exit(f"it ended with {process.returncode} before it was killed")
        reached.append(lines_written())
    subprocess.run([*command, "--resume"], cwd=HOME, check=True)
    return reached


def verdict(folder, expected):
    different = sorted({name for name, _ in snapshot(folder).items() ^ expected.items()})
    print(f"  {len(different)} of {len(expected)} files differ", *different[:10], flush=True)
    shutil.rmtree(folder)
    return not different


def main():
    seed = int(sys.argv[1]) if sys.argv[1:] else random.randrange(1000)
    shutil.rmtree(HOME, ignore_errors=True)
    HOME.mkdir(parents=True)
    make_photos(HOME / "photos", range(PICTURES))
    command = [FOVEA, "run", make_job(HOME)]
    subprocess.run(command, cwd=HOME, check=True)
    expected = snapshot(OUT)
    shutil.rmtree(OUT)

    verdicts, often = [], ["--checkpoint", "0.1"]
    for options in ([], often):
        reached = run_with_kills([*command, *options], random.Random(seed))
        print(f"seed {seed}, {' '.join(options) or 'default checkpoints'}: killed at {reached}")
        verdicts.append(verdict(OUT, expected))

    print("on a disk of 20 MB:", flush=True)
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c", ON_SMALL_DISK, "sh"]
    subprocess.run([*private, *command, *often, "--resume"], cwd=HOME, check=True)
    full = snapshot(HOME / "full")
    whole = all(full[name].endswith(b"\n") for name in ("all.jsonl", "all.csv", "coco.json"))
    print(f"  it filled at {len(full['all.jsonl'].splitlines())} lines; none is torn: {whole}")
    verdicts += [whole, full != expected, verdict(HOME / "resumed", expected)]
    sys.exit(not all(verdicts))


main()
