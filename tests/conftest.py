import pytest
import torch
from hypothesis import settings

from probner.models import GaussianHMM, GaussianMixture

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

MEANS = [[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]]
COVARIANCES = [[[1.0, 0.3], [0.3, 0.5]], [[0.4, 0.0], [0.0, 0.9]], [[0.7, -0.2], [-0.2, 0.6]]]


def known_gaussians(gaussians):
    count = 1 if gaussians.covariance == "tied" else 3
    matrices = torch.tensor(COVARIANCES, dtype=torch.float64)[:count]
    if gaussians.covariance == "diagonal":
        matrices = matrices * torch.eye(2)
    return gaussians.from_covariances(torch.tensor(MEANS, dtype=torch.float64), matrices)


@pytest.fixture(scope="session")
def known_hmm():
    """Makes a GHMM with known parameters."""

    def make(*arguments, **options):
        model = GaussianHMM(*arguments, **options)
        moves = torch.tensor([[6, 4, 0], [7, 3, 0], [3, 1, 6], [5, 2, 3]], dtype=torch.float64)
        return model.with_values(known_gaussians(model.gaussians) | model.move_values(moves * 1e6))

    return make


@pytest.fixture(scope="session")
def known_mixture():
    model = GaussianMixture(3, covariance="full")
    weights = torch.tensor([0.5, 0.3, 0.2], dtype=torch.float64)
    return model.with_values(known_gaussians(model.gaussians) | {"weights": weights})
