"""Work that is spread over the processor's cores."""

import gc
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from torch.utils.data import DataLoader

Task = TypeVar("Task")
Result = TypeVar("Result")


def mapped(
    function: Callable[[Task], Result], tasks: Sequence[Task], workers: int, pinned: bool = False
) -> Iterator[Result]:
    """`map`, with `workers` processes that work a little ahead. With 0, this process does it all.

    The workers are forked, so they share this process's data. Tensors come back through shared
    memory, and `pinned` ones can be copied to a GPU while it works.
    """
    if not workers:
        return map(function, tasks)
    loader = DataLoader(
        tasks,
        batch_size=None,
        collate_fn=function,
        num_workers=workers,
        pin_memory=pinned,
        multiprocessing_context="fork",
    )
    gc.freeze()  # A worker that collected garbage would touch, and so copy, every shared object.
    results = iter(loader)
    gc.unfreeze()
    return results
