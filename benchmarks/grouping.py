"""How well `probner entities` groups LitBank's gold mentions.

    python benchmarks/grouping.py DATA [--split dev] [--errors]

A pair is two different spellings in one novel. It is merged if one entity holds a mention of each,
and shares a referent if, in that entity, most mentions of each have the same one. Recall is over
the pairs of spellings that any referent has.
"""

import argparse
import json
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

from probner import Document, Entity
from probner.grouping import Tally


def pairs_of(record: dict) -> tuple[list[tuple[tuple[str, str], bool]], set[tuple[str, str]]]:
    """A novel's merged pairs, each with whether it is right, and its gold pairs."""
    mentions = sorted(record["entities"], key=lambda each: each["start"])
    entities = [
        Entity(each["start"], each["end"], each["text"], each["label"]) for each in mentions
    ]
    keys = Tally().add(Document(record["text"], entities))
    groups, referents = defaultdict(lambda: defaultdict(Counter)), defaultdict(set)
    for mention, key in zip(mentions, keys, strict=True):
        groups[key][mention["text"]][mention["referent"]] += 1
        referents[mention["referent"]].add(mention["text"])
    merged = [
        ((a, b), group[a].most_common(1)[0][0] == group[b].most_common(1)[0][0])
        for group in groups.values()
        for a, b in combinations(sorted(group), 2)
    ]
    return merged, {pair for each in referents.values() for pair in combinations(sorted(each), 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds litbank/")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--errors", action="store_true", help="print the wrong and missed pairs")
    args = parser.parse_args()
    counts = Counter()
    with (args.data / "litbank" / f"{args.split}.jsonl").open(encoding="utf-8") as lines:
        for merged, gold in map(pairs_of, map(json.loads, lines)):
            right = [pair for pair, is_right in merged if is_right]
            counts.update(merged=len(merged), right=len(right), found=len({*right}), gold=len(gold))
            if args.errors:
                print("wrong:", [pair for pair, is_right in merged if not is_right])
                print("missed:", sorted(gold - {*right}))
    for name, part, whole in ("precision", "right", "merged"), ("recall", "found", "gold"):
        print(
            f"{name} {counts[part] / counts[whole]:.1%} ({counts[part]} of {counts[whole]} pairs)"
        )


if __name__ == "__main__":
    main()
