"""The wide table: a default fit and the ready-made model on every corpus. Judge changes by it."""

import argparse
import time
from pathlib import Path
from statistics import mean

from common import GENERAL, SPECIAL, Corpus, cache_every_encoding, header, row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--only", nargs="+", default=[*GENERAL, *SPECIAL], metavar="CORPUS")
    arguments = parser.parse_args()
    cache_every_encoding()
    header("Corpus", "Ready-made", "Fit", "Span F1", "Seconds", "By type")
    gains, scores = [], []
    for name in arguments.only:
        corpus, start = Corpus(arguments.data / name), time.perf_counter()
        recognizer = corpus.fit()
        seconds = round(time.perf_counter() - start)
        fit, ready = corpus.test(recognizer, arguments.split), ""
        scores.append(fit.overall.f1)
        if name in GENERAL:
            ready = corpus.test(corpus.ready_made(), arguments.split).overall.f1
            gains.append(fit.overall.f1 - ready)
        by_type = ", ".join(f"{label} {score.f1:.0f}" for label, score in fit.by_type.items())
        row(name, ready, fit.overall.f1, fit.spans.f1, seconds, by_type)
    print(f"\nMean F1 of the fits: {mean(scores):.1f}")
    if gains:
        print(f"Gain over the ready-made model: {mean(gains):+.1f}, and at least {min(gains):+.1f}")


if __name__ == "__main__":
    main()
