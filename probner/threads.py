"""NumPy on every core, with results that do not depend on how many there are."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

_sharing = Lock()  # BLAS has one setting for the whole process


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def side_by_side() -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` over the threads that BLAS would use, while each product runs on just one.

    OpenBLAS rounds differently for each number of threads that share a product.
    """
    with _sharing:
        threads = max((library["num_threads"] for library in _blas().info()), default=1)
        with _blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
            yield pool.map
