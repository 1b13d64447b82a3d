"""Fitting and tagging, side by side with each peer: the tables of docs/speed.md.

The `fit` section leaves the models that the others use in build/benchmarks. spaCy's
en_core_web_sm must be installed.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import torch
from common import (
    COMPARISON,
    ENGLISH,
    Corpus,
    best_seconds,
    compare,
    header,
    in_turn,
    row,
    run_sections,
)

from probner import Document, Recognizer, read_documents, read_labelled, write_documents
from probner.corpus.alignment import to_labelled
from probner.evaluation import evaluate

MODELS = Path("build/benchmarks")
PROBNER = [sys.executable, "-m", "probner"]


# A child's peak memory starts at its parent's size, so a small process stands between the two.
WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024e-9)
"""


def measured(*command: object, **variables: str) -> tuple[float, float]:
    """A process's seconds and peak memory in GB."""
    watcher = [sys.executable, "-c", WATCHER, *map(str, command)]
    seconds, memory = subprocess.check_output(watcher, env=os.environ | variables).split()
    return float(seconds), float(memory)


def process(*command: object) -> partial:
    return partial(subprocess.run, list(map(str, command)), capture_output=True, check=True)


def lines_of(documents: list[Document]) -> list[str]:
    return [line for document in documents for line in document.text.split("\n") if line]


def word_count(texts: list[str]) -> int:
    return sum(len(text.split()) for text in texts)


def paragraphs(data: Path) -> list[str]:
    """Every sentence of every corpus once, as raw text in documents of 20 sentences."""
    lines = list(dict.fromkeys(lines_of(list(read_documents(sorted(data.glob("*/*.conll")))))))
    return [" ".join(lines[start : start + 20]) for start in range(0, len(lines), 20)]


def fit(data: Path) -> None:
    """The pipeline's time is scaled up from every 30th sentence."""
    from transformers import pipeline

    train = data / ENGLISH / "train.conll"
    with tempfile.TemporaryDirectory() as cache:
        command = [*PROBNER, "fit", train, "--device", "cpu", "-o"]
        seconds, memory = measured(*command, MODELS / "contextual", PROBNER_CACHE=cache)
        refit = measured(*command, MODELS / "fast", "--tagger", "fast", PROBNER_CACHE=cache)
    lines = lines_of(list(read_documents(train)))
    sample, ours = sorted(lines[::30], key=len), Recognizer.load(MODELS / "contextual", "cpu")
    with patch.dict(os.environ, PROBNER_INT8="0"):
        in_floats = Recognizer.load(MODELS / "contextual", "cpu")
    plain, quick = (
        pipeline(
            "ner", "dslim/bert-base-NER", aggregation_strategy="simple", dtype=dtype, device="cpu"
        )
        for dtype in (torch.float32, torch.bfloat16)
    )
    plain(sample[:4])
    works = [partial(each.predict, sample) for each in (ours, in_floats)]
    works += [partial(quick, sample, batch_size=size) for size in (8, 16, 32)]
    tagging, without_int8, *by_size = in_turn(works, 3)
    words = word_count(sample)
    header(*COMPARISON)
    for name, theirs in [
        ("pipeline, float32", best_seconds(partial(plain, sample, batch_size=32), 1)),
        ("pipeline, bfloat16", min(by_size)),
    ]:
        compare("`contextual` tagging", name, theirs, tagging, words)
        compare("the same, with `PROBNER_INT8=0`", name, theirs, without_int8, words)
        compare("default fit, cold cache", name, theirs * word_count(lines) / words, seconds)
    print(f"\nThe cold fit peaks at {memory:.1f} GB.")
    print(f"A refit with --tagger fast takes {refit[0]:.0f} s and peaks at {refit[1]:.1f} GB.")
    for name in "contextual", "fast":
        result = Corpus(data / ENGLISH).test(Recognizer.load(MODELS / name))
        print(f"{name}: {result.overall.f1:.2f} F1 on test")


def usual_features(words: list[str]) -> list[list[str]]:
    def describe(at: int, side: str) -> list[str]:
        if not 0 <= at < len(words):
            return [f"{side}edge"]
        word = words[at]
        return [
            f"{side}{word.lower()}",
            f"{side}title={word.istitle()}",
            f"{side}upper={word.isupper()}",
        ]

    return [
        [
            *describe(at, "0"),
            *describe(at - 1, "-"),
            *describe(at + 1, "+"),
            f"s{word[-3:]}",
            f"t{word[-2:]}",
            f"d{word.isdigit()}",
        ]
        for at, word in enumerate(words)
    ]


def tagging(data: Path) -> None:
    """spaCy reads every 8th document, with its other components left out."""
    import pycrfsuite
    import spacy

    header(*COMPARISON)
    texts, fast = paragraphs(data), Recognizer.load(MODELS / "fast", "cpu")
    others = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"]
    nlp, words, sample = spacy.load("en_core_web_sm", exclude=others), word_count(texts), texts[::8]

    def peer(processes: int) -> None:
        list(nlp.pipe(sample, batch_size=32, n_process=processes))

    ours, *by_processes = in_turn(
        [lambda: fast.predict(texts), partial(peer, 1), partial(peer, 2)], 3
    )
    for processes, theirs in enumerate(by_processes, 1):
        compare(
            f"`fast` tagging, {words:,} words",
            f"spaCy, n_process={processes}",
            theirs * words / word_count(sample),
            ours,
            words,
        )

    with tempfile.TemporaryDirectory() as folder:
        sentence = Path(folder, "sentence.txt")
        sentence.write_text("Angela Merkel flew to Lima.")
        code = f"import spacy; print(spacy.load('en_core_web_sm', exclude={others})"
        code += f"(open('{sentence}').read()).ents)"
        prefixes = {
            "spaCy": "",
            "spaCy, with torch hidden": "import sys; sys.modules['torch'] = None; ",
        }
        peers = [process(sys.executable, "-c", prefix + code) for prefix in prefixes.values()]
        ours, *seconds = in_turn([process(*PROBNER, "tag", MODELS / "fast", sentence), *peers], 7)
        for name, theirs in zip(prefixes, seconds, strict=True):
            compare("one sentence, whole process", name, theirs, ours)

        corpus = Corpus(data / ENGLISH)
        train, test = corpus.split("train"), corpus.split("dev", "test")
        sentences, spans, _ = to_labelled(train, "en")
        tags, trainer = (
            map(str, spans.to_tags(len(sentences.words))),
            pycrfsuite.Trainer(verbose=False),
        )
        for each in sentences:
            trainer.append(usual_features(each), list(islice(tags, len(each))))
        trainer.set_params({"max_iterations": 25, "c1": 0.1})
        trainer.train(f"{folder}/crf")
        crf, hmm = pycrfsuite.Tagger(), Recognizer(tagger="identifinder").train(train)
        crf.open(f"{folder}/crf")
        lines = lines_of(test)
        works = [
            lambda: [crf.tag(usual_features(line.split())) for line in lines],
            lambda: hmm.predict(test),
        ]
        compare("IdentiFinder tagging", "python-crfsuite", *in_turn(works, 15), word_count(lines))


def scale(data: Path) -> None:
    header("`probner tag`, words", "Seconds", "Peak GB")
    texts = paragraphs(data)
    with tempfile.TemporaryDirectory() as folder:
        for copies in 1, 10:
            path = Path(folder, "in.jsonl")
            with path.open("w") as stream:
                stream.writelines(json.dumps({"text": text}) + "\n" for text in texts * copies)
            seconds, memory = measured(
                *PROBNER, "tag", MODELS / "fast", path, "-o", Path(folder, "out.jsonl")
            )
            row(f"{copies * word_count(texts):,}", seconds, f"{memory:.2f}")


def large_fit(data: Path) -> None:
    """The most that a fit holds: a full sample, noun phrases and examples, with a cold cache."""
    examples = ["Ada Lovelace", "Nelson Mandela"], ["Peru", "Chile"], ["malaria", "diabetes"]
    texts = paragraphs(data) * 3
    header(f"Fitting on {word_count(texts):,} words", "Seconds", "Peak GB")
    with tempfile.TemporaryDirectory() as folder:
        path, types = Path(folder, "in.jsonl"), Path(folder, "types.toml")
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        for language, nouns, tagger in [
            ("es", ["persona", "país", "enfermedad"], "contextual"),
            ("en", ["person", "country", "disease"], "fast"),
        ]:
            pairs = zip(nouns, examples, strict=True)
            types.write_text(
                "".join(f'"{noun}".examples = {given}\n' for noun, given in pairs), "utf-8"
            )
            options = "--types", types, "--language", language, "--tagger", tagger
            seconds, memory = measured(
                *PROBNER, "fit", path, *options, "-o", Path(folder, "model"), PROBNER_CACHE=folder
            )
            row(f"`--language {language} --tagger {tagger}`", f"{seconds:.0f}", f"{memory:.2f}")


def plumbing(data: Path) -> None:
    header("Milliseconds to", "One sentence", "204,000 words")
    large, fast = Corpus(data / ENGLISH).split("train"), Recognizer.load(MODELS / "fast", "cpu")
    sizes = fast.predict(["Angela Merkel flew to Lima."]), large

    def timed(title: str, work) -> None:
        row(title, *(1000 * best_seconds(lambda n=n: work(n), 2) for n in range(2)))

    with tempfile.TemporaryDirectory() as folder:
        for kind in "jsonl", "conll", "json", "spacy", "csv", "html":
            paths = [Path(folder, f"{n}.{kind}") for n in range(2)]
            timed(f"write {kind}", lambda n, paths=paths: write_documents(sizes[n], paths[n]))
            if kind not in {"csv", "html"}:
                timed(f"read {kind}", lambda n, paths=paths: list(read_labelled(paths[n])))
        for n, documents in enumerate(sizes):
            rows = ('"' + document.text.replace('"', '""') + '"\n' for document in documents)
            Path(folder, f"{n}.csv").write_text("text\n" + "".join(rows))
        for kind in "csv", "txt":
            timed(
                f"read {kind}",
                lambda n, kind=kind: list(read_documents(Path(folder, f"{n}.csv"), format=kind)),
            )
        timed("evaluate", lambda n: evaluate(sizes[n], sizes[n]))
        timed("predict, `fast`", lambda n: fast.predict(sizes[n]))
        timed("report, `fast`", lambda n: fast.report(sizes[n], Path(folder, "report.html")))
    contextual = Recognizer.load(MODELS / "contextual", "cpu")
    row("predict, `contextual`", 1000 * best_seconds(lambda: contextual.predict(sizes[0])), "")


if __name__ == "__main__":
    run_sections(__doc__, [fit, tagging, scale, large_fit, plumbing])
