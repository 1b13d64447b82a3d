"""Work on every core, with results that do not depend on how many there are."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

MOST_TORCH_JOBS = 8  # at a time, since each holds memory

_sharing = Lock()  # BLAS has one setting for the whole process


@cache
def _libraries(kind: str) -> Any:
    return ThreadpoolController().select(user_api=kind)


@contextmanager
def side_by_side(threads: int | None = None) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` over threads, by default those that BLAS would use. Each product runs on just one.

    OpenBLAS rounds differently for each number of threads that share a product.
    """
    blas = _libraries("blas")
    with _sharing:
        threads = threads or max((library["num_threads"] for library in blas.info()), default=1)
        with blas.limit(limits=1), ThreadPoolExecutor(threads) as pool:
            yield pool.map if threads > 1 else map


@contextmanager
def torch_side_by_side(jobs: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """As `side_by_side`, with torch's threads shared out among some jobs."""
    import torch

    cores = torch.get_num_threads()
    workers = cores // math.ceil(cores / max(1, min(jobs, MOST_TORCH_JOBS)))

    def limited(work: Callable[[Any], Any], job: Any) -> Any:
        torch.get_num_threads()  # a thread's first call to torch would undo its limit
        with _libraries("openmp").limit(limits=cores // workers):
            return work(job)

    with side_by_side(workers) as each:
        yield lambda work, items: each(partial(limited, work), items)
