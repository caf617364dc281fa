"""How far the counts of `lines` and `zones` are from those of MOTChallenge's labels."""

from bench.common import FOLDER, require_data
from counting import SEQUENCES, Tally, measure


def describe(tally):
    return f"{tally.error:.0f}% ({tally.missed} short, {tally.extra} over, of {tally.true})"


def main():
    require_data()
    folder = FOLDER / "counting"
    folder.mkdir(parents=True, exist_ok=True)
    print("| Boxes | Frames a second | Crossings | Entries |\n|---|---|---|---|")
    for labelled in (False, True):
        for rate in (None, 10, 5, 2, 1):
            each = [measure(folder, sequence, rate, labelled) for sequence in SEQUENCES]
            cells = [describe(sum(column, Tally())) for column in zip(*each, strict=True)]
            boxes = "labelled" if labelled else "YOLOX-Nano"
            print("|", " | ".join([boxes, str(rate or "all"), *cells]), "|")


if __name__ == "__main__":
    main()
