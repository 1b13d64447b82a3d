"""Starting points for models with discrete states."""

import numpy as np
import torch
from torch import Tensor

from probner.errors import ProbnerError
from probner.models.data import Points
from probner.models.moments import Observations

SILENT_SHARE = 0.1


def kmeans_memberships(vectors: Tensor, components: int, seed: int) -> Tensor:
    """One-hot memberships [M, K], with the largest cluster first."""
    from sklearn.cluster import KMeans

    if len(vectors) < components:
        raise ProbnerError(f"{len(vectors)} points cannot fill {components} components")
    found = KMeans(components, n_init=5, random_state=seed).fit_predict(vectors.cpu().numpy())
    ranks = np.argsort(np.argsort(-np.bincount(found, minlength=components), kind="stable"))
    return torch.eye(components)[ranks[found]].to(vectors)


def favouring_evidence(
    data: Observations, weights: Tensor, evidence: Tensor
) -> tuple[Observations, Tensor]:
    """The vectors and weights [V, K] from which an emission starts.

    Vectors whose `evidence` [V, K] is the same for every state count for a tenth of the rest at
    most, so that a few observed vectors still set the states apart.
    """
    silent = evidence.amax(1) == evidence.amin(1)
    uses = weights.sum(1)
    unseen, seen = float(uses[silent].sum()), float(uses[~silent].sum())
    if not seen or unseen <= SILENT_SHARE * seen:
        return data, weights
    factors = torch.where(silent, SILENT_SHARE * seen / unseen, 1.0).to(weights)
    return Observations(data.vectors, uses * factors), weights * factors.unsqueeze(1)


def initial_memberships(points: Points, components: int, seed: int) -> Tensor:
    """[M, K] from the points' hints, or from k-means where they have none."""
    if points.hint_shares is None:
        return kmeans_memberships(points.vectors, components, seed)
    return points.hint_shares
