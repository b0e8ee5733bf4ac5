"""The GROUP BY that counts one piece of a file. A worker of a cluster runs just the same."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from fairaudit.columns.codes import stacked
from fairaudit.columns.roles import Key
from fairaudit.core.totals import Totals
from fairaudit.sources.engine import Connection, Parameters, database, enumeration, in_batches
from fairaudit.sources.scan import Scan
from fairaudit.sources.tally import MOST_ENTRIES, Grids, Tally, aside, check_entries, tally_of

#: For some text keys, the values in the first rows.
Expected = Mapping[Key, list[str]]

Table = dict[str, pd.Series]


def tally_piece(scan: Scan, grids: Grids, expected: Expected) -> tuple[Tally, list[str]]:
    """Return the tally, and the reader's notes, which a worker has no other way to send."""
    scan.piece.reader.prepare()
    with database() as connection:
        table = scan.piece.reader.run(connection, lambda: _group(connection, scan, grids, expected))
    rows = table["n"].to_numpy(dtype=np.int64)
    columns, bounds, totals = {}, {}, Totals.of_people(rows)
    for slot, key in enumerate(scan.positions):
        column = table[f"k{slot}"]
        if key.role == "weight":
            summed, unit = column.notna(), 256.0 ** column.to_numpy(dtype=float, na_value=0)
            weight, weight_sq = table["weight"] * unit / 2**52, table["weight_sq"] * unit**2 / 2**44
            totals = Totals(rows, rows, np.where(summed, weight, rows), np.where(summed, weight_sq, rows))
            column = scan.others(key, weight, table.get(f"t{slot}")).mask(summed, 1.0)
        elif key in grids:
            bounds[key] = scan.stored(key, table[f"low{slot}"]), scan.stored(key, table[f"high{slot}"])
            columns[aside(key)] = scan.others(key, table[f"low{slot}"], table.get(f"t{slot}"))
        elif key.is_number:
            column = scan.whole(key, column, table.get(f"t{slot}"))
        columns[key] = column
    return tally_of(columns, bounds, totals), scan.piece.reader.notes


def _group(connection: Connection, scan: Scan, grids: Grids, expected: Expected) -> Table:
    """Group by enumerations of the expected values, which halves the time on dictionary-encoded text.

    An unexpected value becomes NULL there. If there is one, the rows with a NULL are counted again as text.
    """
    coded = {
        slot: enumeration(connection, f"x{slot}", expected[key])
        for slot, (key, position) in enumerate(scan.positions.items())
        if key in expected and scan.piece.reader.has_dictionary(position)
    }
    table = _aggregate(connection, scan, grids, coded, "true")
    if any(table[f"filled{slot}"][table[f"k{slot}"].isna()].any() for slot in coded):
        rest = _aggregate(connection, scan, grids, {}, " OR ".join(f"{code} IS NULL" for code in coded.values()))
        whole = np.logical_and.reduce([table[f"k{slot}"].notna() for slot in coded])
        table = {name: stacked([table[name][whole], column]) for name, column in rest.items()}
    return table


def _aggregate(connection: Connection, scan: Scan, grids: Grids, coded: Mapping[int, str], where: str) -> Table:
    parameters = Parameters()
    groups = []
    sums = ["count(*) AS n", *(f"count(x{slot}) AS filled{slot}" for slot in coded)]
    for slot, key in enumerate(scan.positions):
        value = cell = f"x{slot}"
        if key.role == "weight":
            # Floats add to different sums in different orders, and threads take rows in any order. So weights
            # within one power of 256 are added together, as integers.
            value = f"floor(log2(greatest({cell}, 1e-100)) / 8) + 0 * {cell}"
            units = f"({cell} / pow(256, {value}))"
            for name, term in (("weight", f"{units} * {2.0**52}"), ("weight_sq", f"pow({units}, 2) * {2.0**44}")):
                sums.append(f"CAST(sum(CAST({term} AS BIGINT)) AS DOUBLE) AS {name}")
        elif key in grids:
            sums += [f"min({cell}) AS low{slot}", f"max({cell}) AS high{slot}"]
            value = grids[key].sql(cell, parameters)
        groups += [f"{coded.get(slot, value)} AS k{slot}", *[f"t{slot}"] * (key.is_number and scan.sets_aside(key))]
    rows = scan.sql(parameters, [key for key in scan.positions if key.is_number])
    connection.execute(
        f"SELECT {', '.join(groups + sums)} FROM {rows} WHERE {where} "
        f"GROUP BY {', '.join(str(i + 1) for i in range(len(groups)))} LIMIT {MOST_ENTRIES + 1}",
        parameters.values,
    )
    batches = list(in_batches(connection))
    check_entries(sum(len(batch["n"]) for batch in batches), scan.positions)
    return {name: stacked([batch.pop(name) for batch in batches]) for name in list(batches[0])}
