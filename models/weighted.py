"""What the mixture and the DAGMM share: weights that combine a prior with the points' hints."""

import copy
from abc import abstractmethod
from typing import Self

import pyro
import torch
from torch import Tensor

from probner.corpus.ragged import Ints
from probner.errors import ProbnerError
from probner.models.base import Model, Term, Values, is_current
from probner.models.data import FORBIDDEN, Points
from probner.models.priors.protocols import (
    ConjugatePerPoint,
    Coupled,
    FoldsIn,
    MixturePrior,
    PerPoint,
    Sized,
)
from probner.models.sites import Centred
from probner.seeding import seeded


class WeightedModel(Model[Points]):
    """A model of points in K components, whose weights come from a mixture prior."""

    def __init__(self, components: int, prior: MixturePrior | None) -> None:
        super().__init__()
        self.components, self.prior = components, prior

    @abstractmethod
    def component_scores(self, values: Values, data: Points) -> Tensor:
        """[M, K] the log-odds that each point's vector gives to each component."""

    @property
    def _base(self) -> MixturePrior | None:
        """The prior that gives the weights, before any coupling."""
        return self.prior.base if isinstance(self.prior, Coupled) else self.prior

    def marginals(self, data: Points) -> Tensor:
        """Each point's posterior over components [M, K]. The points need not be those fitted."""
        values = self.point_globals()
        scores = self.component_scores(values, data)
        return (self.log_weights(values, data, scores, fold_in=True) + scores).softmax(1)

    def decode(self, data: Points) -> Ints:
        """Each point's best component [M]."""
        return self.marginals(data).argmax(1).cpu().numpy()

    def groups(self, data: Points) -> Ints:
        return self.prior.groups(data) if isinstance(self.prior, Coupled) else super().groups(data)

    def initialised(self, data: Points, seed: int = 0) -> Self:
        if data.hints is not None and data.hints.shape[1:] != (self.components,):
            raise ProbnerError(
                f"{self.components} components need as many columns of hints, "
                f"not the shape {tuple(data.hints.shape)}"
            )
        model = self
        if isinstance(self.prior, Sized):
            model = copy.copy(self)
            model.prior = self.prior.sized_for(data)
        if not model.values:
            return model.with_values(model.initial_values(data, seed))
        # A site starts afresh if it is new, or if these points give it another shape.
        fresh = {
            name: value
            for name, value in model._centred_sites(data.vectors).items()
            if name not in self.values or self.values[name].shape != value.shape
        }
        return model.with_values(fresh) if fresh else model

    def draw_weights(self, like: Tensor) -> Values:
        """Run the prior's program on the device of `like`. Its result is under "log_weights"."""
        if self.prior is None:
            return {}
        with like.device:
            return {"log_weights": self.prior.log_weights(self.components).to(like)}

    def log_weights(
        self, values: Values, data: Points, scores: Tensor, fold_in: bool = False
    ) -> Tensor:
        """The prior's log-weights plus the log-hints: [M, K], not normalised.

        Args:
            values: the result of `globals`.
            data: the points.
            scores: [M, K] what the vectors say, through which a prior may couple the points.
            fold_in: whether to learn about groups that were not in the fit.
        """
        if self.prior is None:
            return torch.zeros_like(scores)
        weights, hints = self._base_weights(values, data), _log_hints(data, scores)
        if fold_in and isinstance(self._base, FoldsIn):
            weights = self._base.fold_in(weights, scores + hints, data)
        if isinstance(self.prior, Coupled):
            weights = self.prior.couple(weights, scores + hints, data)
        return weights + hints

    def _base_weights(self, values: Values, data: Points) -> Tensor:
        if isinstance(self._base, PerPoint):
            return self._base.per_point(values["log_weights"], data)
        return values["log_weights"].expand(len(data), -1)

    def _centred_sites(self, like: Tensor) -> Values:
        with pyro.poutine.block(), seeded(0), Centred() as sites:
            self.draw_weights(like)
        return {name: value.to(like) for name, value in sites.values.items()}

    def initial_prior_values(self, data: Points, memberships: Tensor) -> Values:
        """A value for each of the prior's sites, fitted to memberships [M, K] by a closed form."""
        values = self._centred_sites(memberships)
        if isinstance(self._base, PerPoint):
            with pyro.poutine.block(), Centred():
                drawn = self.draw_weights(memberships)
            with pyro.poutine.block(), Centred() as misplaced:
                self._base_weights(drawn, data)
            if misplaced.values:
                raise ProbnerError(
                    f"`per_point` runs on each minibatch, so it cannot state "
                    f"{next(iter(misplaced.values))!r}: do that in `log_weights`"
                )
        return values | (self._updated_prior(data, memberships, values) or {})

    def maximise_prior(self, data: Points, memberships: Tensor) -> Values:
        """The M-step of the prior's sites, or nothing if it has no closed form."""
        return self._updated_prior(data, self._draws(data, memberships), self.values) or {}

    def open_terms(self, data: Points, counts: Tensor | None = None) -> list[Term]:
        """The parts of the M-step with no closed form.

        Args:
            data: the points.
            counts: their memberships [M, K]. By default the model's own, to complete its start.
        """
        if self._update_name() or not (sites := list(self._centred_sites(data.vectors))):
            return []
        draws = self._draws(data, self.marginals(data) if counts is None else counts).double()
        if isinstance(self._base, PerPoint):
            return [Term(sites, lambda values: (draws * self._base_weights(values, data)).sum())]
        totals = draws.sum(0)
        return [Term(sites, lambda values: (totals * values["log_weights"]).sum())]

    def _update_name(self) -> str | None:
        """The name of the prior's closed-form update, if it has one."""
        name = "maximise_per_point" if isinstance(self._base, ConjugatePerPoint) else "maximise"
        return name if is_current(self._base, name, "log_weights", "per_point") else None

    def _updated_prior(self, data: Points, draws: Tensor, current: Values) -> Values | None:
        if not (name := self._update_name()):
            return None
        counts = (draws.sum(0),) if name == "maximise" else (draws, data)
        values: Values = getattr(self._base, name)(*counts, current)
        return values

    def _draws(self, data: Points, memberships: Tensor) -> Tensor:
        """[M, K] how often each point's weights are expected to have been drawn from.

        Under coupling these are not the memberships, but the slope of the log-likelihood.
        """
        if not isinstance(self.prior, Coupled):
            return memberships
        values = self.point_globals()
        scores = self.component_scores(values, data)
        scores = scores + _log_hints(data, scores)
        with torch.enable_grad():
            weights = self._base_weights(values, data).clone().requires_grad_()
            total = (self.prior.couple(weights, scores, data) + scores).logsumexp(1).sum()
            return torch.autograd.grad(total, weights)[0].clamp_min(0)


def _log_hints(data: Points, like: Tensor) -> Tensor:
    if data.hint_shares is None:
        return torch.zeros_like(like)
    return data.hint_shares.to(like).log().clamp_min(FORBIDDEN)
