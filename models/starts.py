"""Starting points for models with discrete states."""

import numpy as np
import torch
from torch import Tensor

from probner.errors import ProbnerError
from probner.models.data import Points


def kmeans_memberships(vectors: Tensor, components: int, seed: int) -> Tensor:
    """One-hot memberships [M, K], with the largest cluster first."""
    from sklearn.cluster import KMeans

    if len(vectors) < components:
        raise ProbnerError(f"{len(vectors)} points cannot fill {components} components")
    found = KMeans(components, n_init=5, random_state=seed).fit_predict(vectors.cpu().numpy())
    ranks = np.argsort(np.argsort(-np.bincount(found, minlength=components), kind="stable"))
    return torch.eye(components)[ranks[found]].to(vectors)


def initial_memberships(points: Points, components: int, seed: int) -> Tensor:
    """[M, K] from the points' hints, or from k-means where they have none."""
    if points.hint_shares is None:
        return kmeans_memberships(points.vectors, components, seed)
    return points.hint_shares
