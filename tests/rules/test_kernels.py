import importlib
import logging
import runpy
import sys

import numba
import numpy as np
import pytest

from fairaudit.core.constraint import Constraint, confusion
from fairaudit.metrics import ACCURACY, METRICS, Metric
from fairaudit.rules import compiling, gap, kernel, rate_terms, violation
from support.constraints import KINDS


@pytest.mark.parametrize("metric", [*METRICS.values(), Metric("equal_accuracy", "Accuracy", [ACCURACY]), None])
def test_the_kernels_agree_with_the_audit_even_where_rates_are_undefined(metric):
    rng = np.random.default_rng(0)
    for _ in range(150):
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


@pytest.mark.parametrize("terms", KINDS, ids=str)
def test_the_kernels_agree_with_every_kind_of_constraint(terms):
    rng = np.random.default_rng(0)
    for turn in range(80):
        y, predicted = rng.random((2, 60)) < rng.uniform(0.3, 0.6, (2, 1))
        groups, label = rng.integers(-1, 4, 60), turn % 2
        constraint = terms.bind(y, groups, 4)
        if turn % 3 == 0:
            constraint = constraint.anticipating([rng.uniform(-0.1, 0.1, len(one.active)) for one in constraint])
        cells = constraint.cells(y, predicted, groups)
        selected, rates = cells[:, [1, 0] if label else [3, 2]].ravel(), rate_terms(constraint, label)
        assert gap(selected, rates) == pytest.approx(constraint.gap(cells))
        assert (violation(selected, rates, constraint.limit) == 0) == constraint.holds(cells)


def test_compiling_is_announced_once(monkeypatch, caplog, tmp_path):
    monkeypatch.setattr(compiling._announcer, "announced", False)
    (tmp_path / "sums.py").write_text(
        "from fairaudit.rules import kernel\n"
        "@kernel\ndef double(x): return 2 * x\n"
        "@kernel\ndef triple(x): return 3 * x\n"
        "total = double(1) + triple(1)\n"
    )
    with caplog.at_level(logging.WARNING, "fairaudit"):
        assert runpy.run_path(tmp_path / "sums.py")["total"] == 5
    assert caplog.text.count("Compiling") == 1


@pytest.fixture
def two_files(tmp_path, monkeypatch):
    """Load a kernel afresh that calls one in another file. It gives 10's result, and whether it was cached."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    head = "from fairaudit.rules import kernel\n"
    (tmp_path / "outer.py").write_text(f"{head}from inner import inner\n@kernel\ndef outer(x): return inner(x) + 1\n")

    def run(times=2):
        (tmp_path / "inner.py").write_text(f"{head}@kernel\ndef inner(x): return {times} * x\n")
        importlib.invalidate_caches()
        outer = importlib.import_module("outer").outer
        try:
            return outer(10), bool(outer.stats.cache_hits)
        finally:
            del sys.modules["inner"], sys.modules["outer"]

    return run


def test_a_change_in_another_file_is_compiled_again(two_files):
    assert [two_files(), two_files(), two_files(3), two_files(3)] == [(21, False), (21, True), (31, False), (31, True)]


@pytest.mark.parametrize("damage", [lambda code: b"", lambda code: code[:-9], lambda code: code[::-1]])
def test_a_damaged_cache_is_compiled_again(two_files, tmp_path, damage):
    two_files()
    for path in tmp_path.glob("cache/*/*"):
        path.write_bytes(damage(path.read_bytes()))
    assert [two_files(), two_files()] == [(21, False), (21, True)]


def test_a_cache_that_cannot_be_read_or_written_stops_nothing(two_files, tmp_path):
    two_files()
    paths = sorted(tmp_path.glob("cache/*/*"))
    for path in paths:
        path.unlink()
        path.mkdir()
    assert two_files() == (21, False)
    assert sorted(tmp_path.glob("cache/*/*")) == paths


def test_a_kernel_with_nowhere_to_be_cached_still_runs(monkeypatch, caplog):
    monkeypatch.setattr(compiling._announcer, "announced", False)
    with caplog.at_level(logging.WARNING, "fairaudit"):
        assert kernel(eval("lambda x: x + 1"))(1) == 2
    assert "NUMBA_CACHE_DIR" in caplog.text
