import subprocess
import sys

import psutil
import pytest

from rocsolid.runtime import limits, threads

MB = 10**6


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    """Lays out a made-up tree of cgroups, on a machine that has 64 processors."""

    def lay_out(memberships, files):
        for name, content in {"memberships": memberships, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    monkeypatch.setattr(limits, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "_cpu_quotas", limits._cpu_quotas.__wrapped__)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    return lay_out


def test_the_tightest_limit_above_a_process_applies_in_cgroup_v2(cgroups):
    own = {"memory.max": "max", "memory.current": 10 * MB, "cpu.max": "max 100000"}
    job = {"memory.max": 90 * MB, "memory.current": 70 * MB, "cpu.max": "250000 100000"}
    job["memory.stat"] = f"anon {40 * MB}\nactive_file {10 * MB}\ninactive_file {20 * MB}"
    cgroups("0::/job/step", {f"job/{k}": v for k, v in job.items()} | {f"job/step/{k}": v for k, v in own.items()})
    assert (limits.free_memory(), threads.available()) == (50 * MB, 3)


@pytest.mark.parametrize("folder", ["docker/abc/", ""], ids=["seen from the host", "mounted as the root"])
def test_the_limits_of_cgroup_v1_apply(cgroups, folder):
    memory = {"limit_in_bytes": 80 * MB, "usage_in_bytes": 50 * MB, "stat": f"total_inactive_file {5 * MB}"}
    files = {f"memory/{folder}memory.{name}": value for name, value in memory.items()}
    files |= {f"cpu/{folder}cpu.cfs_quota_us": 50_000, f"cpu/{folder}cpu.cfs_period_us": 100_000}
    cgroups("4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n0::/", files)
    assert (limits.free_memory(), threads.available()) == (35 * MB, 1)


def test_without_limits_the_machine_decides(cgroups):
    cgroups("1:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100_000})
    assert threads.available() == 64
    assert limits.free_memory() == pytest.approx(psutil.virtual_memory().available, rel=0.5)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these")
@pytest.mark.parametrize(("limit", "use"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_what_a_ulimit_leaves_is_all_that_is_free(limit, use):
    program = f"""if True:
        import psutil, resource, rocsolid.runtime.limits
        resource.setrlimit(resource.{limit}, (psutil.Process().memory_info().{use} + {100 * MB},) * 2)
        print(rocsolid.runtime.limits.free_memory())
    """
    assert int(subprocess.check_output([sys.executable, "-c", program])) == pytest.approx(100 * MB, rel=0.1)
