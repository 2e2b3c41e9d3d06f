"""Spark's daemon for Python workers, without the full collection of garbage that outlasts each small task."""

import gc
from functools import partial
from types import SimpleNamespace

if __name__ == "__main__":
    from pyspark import daemon

    daemon.gc = SimpleNamespace(collect=partial(gc.collect, 1))
    daemon.manager()
