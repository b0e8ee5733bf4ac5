"""Features as numbers that trees can read, and a stand-in for decisions whose model cannot be asked."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from fairaudit.columns.column import Column
from fairaudit.core.intervals import Floats

#: Past this many, a column's rarest categories are one. So are those on fewer rows than the second.
_MOST_CATEGORIES, _RARE = 200, 5
_BANDS = 16


def encoded(X: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Numbers and dates as floats, and anything else as integer codes, the commonest category first."""
    return pd.DataFrame({name: _encode(series) for name, series in X.items()}, copy=False)


def _encode(series: pd.Series) -> NDArray[Any]:
    column = Column(series)
    if series.dtype.kind in "biufmM":
        return np.asarray(column.seconds if series.dtype.kind == "M" else column.numbers, dtype=float).clip(
            -1e300, 1e300
        )
    codes = column.distinct[0] + 1
    sizes = np.bincount(codes)
    rank = np.minimum(np.argsort(np.argsort(-sizes, kind="stable")), min(_MOST_CATEGORIES, (sizes >= _RARE).sum()))
    return np.asarray(rank[codes], dtype=np.int16)


def banded(values: NDArray[Any]) -> NDArray[np.int64]:
    """An encoded column as a few codes from 0."""
    if values.dtype.kind == "i":
        return np.asarray(np.minimum(values, 2 * _BANDS), dtype=np.int64)
    known = values[~np.isnan(values)]
    edges = np.unique(np.quantile(known, np.arange(1, _BANDS) / _BANDS, method="lower")) if len(known) else known
    return np.asarray((1 + np.searchsorted(edges, values)) * ~np.isnan(values))


def fit_stand_in(X: pd.DataFrame, decided: NDArray[np.bool_]) -> Callable[[pd.DataFrame], Floats]:
    """Boosted trees that give the chance of a positive decision for encoded rows."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    varied = [name for name, column in X.items() if column.nunique(dropna=False) > 1]
    if not varied or decided.all() or not decided.any():
        return lambda rows: np.full(len(rows), decided.mean() if len(decided) else 0.0)
    trees = HistGradientBoostingClassifier(
        max_iter=60,
        learning_rate=0.2,
        max_leaf_nodes=int(np.clip(len(X) // 300, 3, 20)),
        min_samples_leaf=int(np.clip(len(X) // 20, 1, 20)),
        l2_regularization=1,
        categorical_features=[X[name].dtype.kind == "i" for name in varied],
        early_stopping=bool(min(decided.sum(), (~decided).sum()) >= 200),
        n_iter_no_change=4,
        tol=1e-4,
        random_state=0,
    )
    # On samples this small, threads cost more than they save.
    with threadpool_limits(1, "openmp"):
        trees.fit(X[varied].to_numpy(float), decided)
    return lambda rows: trees.predict_proba(rows[varied].to_numpy(float))[:, 1]
