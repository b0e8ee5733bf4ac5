"""One attribute's groups compared within the strata of a control, and pooled over them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.analyses.mantel_haenszel import Pooled
from fairaudit.columns.codes import combine
from fairaudit.columns.groups import Attribute
from fairaudit.core.intervals import FEWEST_PEOPLE, Interval, difference, judge
from fairaudit.core.people import Decisions
from fairaudit.core.table import CountTable, count_cells, divide, shares_of
from fairaudit.metrics import ROUNDING, Metric, Rate
from fairaudit.spec.settings import Settings

#: Up to this many groups, every pair is pooled. With more, each is pooled against the largest.
MOST_CROSSED = 16
#: A pooled pass speaks for a group only if this share of it is in strata that also hold the other group.
_LEAST_OVERLAP = 0.5


class Stratified:
    """The count table of each stratum and group that occur together, and the pairs of groups to pool.

    ``overall`` has the groups that are compared. In a pair, the larger group is the reference.
    """

    def __init__(self, model: Decisions, attribute: Attribute, control: Attribute, overall: CountTable) -> None:
        self.overall, self.control = overall, control
        position = {group: i for i, group in enumerate(overall.groups)}
        groups = np.array([*(position.get(group, -1) for group in attribute.groups), -1])[attribute.codes]
        ids, example = combine([(control.codes, len(control.groups)), (groups, len(position))])
        stratum, group = control.codes[example], groups[example]
        kept = np.flatnonzero((stratum >= 0) & (group >= 0))
        kept = kept[np.lexsort((group[kept], stratum[kept]))]
        self.cells = count_cells(model, ids, len(example)).take(kept)
        self.stratum, self.group = stratum[kept], group[kept]
        self.crossed = len(position) <= MOST_CROSSED
        self._pair_up()
        self._pooled: dict[Rate, Pooled] = {}

    def _pair_up(self) -> None:
        by_size = np.argsort(-self.overall.sizes, kind="stable")
        rank = np.argsort(by_size)[self.group]
        pairs: list[tuple[int, int]] = []
        entries = [np.empty((3, 0), dtype=np.int64)]
        for place, reference in enumerate(by_size if self.crossed else by_size[:1]):
            cell_in = np.full(len(self.control.groups), -1)
            cell_in[self.stratum[rank == place]] = np.flatnonzero(rank == place)
            cells = np.flatnonzero((rank > place) & (cell_in[self.stratum] >= 0))
            entries.append(np.array([cells, cell_in[self.stratum[cells]], len(pairs) + rank[cells] - place - 1]))
            pairs += [(group, reference) for group in by_size[place + 1 :]]
        self.pairs = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        self._first, self._second, self._pair = np.hstack(entries)

    def pooled(self, rate: Rate) -> Pooled:
        if rate not in self._pooled:
            shares = shares_of(self.cells, rate)
            first, second = shares.take(self._first), shares.take(self._second)
            self._pooled[rate] = Pooled(first, second, self._pair, self.pairs.shape[1])
        return self._pooled[rate]

    def overlap(self, rate: Rate) -> NDArray[np.float64]:
        """For each pair, the smaller of the two groups' shares that are in strata with the other group."""
        totals = self.overall.shares(rate).total[self.pairs]
        sides = zip(self.pooled(rate).standardised, totals, strict=True)
        return np.asarray(np.minimum(*(divide(side.total, total) for side, total in sides)))

    def comparisons(self, rate: Rate, settings: Settings) -> pd.DataFrame:
        """Each pair's difference overall and pooled, and how the strata change it."""
        pooled, alpha = self.pooled(rate), settings.alpha
        names = np.array(self.overall.groups, dtype=object)
        shares = self.overall.shares(rate)
        odds, odds_low, odds_high = pooled.odds_ratio(alpha)
        statistic, p = pooled.test()
        return pd.DataFrame(
            {
                "rate": rate.key,
                "name": rate.name,
                "group": names[self.pairs[0]],
                "reference": names[self.pairs[1]],
                "strata": pooled.sum().astype(int),
                "overlap": self.overlap(rate),
                "overall": shares.value[self.pairs[0]] - shares.value[self.pairs[1]],
                "difference": pooled.difference,
            }
            | dict(zip(("low", "high"), pooled.difference_limits(alpha), strict=True))
            | dict(zip(("ratio", "ratio_low", "ratio_high"), pooled.ratio(alpha), strict=True))
            | {"odds_ratio": odds, "odds_ratio_low": odds_low, "odds_ratio_high": odds_high}
            | {"statistic": statistic, "p_value": p, "p_homogeneity": pooled.homogeneity(odds)}
            | self._change(rate, settings)
        )

    def _change(self, rate: Rate, settings: Settings) -> dict[str, Any]:
        pooled, level = self.pooled(rate), settings.alpha / self.pairs.shape[1]
        first, second = (Interval.of(self.overall.shares(rate), level).take(side) for side in self.pairs)
        overall, within = first.value - second.value, pooled.difference
        was, now = (
            (low > 0) | (high < 0) for low, high in (difference(first, second), pooled.difference_limits(level))
        )
        enough = np.minimum(*(side.total for side in pooled.standardised)) >= FEWEST_PEOPLE
        # The textbook paradox, in which every stratum points the other way, counts even in a small table.
        unanimous = pooled.sum(pooled.apart * overall[pooled.pair] >= 0) == 0
        textbook = unanimous & (pooled.sum() > 1) & (np.abs(overall - within) > settings.tolerance)
        turned = enough & (overall * within < -ROUNDING) & (was | now | textbook)
        shrunk = enough & was & (np.abs(within) < np.abs(overall) / 2)
        grown = enough & now & (np.abs(overall) < np.abs(within) / 2)
        change = np.select([turned, shrunk, grown], ["reversed", "shrunk", "grown"], "")
        return {"change": change.astype(object), "established": now, "unanimous": unanimous & turned}

    def gap(self, metric: Metric, settings: Settings) -> dict[str, Any]:
        """The largest pooled difference, with limits that hold over all pairs and rates at once."""
        blank = {"value": np.nan, "low": np.nan, "high": np.nan, "verdict": "undefined", "doubt": ""}
        if not self.pairs.size:
            return blank
        level = settings.alpha / (self.pairs.shape[1] * len(metric.rates))
        pools = [self.pooled(rate) for rate in metric.rates]
        apart = np.abs([pool.difference for pool in pools])
        if np.isnan(apart).all():
            return blank
        lows, highs = np.stack([pool.difference_limits(level) for pool in pools], axis=1)
        low = max(0.0, float(np.nanmax([lows, -highs])))
        high = float(np.nanmax([highs, -lows]))
        verdict, doubt = judge(low, high, settings.tolerance), ""
        if np.isnan(apart).all(axis=1).any():
            return blank | ({"low": low, "verdict": verdict} if verdict == "fail" else {})
        if verdict == "pass" and not self.crossed:
            doubt = "each group was compared with the largest only"
        elif verdict == "pass" and not all((self.overlap(r) >= _LEAST_OVERLAP).all() for r in metric.rates):
            doubt = "some groups seldom share a stratum"
        verdict = "inconclusive" if doubt else verdict
        return {"value": float(np.nanmax(apart)), "low": low, "high": high, "verdict": verdict, "doubt": doubt}

    def tables(self, most: int, rates: Sequence[Rate], tolerance: float) -> Iterator[tuple[str, CountTable]]:
        """The strata, largest first. Of too many, half are the largest and half the most unequal."""
        size = len(self.control.groups)
        people = np.bincount(self.stratum, self.cells.people.sum(axis=1), size)
        chosen = np.argsort(-people, kind="stable")[: np.count_nonzero(people)]
        if len(chosen) > most:
            excess = np.full(size, -np.inf)
            for pool in map(self.pooled, rates):
                np.maximum.at(excess, self.stratum[self._first[pool.entries]], pool.excess(tolerance))
            excess[chosen[: most // 2]] = np.inf
            chosen = chosen[np.sort(np.argsort(-excess[chosen], kind="stable")[:most])]
        for stratum in chosen:
            own = slice(*np.searchsorted(self.stratum, [stratum, stratum + 1]))
            groups = tuple(self.overall.groups[group] for group in self.group[own])
            counts = CountTable(self.overall.name, groups, self.cells.take(own), self.overall.unknown)
            yield self.control.groups[stratum], counts
