"""The GROUP BY that counts one piece of a file. A worker of a cluster runs just the same."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from fairaudit.columns.spelling import as_text
from fairaudit.core.counts import Counts
from fairaudit.core.totals import Totals
from fairaudit.sources.cells import trim
from fairaudit.sources.engine import Connection, Parameters, database
from fairaudit.sources.scan import Scan
from fairaudit.sources.tally import MOST_ENTRIES, Grids, Tally, cell_ranges, check_entries, is_number

# Floats add to different sums in different orders, and threads take rows in any order. So weights are added
# as integers, with this many steps to the unit.
_STEPS = 2.0**72

_VECTORS_A_FETCH = 50

#: For the slots of some text keys, the values in the first rows.
Expected = Mapping[int, list[str]]


def tally_piece(scan: Scan, grids: Grids, expected: Expected) -> tuple[Tally, list[str]]:
    """Return the tally, and the reader's notes, which a worker has no other way to send."""
    reader = scan.piece.reader
    with database() as connection:
        tally = scan.run(connection, lambda: _group(connection, scan, grids, expected))
        if _has_blank_entry(tally.counts) and reader.drop_blank_rows(connection):
            tally = scan.run(connection, lambda: _group(connection, scan, grids, expected))
    return tally, reader.notes


def _group(connection: Connection, scan: Scan, grids: Grids, expected: Expected) -> Tally:
    """Group by enumerations of the expected values, which halves the time on dictionary-encoded text.

    An unexpected value becomes NULL there. If there is one, the rows with a NULL are counted again as text.
    """
    stored = scan.piece.reader.has_dictionary
    coded = {slot: f"TRY_CAST(x{slot} AS kind{slot})" for slot in expected if stored(scan.positions[slot])}
    for slot in coded:
        connection.execute(f"CREATE OR REPLACE TEMP TYPE kind{slot} AS ENUM (SELECT unnest(?))", [expected[slot]])
    table = _aggregate(connection, scan, grids, coded, "true")
    if any(table.loc[table[f"k{slot}"].isna(), f"filled{slot}"].any() for slot in coded):
        unexpected = " OR ".join(f"{code} IS NULL" for code in coded.values())
        rest = _aggregate(connection, scan, grids, {}, unexpected)
        table = _stack([table.dropna(subset=[f"k{slot}" for slot in coded])[rest.columns], rest])
    return _as_tally(table, scan, grids)


def _aggregate(connection: Connection, scan: Scan, grids: Grids, coded: Mapping[int, str], where: str) -> pd.DataFrame:
    parameters = Parameters()
    groups = []
    sums = ["count(*) AS n", *(f"count(x{slot}) AS filled{slot}" for slot in coded)]
    for slot, key in enumerate(scan.keys):
        value = f"x{slot}"
        if key in grids:
            sums += [f"min({value}) AS low{slot}", f"max({value}) AS high{slot}"]
            value = grids[key].sql(value, parameters)
        groups.append(f"{coded.get(slot, value)} AS k{slot}")
    amount = f"x{len(scan.keys)}"
    if scan.amount == "count":
        sums.append(f"sum({amount}) AS people")
    elif scan.amount == "weight":
        units = f"({amount} / {parameters.bind(scan.unit)})"
        for name, term in (("weight", units), ("weight_sq", f"{units} * {units}")):
            sums.append(f"CAST(sum(CAST(ceil({term} * {_STEPS}) AS HUGEINT)) AS DOUBLE) AS {name}")
    connection.execute(
        f"SELECT {', '.join(groups + sums)} FROM {scan.sql(connection, parameters)} WHERE {where} "
        f"GROUP BY {', '.join(str(i + 1) for i in range(len(groups)))} LIMIT {MOST_ENTRIES + 1}",
        parameters.values,
    )
    # Raw keys become categories a batch at a time, so that each text is held once.
    raw = [f"k{slot}" for slot, key in enumerate(scan.keys) if not is_number(key)]
    batches: list[pd.DataFrame] = []
    while len(batch := connection.fetch_df_chunk(_VECTORS_A_FETCH)) or not batches:
        batches.append(batch.assign(**{name: _categories(batch[name]) for name in raw}))
        if batch.empty:
            break
    table = _stack(batches)
    check_entries(len(table), scan.keys)
    return table


def _stack(tables: list[pd.DataFrame]) -> pd.DataFrame:
    if len(tables) == 1:
        return tables[0]
    columns = {}
    for name in list(tables[0]):
        parts = [table.pop(name) for table in tables]
        categorical = isinstance(parts[0].dtype, pd.CategoricalDtype)
        columns[name] = union_categoricals(parts) if categorical else np.concatenate(parts)
    return pd.DataFrame(columns, copy=False)


def _as_tally(table: pd.DataFrame, scan: Scan, grids: Grids) -> Tally:
    rows = table["n"].to_numpy(dtype=np.int64)
    if scan.unit is not None:
        step = scan.unit / _STEPS
        weight, weight_sq = table["weight"] * step, table["weight_sq"] * (step * scan.unit)
        totals = Totals(rows, rows, weight.to_numpy(dtype=float), weight_sq.to_numpy(dtype=float))
    else:
        people = table["people" if scan.amount else "n"].to_numpy(dtype=float)
        totals = Totals(rows, people.astype(np.int64), people, people)
    keys = {key: table[f"k{slot}"].rename(key.name) for slot, key in enumerate(scan.keys)}
    ranges = {
        key: cell_ranges(pd.DataFrame({end: table[f"{end}{slot}"] for end in ("low", "high")}).set_axis(keys[key]))
        for slot, key in enumerate(scan.keys)
        if key in grids
    }
    return Tally(Counts(keys, totals), ranges)


def _categories(column: pd.Series) -> pd.Categorical:
    """Values as text, so that files which store a column in different types can be added."""
    codes, values = pd.factorize(column)
    return pd.Categorical.from_codes(codes, pd.Index([as_text(value) for value in values], dtype=object))


def _has_blank_entry(counts: Counts) -> bool:
    blank = np.ones(len(counts.totals.rows), dtype=bool)
    for key, column in counts.keys.items():
        spaces = [] if is_number(key) else [text for text in column.cat.categories if not trim(text)]
        blank &= (column.isna() | column.isin(spaces)).to_numpy()
    return bool(blank.any())
