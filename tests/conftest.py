from pathlib import Path

import pyro
import pyro.distributions as dist
import pytest
import torch
from hypothesis import settings

from probner import Recognizer
from probner.models import Emission, GaussianHMM, GaussianMixture
from probner.models.priors import PRIORS

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

MEANS = [[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]]
COVARIANCES = [[[1.0, 0.3], [0.3, 0.5]], [[0.4, 0.0], [0.0, 0.9]], [[0.7, -0.2], [-0.2, 0.6]]]


def known_gaussians(gaussians, components=3):
    count = 1 if gaussians.covariance == "tied" else components
    matrices = torch.tensor(COVARIANCES, dtype=torch.float64)[:count]
    if gaussians.covariance == "diagonal":
        matrices = matrices * torch.eye(2)
    return gaussians.from_covariances(
        torch.tensor(MEANS[:components], dtype=torch.float64), matrices
    )


@pytest.fixture(scope="session")
def known_hmm():
    """Makes a GHMM with known parameters."""

    def make(*arguments, **options):
        model = GaussianHMM(*arguments, **options)
        moves = torch.tensor([[6, 4, 0], [7, 3, 0], [3, 1, 6], [5, 2, 3]], dtype=torch.float64)
        values = known_gaussians(model.emitter.emission, int(model.gaussian_of_state.max()) + 1)
        return model.with_values(values | model.move_values(moves * 1e6))

    return make


@pytest.fixture(scope="session")
def known_mixture():
    model = GaussianMixture(3, covariance="full")
    weights = torch.tensor([0.5, 0.3, 0.2], dtype=torch.float64)
    return model.with_values(known_gaussians(model.emitter.emission) | {"weights": weights})


class GammaWeights:
    """A user's prior with no closed form. It does not broadcast."""

    def log_weights(self, components):
        sizes = pyro.sample("sizes", dist.Gamma(2.0, 1.0).expand([components]).to_event(1))
        return sizes.log().log_softmax(0)


class Regression:
    """A user's prior with a plate, a parameter and one covariate."""

    def log_weights(self, components):
        biases = pyro.param("biases", lambda: torch.zeros(components))
        with pyro.plate("components", components):
            slopes = pyro.sample("slopes", dist.Normal(0.0, 3.0))
        return torch.stack(torch.broadcast_tensors(biases, slopes))

    def per_point(self, log_weights, points):
        return (log_weights[0] + points.covariates * log_weights[1]).log_softmax(1)


class Laplace(Emission):
    """A user's emission with no closed form."""

    def __init__(self, prior=None):
        self.prior = prior

    def sites(self, model):
        like = model.values["centres"]
        prior = self.prior and dist.Normal(like * 0, self.prior).to_event(2)
        return {"centres": model.parameter("centres", prior=prior)}

    def distribution(self, values):
        return dist.Laplace(values["centres"], 0.5).to_event(1)

    def initial_values(self, data, weights):
        return {"centres": weights.T @ data.vectors / weights.sum(0)[:, None]}


@pytest.fixture(scope="session")
def priors():
    """The built-in mixture priors by name, and two of a user's."""
    return PRIORS | {"user": GammaWeights(), "covariates": Regression()}


@pytest.fixture(scope="session")
def laplace():
    return Laplace


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROBNER_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def saved_models(root):
    """Tiny models that earlier releases wrote, and the untrained encoder that one of them reads."""
    return root / "tests" / "saved"


@pytest.fixture(scope="session")
def corpus(root):
    return (root / "examples" / "corpus.txt").read_text(encoding="utf-8").split("\n\n")


@pytest.fixture(scope="session")
def fitted(corpus):
    """The default recipe on the example corpus, with the real English encoder."""
    return Recognizer().fit(corpus)


@pytest.fixture(scope="session")
def model_folder(fitted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "default"
    fitted.save(folder)
    return folder


@pytest.fixture(scope="session")
def found():
    """Gives the (text, label) pairs that a recognizer finds in a text."""
    return lambda recognizer, text: [
        (e.text, e.label) for e in recognizer.predict([text])[0].entities
    ]
