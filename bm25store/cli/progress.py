"""A progress bar that appears, on a terminal, once work has taken a second."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

_DELAY = 1.0
_WIDTH = 24


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int | None], None] | None]:
    """Gives the callback for a long call. The bar is gone again when the block ends."""
    if not sys.stderr.isatty():
        yield None
        return
    start = next_draw = time.monotonic()
    next_draw += _DELAY

    def draw(done: int, total: int | None) -> None:
        nonlocal next_draw
        now = time.monotonic()
        if now < next_draw:
            return
        next_draw = now + 0.1
        if total:
            bar, figure = "#" * (_WIDTH * min(done, total) // total), f"{min(done / total, 1):.0%}"
        else:
            bar, figure = " " * (int(now * 8) % (_WIDTH - 2)) + "<=>", f"{done:,}" if done else ""
        click.echo(
            f"\r{label} [{bar:<{_WIDTH}}] {figure} {now - start:.0f} s\x1b[K", nl=False, err=True
        )

    try:
        yield draw
    finally:
        if next_draw > start + _DELAY:
            click.echo("\r\x1b[K", nl=False, err=True)
