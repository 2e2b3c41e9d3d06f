"""Dask and Spark on this machine, bound to loopback."""

import os
import socket
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

LOOPBACK = "127.0.0.1"
# With many small tasks, the JVM's optimizing compiler and the engines' watch over themselves cost more than the work.
SPARK_FOR_SMALL_TASKS = {
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.python.daemon.module": "tests.engines.spark_daemon",
    "spark.executorEnv.PYTHONPATH": str(Path(__file__).parents[2]),
}
DASK_FOR_SMALL_TASKS = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
}


@contextmanager
def dask_client(more_settings=()):
    import dask
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "processes": True, "host": LOOPBACK}
    # With no address, the scheduler would serve its status pages on every interface.
    quiet = {"dashboard_address": f"{LOOPBACK}:0", "scheduler_kwargs": {"dashboard": False}, "silence_logs": 50}
    # By default the cluster gives up on a worker that takes 15 s to start again, as it may on a busy machine.
    patience = dask.config.set({"distributed.deploy.lost-worker-timeout": "300s", **dict(more_settings)})
    with patience, LocalCluster(**options, **quiet) as cluster, Client(cluster) as client:
        yield client


def free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def spark_session(more_settings=(), memory="1g"):
    from pyspark.sql import SparkSession

    environment = {"SPARK_LOCAL_IP": LOOPBACK, "PYSPARK_PYTHON": sys.executable}
    with patch.dict(os.environ, environment), tempfile.TemporaryDirectory() as folder:
        settings = {
            "spark.driver.host": LOOPBACK,
            "spark.driver.bindAddress": LOOPBACK,
            "spark.driver.memory": memory,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.warehouse.dir": folder,
            "spark.sql.shuffle.partitions": "4",
            "spark.connect.grpc.binding.address": LOOPBACK,
            "spark.connect.grpc.binding.port": str(free_port()),
            **dict(more_settings),
        }
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        session.sparkContext.setLogLevel("ERROR")
        try:
            yield session
        finally:
            session.stop()


@contextmanager
def connect_session(classic):
    """A client of a Spark Connect server, which is started within the JVM of a classic session."""
    from pyspark.sql.connect.session import SparkSession

    service = classic._jvm.org.apache.spark.sql.connect.service.SparkConnectService
    service.start(classic._jsc.sc())
    port = classic.sparkContext.getConf().get("spark.connect.grpc.binding.port")
    # A client would otherwise turn all of PySpark over to Spark Connect, and use any proxy in the environment.
    with patch.dict(os.environ):
        from pyspark.sql.connect.client import DefaultChannelBuilder

        channel = DefaultChannelBuilder(f"sc://{LOOPBACK}:{port}", [("grpc.enable_http_proxy", 0)])
        session = SparkSession(channel)
    try:
        yield session
    finally:
        session.client.close()
