import csv
import errno
import os
import signal
import subprocess
import sys

import pandas as pd
import pytest

from fairaudit.errors import FairauditError, InputError
from fairaudit.sources.csv_output import write_csv
from fairaudit.sources.writing import write_whole


@pytest.fixture
def earlier(tmp_path):
    paths = [tmp_path / "report.html", tmp_path / "report.json"]
    for path in paths:
        path.write_text("earlier")
    return paths


@pytest.mark.parametrize(
    ("mishap", "raised"),
    [(OSError(errno.ENOSPC, "No space left on device"), FairauditError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_mishap_in_the_second_file_leaves_both_whole(mishap, raised, earlier, tmp_path, monkeypatch):
    calls = []

    def fsync(handle):
        calls.append(handle)
        if len(calls) == 2:
            raise mishap

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(raised):
        write_whole(dict.fromkeys(earlier, "new"))
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(earlier, "earlier")


@pytest.mark.parametrize(
    ("mishap", "status"),
    [
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))", 1),
        ("os.fsync = lambda handle: os.kill(os.getpid(), signal.SIGKILL)", -signal.SIGKILL),
    ],
)
def test_a_write_that_the_system_cuts_short_leaves_the_file_whole(mishap, status, earlier):
    script = (
        "import os, resource, signal, sys; from fairaudit.sources.writing import write_whole\n"
        f"{mishap}\nwrite_whole({{sys.argv[1]: 'new' * 1000}})"
    )
    done = subprocess.run([sys.executable, "-c", script, earlier[0]], capture_output=True, text=True)
    assert done.returncode == status
    assert status < 0 or "Any earlier file is kept" in done.stderr
    assert earlier[0].read_text() == "earlier"


def test_an_input_is_never_overwritten_under_any_name(earlier, tmp_path):
    (tmp_path / "soft").symlink_to(earlier[0])
    (tmp_path / "hard").hardlink_to(earlier[0])
    for name in ("report.html", "soft", "hard"):
        with pytest.raises(InputError, match="is an input"):
            write_whole({tmp_path / name: "new"}, inputs=earlier)
    assert earlier[0].read_text() == "earlier"


def test_an_impossible_output_is_named(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        write_whole({tmp_path: "new"})
    with pytest.raises(InputError, match="does not exist"):
        write_whole({tmp_path / "gone" / "a": "new"})
    with pytest.raises(InputError, match="both named"):
        write_whole({f"{tmp_path}/a": "one", f"{tmp_path}/./a": "two"})


def test_a_private_file_stays_private_and_a_link_stays_a_link(earlier, tmp_path):
    earlier[0].chmod(0o600)
    (tmp_path / "link").symlink_to(earlier[0])
    write_whole({tmp_path / "link": "né"})
    assert (earlier[0].read_bytes(), earlier[0].stat().st_mode & 0o777) == ("né".encode(), 0o600)


def test_no_text_in_a_csv_is_a_formula(tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1"]
    plain = ["-1.5", "+3", "a=b", "x"]
    write_csv([pd.DataFrame({"=name": [*risky, *plain, "a\r=1"], "n": -1})], tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        names, numbers = zip(*csv.reader(file), strict=True)
    assert list(names) == ["'=name", *(f"'{text}" for text in risky), *plain, "a\n=1"]
    assert set(numbers) == {"n", "-1"}
