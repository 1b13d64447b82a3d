"""What each part of the default recipe is worth, by the labels that it gives on dev."""

from collections import defaultdict
from itertools import accumulate
from pathlib import Path
from statistics import mean

from common import (
    ENGLISH,
    GENERAL,
    SPECIAL,
    Corpus,
    header,
    remember_every_prompt,
    row,
    run_sections,
    unlabelled,
)

from probner import Recognizer
from probner.corpus import Spans
from probner.evidence import PromptEvidence, ReferenceEvidence
from probner.evidence.connectors import Connectors
from probner.inference import EM, SVI, Enumeration
from probner.models import AnchoredDAGMM, DocumentPrior, GaussianHMM, SpellingPrior, TypeWordPrior
from probner.models.priors import PRIORS
from probner.pipeline.default_recipe import DEFAULT_EVIDENCE
from probner.pipeline.run import Run
from probner.stages.fitting import Fitter
from probner.stages.resolution import ResolutionStage
from probner.stages.spans import SpanStage
from probner.stages.types import TemperedMixture, TypeStage

WORDS = 20_000  # of each dev set
WITH_DOCUMENTS = (ENGLISH, "litbank", "ieer")


def _evidence(**changes: object) -> dict:
    """The default sources, of which those named are replaced, or with None left out."""
    sources = (changes.get(type(source).__name__, source) for source in DEFAULT_EVIDENCE)
    return {"evidence": [source for source in sources if source is not None]}


def _without_ghmm(run: Run) -> Run:
    spans = Spans.from_tags(run["evidence"].argmax(1).numpy(), run["text"].sentences.bounds)
    return run.with_result("spans", run["spans"]._replace(spans=spans))


VARIANTS = {
    "the default": {},
    "without the GHMM": _without_ghmm,
    "without `CapitalRates`": _evidence(CapitalRates=None),
    "without `OtherUses`": _evidence(OtherUses=None),
    "without connectors": {"connectors": Connectors(longest_gap=0)},
    "without `CapitalRuns`": _evidence(CapitalRuns=None),
    "without `NounPhrases`": _evidence(NounPhrases=None),
    "without the reference's types": _evidence(ReferenceEvidence=ReferenceEvidence(type_weight=0)),
    "without pooling prompts by spelling": _evidence(PromptEvidence=PromptEvidence(own_share=1)),
    "without narrow types first": _evidence(PromptEvidence=PromptEvidence(general_weight=1)),
    "without the mixture": {"types": TypeStage(TemperedMixture(temperature=1e6))},
    "without its context": {"types": TypeStage(context_weight=0)},
    "without its neighbours": {"types": TypeStage(neighbours=0)},
    "without abbreviations": {"resolution": ResolutionStage(abbreviations=False)},
    "without narrowing terms": {"resolution": ResolutionStage(narrow_terms=False)},
    "without rare terms": {"resolution": ResolutionStage(rare_terms=False)},
    "the DAGMM": {"types": TypeStage(AnchoredDAGMM)},
    **{
        f"prior `{name}`": {"types": TypeStage(prior=PRIORS[name], neighbours=0)}
        for name in ("dirichlet", "document", "spelling")
    },
    "`DocumentPrior(10, 1e6)`": {"types": TypeStage(prior=DocumentPrior(10, 1e6), neighbours=0)},
    "`SpellingPrior` over `type-words`": {
        "types": TypeStage(prior=SpellingPrior(base=TypeWordPrior()), neighbours=0)
    },
}


def _started(corpus: Corpus) -> tuple[Run, list]:
    dev = corpus.split("dev")
    sizes = accumulate((len(document.text.split()) for document in dev), initial=0)
    gold = [document for document, before in zip(dev, sizes, strict=False) if before < WORDS]
    types = "person,location,organization" if corpus.folder.name == "ieer" else corpus.types
    return Recognizer(types, language=corpus.language).stages(unlabelled(gold)), gold


def parts(data: Path) -> None:
    remember_every_prompt()
    scores = defaultdict(dict)
    for name in *GENERAL, *SPECIAL:
        corpus = Corpus(data / name)
        run, gold = _started(corpus)
        ignored = [*corpus.ignored, "date", "time", "money", "percent"]
        for title, change in VARIANTS.items():
            variant = change(run) if callable(change) else change and run.with_stages(**change)
            scores[title][name] = (variant or run).evaluate(gold, ignore=ignored).overall.f1
    header("Variant", "General types", "Own types", "With documents", "Largest loss")
    default = scores["the default"]
    for title, found in scores.items():
        means = (mean(map(found.get, names)) for names in (GENERAL, SPECIAL[:-1], WITH_DOCUMENTS))
        worst = min(found, key=lambda name: found[name] - default[name])
        loss = default[worst] - found[worst]
        row(title, *means, f"{loss:.1f} on {worst}" if loss else "")


def drift(data: Path) -> None:
    """Span F1 at the best of EM's first steps, and where each method converges."""
    free = SpanStage(GaussianHMM("tied", temperature=4))
    header("Corpus", "Best step", "EM", "Enumeration", "SVI", "EM on a free GHMM")
    for name in ENGLISH, "tweebank", "litbank", "wikineural-de":
        corpus = Corpus(data / name)
        run, gold = _started(corpus)
        run["evidence"]
        methods = [*(EM(steps, tolerance=0) for steps in range(6)), EM(), Enumeration(), SVI()]
        variants = [run.with_stages(fitter=Fitter(method)) for method in methods]
        variants.append(run.with_stages(spans=free))
        found = [each.evaluate(gold, "spans").spans.f1 for each in variants]
        row(name, max(found[:6]), *found[6:])


if __name__ == "__main__":
    run_sections(__doc__, [parts, drift])
