import logging
import os
import subprocess
import sys

import numpy as np
import pytest

from fairaudit.core.constraint import Constraint, confusion
from fairaudit.metrics import ACCURACY, METRICS, Metric
from fairaudit.rules import compiling, gap, kernel, rate_terms, violation


@pytest.mark.parametrize("metric", [*METRICS.values(), Metric("equal_accuracy", "Accuracy", [ACCURACY]), None])
def test_the_kernels_agree_with_the_audit_even_where_rates_are_undefined(metric):
    rng = np.random.default_rng(0)
    for _ in range(300):
        n_groups, rows = rng.integers(2, 5), rng.integers(4, 30)
        y, predicted = rng.random((2, rows)) < rng.random((2, 1))
        groups = rng.integers(-1, n_groups, rows)
        constraint = Constraint.on(metric, rng.choice([0, 0.25, 0.5]), y, groups, n_groups)
        cells = confusion(y, predicted, groups, n_groups)
        selected, terms = np.append(cells[:, [1, 0]], [0, 0]), rate_terms(constraint)
        assert gap(selected, terms) == constraint.gap(cells)
        distance = violation(selected, terms, constraint.limit)
        assert np.isfinite(distance)
        assert (distance == 0) == constraint.holds(cells)


def test_compiling_is_announced_once_and_a_later_process_is_silent(tmp_path):
    script = tmp_path / "sums.py"
    script.write_text(
        "from fairaudit.rules import kernel\n"
        "@kernel\ndef double(x): return 2 * x\n"
        "@kernel\ndef triple(x): return 3 * x\n"
        "print(double(1) + triple(1))\n"
    )
    env = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    runs = [subprocess.run([sys.executable, script], capture_output=True, text=True, env=env) for _ in range(2)]
    assert [(run.stdout, run.stderr.count("Compiling")) for run in runs] == [("5\n", 1), ("5\n", 0)]


def test_a_kernel_with_nowhere_to_be_cached_still_runs(monkeypatch, caplog):
    monkeypatch.setattr(compiling._announcer, "announced", False)
    with caplog.at_level(logging.WARNING, "fairaudit"):
        assert kernel(eval("lambda x: x + 1"))(1) == 2
    assert "NUMBA_CACHE_DIR" in caplog.text
