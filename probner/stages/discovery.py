"""Types without type words: clusters on which two views of a mention agree."""

import numpy as np
import torch
from torch import Tensor

from probner.embeddings.prompter import Prompter
from probner.embeddings.reduction import principal_components, whitened
from probner.models.data import Points
from probner.models.mixture import GaussianMixture
from probner.models.priors import DirichletProcess
from probner.models.starts import kmeans_memberships
from probner.stages.fitting import Fitter

VIEW_SIZE = 64
DIRECTIONS = 10
MOST_TYPES = 12  # the truncation of the Dirichlet process
SMALLEST_TYPE = 0.03  # as a share of the mentions


def shared_view(own: Tensor, predicted: Tensor) -> Tensor:
    """Unit vectors [M, DIRECTIONS] along the canonical directions of two views [M, D]."""
    size = min(VIEW_SIZE, max(2, len(own) // 10))
    own, predicted = (whitened(principal_components(view, size)) for view in (own, predicted))
    left, _, right = torch.linalg.svd(own.T @ predicted, full_matrices=False)
    return torch.nn.functional.normalize(own @ left[:, :DIRECTIONS] + predicted @ right[:DIRECTIONS].T)


def cluster(view: Tensor, count: int | str, fitter: Fitter) -> Tensor:
    """Memberships [M, K]: `count` of them, or for "auto" those that a Dirichlet process keeps."""
    if isinstance(count, int):
        return kmeans_memberships(view, count, fitter.seed)
    points = Points(fitter.tensor(whitened(view)))
    model = GaussianMixture(min(MOST_TYPES, len(view) // 10 + 1), DirichletProcess(), "tied", temperature=3)
    memberships: Tensor = fitter.fit(model, points).model.marginals(points).cpu()
    sizes = torch.bincount(memberships.argmax(1), minlength=memberships.shape[1])
    return torch.nn.functional.normalize(memberships[:, sizes >= SMALLEST_TYPE * len(view)] + 1e-20, p=1)


def readable_names(prompter: Prompter, states: Tensor, labels: np.ndarray, count: int) -> list[str]:
    """For each group of prompts, a word that the language model predicts for it above the others."""
    members = torch.from_numpy(labels == np.arange(count)[:, None]).float()
    parts = zip(members.split(256, 1), prompter.distributions(states), strict=True)
    mass = sum((weights @ predictions for weights, predictions in parts), torch.zeros(1))
    names: list[str] = []
    for scores in mass.square() / (mass.sum(0) + 1e-9):
        words = (prompter.word_of(piece) for piece in scores.topk(min(100, len(scores))).indices.tolist())
        nouns = [word for word in words if word and len(word) > 3 and word.lower() not in names]
        names.append(min(nouns[:10], key=str.istitle).lower() if nouns else f"type {len(names) + 1}")
    return names
