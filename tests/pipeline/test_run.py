"""The stage API, and sources of evidence of a user's own."""

import numpy as np
import pyro
import pyro.distributions as dist
import pytest
import torch

from probner import Document, ProbnerError, Recognizer
from probner.corpus import Spans
from probner.evaluation import evaluate
from probner.evidence import EvidenceSource
from probner.inference import EM, SVI, Enumeration
from probner.pipeline.default_recipe import DEFAULT_EVIDENCE
from probner.stages.fitting import Fitter
from probner.stages.types import TypeStage


@pytest.fixture
def run(fitted):
    return fitted.model_.stages


def labels_of(run, text):
    return {e.label for document in run.documents() for e in document.entities if e.text == text}


def test_a_stage_runs_only_when_it_is_needed(corpus):
    run = Recognizer(language="en").stages(corpus)
    assert not run.results
    assert len(run["connectors"]) > 200
    assert list(run.results) == ["text", "evidence", "spans", "connectors"]


def test_a_changed_stage_keeps_the_results_before_it(run):
    variant = run.with_stages(types=TypeStage(neighbours=0))
    assert variant["hints"] is run["hints"]
    assert variant["types"] is not run["types"]
    assert "tagger" not in variant.results
    assert {each.name for each in variant["types"].components} >= {"PER", "LOC", "dates"}


def test_a_run_goes_on_from_a_result_of_ones_own(run):
    fewer = run.with_result("connectors", run["connectors"][np.arange(100)])
    assert 90 < len(fewer["resolution"].spans) <= 100


def test_stages_are_scored_against_a_labelled_copy(run, fitted, corpus):
    gold = fitted.predict(corpus)
    assert run.evaluate(gold).overall.f1 > 90
    assert run.evaluate(gold, "spans").spans.f1 > 85
    with pytest.raises(ProbnerError, match="not the texts that were fitted"):
        run.evaluate([Document("Other text")])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda run: run.with_stages(tipes=None), "no 'tipes' to set"),
        (lambda run: run.with_result("names", None), "unknown stage 'names'"),
        (lambda run: run.documents("evidence"), "gives no spans"),
    ],
)
def test_mistakes_say_what_to_choose(run, mistake, message):
    with pytest.raises(ProbnerError, match=message):
        mistake(run)


class TheIsAPlace(EvidenceSource):
    def propose(self, text, names, categories):
        first = np.array([text.sentences.words.index("the")])
        return Spans.untyped(first, first + 1)

    def score_types(self, mentions, categories, prior):
        chosen = torch.tensor([text == "the" for text in mentions.texts])
        return torch.where(chosen[:, None] & ~categories.named("LOC"), -torch.inf, 0.0)


def test_a_users_source_proposes_and_overrules(run):
    assert labels_of(run, "the") == set()
    variant = run.with_stages(evidence=[*DEFAULT_EVIDENCE, TheIsAPlace()])
    assert labels_of(variant, "the") == {"LOC"}


class FirstComponentOnly:
    def log_weights(self, components):
        concentrations = torch.tensor([1e7] + [1.0] * (components - 1))
        return pyro.sample("weights", dist.Dirichlet(concentrations)).log()


def test_a_users_prior_acts_through_the_recipe(run):
    types = run.recipe.configured(Recognizer(prior=FirstComponentOnly())).types
    variant = run.with_stages(types=types)
    assert variant["types"].result.model.values["weights"][0] > 0.99
    assert variant["types"].posteriors[:, 0].sum() > 1.5 * run["types"].posteriors[:, 0].sum()


@pytest.mark.parametrize(
    "method", [EM(300, tolerance=0), Enumeration(), SVI(batch_size=100)], ids=str
)
@pytest.mark.filterwarnings("ignore::probner.inference.ConvergenceWarning")
def test_the_span_model_does_not_drift(run, method):
    first, last = (run.with_stages(fitter=Fitter(each)) for each in (EM(1, tolerance=0), method))
    assert evaluate(first.documents("spans"), last.documents("spans")).spans.f1 > 99
