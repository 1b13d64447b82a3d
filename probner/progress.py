"""Progress on standard error, shown when the "probner" logger is at INFO."""

import logging
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("probner")


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Iterate over `items`, with a progress bar once the work has lasted a second."""
    if not log.isEnabledFor(logging.INFO):
        return items
    from tqdm.auto import tqdm

    bar: Iterable[T] = tqdm(items, description, total, leave=False, delay=1, disable=None)
    return bar
