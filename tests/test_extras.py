import subprocess
import sys

import pytest


@pytest.mark.parametrize(("extra", "library"), [("spark", "pyspark"), ("torch", "torchmetrics")])
def test_a_missing_extra_says_how_to_install_it(extra, library):
    program = f"import sys; sys.modules[{library!r}] = None; import rocsolid.{extra}"
    errors = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False).stderr
    assert errors.rstrip().endswith(f'pip install "rocsolid[{extra}]"')
