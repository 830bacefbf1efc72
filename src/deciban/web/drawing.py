"""Charts and images are made in a child process, since their engine stops every thread."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial

from deciban.report import Figure, charts
from deciban.report.images import to_image


@contextmanager
def drawing_process() -> Iterator[Executor]:
    """While this is open, `report.charts` draws in the process that it gives."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start) as drawer:
        charts.engine = lambda spec: drawer.submit(charts.run_vega, spec).result()
        drawer.submit(charts.run_vega, {"mark": "point", "data": {"values": []}})
        try:
            yield drawer
        finally:
            charts.engine = charts.run_vega
            drawer.shutdown(cancel_futures=True)


def image(drawer: Executor, figure: Figure, suffix: str) -> bytes:
    drawn = figure._replace(draw=partial(str, figure.draw()))
    return drawer.submit(to_image, drawn, suffix).result()


def _start() -> None:
    """Ctrl+C is the server's to handle. However the server ends, this process ends with it."""

    def outlive_no_one() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=outlive_no_one, daemon=True).start()
