"""Pyro's own tools accept every model."""

from dataclasses import replace

import numpy as np
import pyro
import pytest
import torch
from pyro import poutine
from pyro.infer import MCMC, NUTS, SVI, Predictive, Trace_ELBO, TraceEnum_ELBO
from pyro.infer.autoguide import AutoNormal

from probner.inference.unconstrained import Unconstrained, site_supports
from probner.models import (
    DAGMM,
    GaussianHMM,
    GaussianMixture,
    GaussianPrior,
    Points,
    StudentT,
    VonMisesFisher,
)
from probner.models.priors import PRIORS
from probner.models.sites import Fixed
from probner.seeding import seeded

PRIOR_NAMES = [*PRIORS, "user", "covariates"]
CASES = [
    *(f"{model} {prior}" for model in ("mixture", "dagmm") for prior in PRIOR_NAMES),
    *(f"{model} {part}" for model in ("mixture", "ghmm") for part in ("student", "vmf", "laplace")),
    "dagmm plain",
    "ghmm plain",
]


@pytest.fixture(params=CASES)
def case(request, known_hmm, priors, laplace):
    """A model at its start, and its data."""
    kind, part = request.param.split()
    data, states = known_hmm().sample([4] * 10)
    vectors, evidence = data.vectors.float(), 0.2 + 0.4 * torch.eye(3)[states]
    emissions = {
        "student": StudentT(prior=GaussianPrior()),
        "vmf": VonMisesFisher(5.0),
        "laplace": laplace(5.0),
    }
    if kind == "ghmm":
        model = GaussianHMM("tied", 2, anchor=0.5, emission=emissions.get(part))
        data = replace(data, vectors=vectors, evidence=evidence)
    else:
        model = DAGMM(3, priors.get(part), hidden=(4, 2))
        if kind == "mixture":
            model = GaussianMixture(3, priors.get(part), anchor=0.5, emission=emissions.get(part))
        data = Points(vectors, evidence, np.arange(40) // 10, np.arange(40) % 4, vectors[:, :1])
    with pyro.get_param_store().scope(), seeded(0):
        yield model.initialised(data), data


def guide_of(model):
    if site_supports(model)[1]:
        return AutoNormal(model, init_loc_fn=model.init_loc_fn, init_scale=0.01)
    return lambda data: None


@pytest.mark.filterwarnings("ignore:TraceEnum_ELBO found no sample sites")
@pytest.mark.parametrize(
    "elbo",
    [Trace_ELBO, lambda: Trace_ELBO(3, vectorize_particles=True), TraceEnum_ELBO],
    ids=["plain", "vectorized", "enumerating"],
)
def test_stock_svi_raises_the_bound(case, elbo):
    model, data = case
    free = Unconstrained(model)
    for leaf in free.leaves.values():
        leaf.detach().add_(0.3 * torch.randn_like(leaf))
    model = model.with_values(free.values())
    before = {name: value.clone() for name, value in model.values.items()}
    svi = SVI(model, guide_of(model), pyro.optim.Adam({"lr": 0.003}), elbo())

    def loss():
        with seeded(0):
            return svi.evaluate_loss(data)

    loss()  # the first call also sets the guide up
    first = loss()
    for _ in range(4):
        svi.step(data)
    assert loss() < first
    torch.testing.assert_close(model.values, before, atol=0, rtol=0)
    trained = model.with_stored_values().values
    assert all(not torch.equal(trained[name], before[name]) for name in site_supports(model)[0])


def test_particles_have_the_density_that_each_has_alone(case):
    model, data = case
    guide, plate = guide_of(model), pyro.plate("particles", 3, dim=-2)
    guide(data)
    drawn = poutine.trace(plate(guide)).get_trace(data)
    together = poutine.trace(poutine.replay(plate(model), drawn)).get_trace(data).log_prob_sum()
    alone = 0
    for k in range(3):
        own = {
            n: drawn.nodes[n]["value"][k].reshape_as(model.values[n])
            for n in site_supports(model)[1]
        }
        with Fixed(own):
            alone += poutine.trace(model).get_trace(data).log_prob_sum()
    assert together.item() == pytest.approx(alone.item(), rel=1e-4)


def test_predictive_runs_in_parallel(case):
    model, data = case
    program = poutine.uncondition(model)
    for options in {}, {"guide": guide_of(model)}:
        serial, parallel = (
            Predictive(program, num_samples=3, parallel=each, **options)(data)
            for each in (False, True)
        )
        assert {n: v.shape for n, v in serial.items()} == {n: v.shape for n, v in parallel.items()}
        for name in parallel.keys() & {"words", "vectors"}:
            assert parallel[name].shape[-2:] == data.vectors.shape
            assert not torch.equal(parallel[name][0], parallel[name][1])


def test_the_graph_shows_every_site_and_stock_nuts_moves_those_with_priors(case):
    model, data = case
    graph = pyro.render_model(model, model_args=(data,), render_params=True).source
    assert all(f"{name} ->" in graph for name in model.values)
    if latent := site_supports(model)[1]:
        kernel = NUTS(
            model,
            step_size=1e-3,
            adapt_step_size=False,
            max_tree_depth=1,
            init_strategy=model.init_loc_fn,
        )
        sampler = MCMC(kernel, 3, 0, disable_progbar=True)
        sampler.run(data)
        assert all(not torch.equal(sampler.get_samples()[n][-1], model.values[n]) for n in latent)


def test_a_model_never_reads_anothers_stored_values(known_hmm):
    model = known_hmm()
    data, other = model.sample([3, 4])[0], model.with_values({"means": model.values["means"] + 1})
    with pyro.get_param_store().scope():
        for each in model, other, model:
            found = poutine.trace(each).get_trace(data).log_prob_sum()
            assert found.item() == pytest.approx(each.expect(data)[0])
