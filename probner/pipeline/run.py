"""A recipe applied to one corpus, whose stages can be inspected, changed and scored."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any, ClassVar, Self

from probner.corpus import Document, Spans
from probner.errors import ProbnerError
from probner.hardware import resolve_device
from probner.inference import METHODS
from probner.language import EntityType, Language
from probner.models.priors import PRIORS
from probner.pipeline.provider import EmbeddingProvider
from probner.pipeline.sampling import Excerpt
from probner.pipeline.settings import Settings, choose
from probner.stages.fitting import Fitter
from probner.stages.resolution import Labelling
from probner.stages.types import TYPE_MODELS, Typing

if TYPE_CHECKING:
    from probner.evaluation import Evaluation


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """What a recipe is given: the text, the types that were named, and the user's other choices."""

    excerpt: Excerpt
    language: Language
    types: list[EntityType] | None
    settings: Settings

    @cached_property
    def embeddings(self) -> EmbeddingProvider:
        return EmbeddingProvider(self.excerpt.sentences, self.language, self.settings)


@dataclass(frozen=True)
class Recipe(ABC):
    """A list of stages. Each field holds the settings of the stage of the same name.

    The last two stages are "resolution", which gives a `Labelling`, and "tagger".
    """

    discovers: ClassVar[bool] = False  # whether it can only find types, and takes no names for them
    splits_hyphens: ClassVar[bool] = False
    default_tagger: ClassVar[str] = "contextual"

    fitter: Fitter = field(default_factory=Fitter)

    @abstractmethod
    def stages(self) -> dict[str, Callable[["Run"], Any]]:
        """Each stage's name, in order, and how its result follows from earlier ones."""

    @abstractmethod
    def configured(self, settings: Settings) -> Self:
        """A copy with the parts that the settings choose."""

    def fitter_for(self, settings: Settings) -> Fitter:
        method = choose("inference method", settings.inference or self.fitter.method, METHODS)
        return Fitter(method, settings.seed, str(resolve_device(settings.device)))

    @staticmethod
    def type_parts(settings: Settings) -> dict[str, Any]:
        """The `model` and the `prior` of the stage that types, if the settings choose them."""
        parts = {
            "model": choose("type model", settings.type_model, TYPE_MODELS),
            "prior": choose("prior", settings.prior, PRIORS),
        }
        return {name: part for name, part in parts.items() if part is not None}


@dataclass(frozen=True, eq=False, repr=False)
class Run(Mapping[str, Any]):
    """Maps each stage's name to its result. A stage runs when its result is first needed."""

    recipe: Recipe
    task: Task
    results: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, stage: str) -> Any:
        if stage not in self.results:
            self.results[stage] = self.recipe.stages()[stage](self)
        return self.results[stage]

    def __iter__(self) -> Iterator[str]:
        return iter(self.recipe.stages())

    def __len__(self) -> int:
        return len(self.recipe.stages())

    def __contains__(self, stage: object) -> bool:
        return stage in self.recipe.stages()

    def __repr__(self) -> str:
        return f"Run({', '.join(name + ' (done)' * (name in self.results) for name in self)})"

    def with_stages(self, **stages: Any) -> "Run":
        """A run with other settings for some stages, or another `fitter`. Earlier results stay."""
        if unknown := stages.keys() - vars(self.recipe).keys():
            raise ProbnerError(
                f"the recipe has no {min(unknown)!r} to set: choose {', '.join(vars(self.recipe))}"
            )
        changed = {"spans" if name == "fitter" else name for name in stages}
        return Run(replace(self.recipe, **stages), self.task, self._results_before(changed))

    def with_result(self, stage: str, result: Any) -> "Run":
        """A run that goes on from a result of your own for one stage."""
        return Run(
            self.recipe, self.task, self._results_before({self._known(stage)}) | {stage: result}
        )

    def documents(self, stage: str = "resolution") -> list[Document]:
        """The text that is fitted, with the spans of one stage as its entities."""
        result = self[self._known(stage)]
        spans = getattr(result, "spans", result)
        if not isinstance(spans, Spans):
            raise ProbnerError(f"the stage {stage!r} gives no spans")
        labels = result.labels if isinstance(result, Typing | Labelling) else ["name"]
        return self.task.excerpt.documents(spans, labels)

    def evaluate(
        self, gold: Sequence[Document], stage: str = "resolution", ignore: Iterable[str] = ()
    ) -> "Evaluation":
        """Score one stage's spans against a labelled copy of the texts, without any tagger."""
        from probner.evaluation import evaluate

        match = self.task.settings.discovers_types
        return evaluate(self.task.excerpt.cut_alike(gold), self.documents(stage), match, ignore)

    def _known(self, stage: str) -> str:
        if stage not in self:
            raise ProbnerError(f"unknown stage {stage!r}: choose {', '.join(self)}")
        return stage

    def _results_before(self, changed: set[str]) -> dict[str, Any]:
        earlier = takewhile(lambda name: name not in changed, self)
        return {name: self.results[name] for name in earlier if name in self.results}
