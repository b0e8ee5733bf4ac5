import json
import socket
import time

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster, get_task_stream

import fairaudit
from fairaudit.errors import FairauditError, InputError
from fairaudit.sources import cluster, tally
from fairaudit.sources.formats import parquet
from support.cluster import loopback_cluster, one_worker_killed

AUDIT = ["--label", "y", "--score", "s", "--top", "10%", "--sensitive", "g", "--weight", "w"]


@pytest.fixture(scope="module")
def client():
    with loopback_cluster() as client:
        yield client


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    scores = rng.random(6_000)
    frame = pd.DataFrame({"g": rng.choice(["a", "b", "B "], len(scores)), "s": scores})
    return frame.assign(y=(rng.random(len(scores)) < scores).astype(int), w=rng.lognormal(size=len(scores)))


def report(run, *arguments):
    done = run("report", *arguments, "--json", "-")
    assert done.code == 0, done.err
    return json.loads(done.out)


def test_an_audit_of_files_equals_the_local_one_though_a_worker_is_killed(client, people, run, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "PIECE_ROWS", 1_000)
    monkeypatch.setattr(tally, "EXACT_ROWS", 1_000)
    (tmp_path / "in").mkdir()
    people[:4_000].to_parquet(tmp_path / "in" / "a.parquet")
    (tmp_path / "in" / "b.csv").write_text(people[4_000:5_900].to_csv(index=False) + ",,,\n")
    people[5_900:].to_excel(tmp_path / "in" / "c.xlsx", index=False)
    local = report(run, "in", *AUDIT)
    with one_worker_killed(client, tmp_path / "killed"):
        spread = report(run, "in", *AUDIT, "--scheduler", client.scheduler.address)
    assert local["data"]["rows"] == 6_000
    assert [spread[part] for part in ("data", "models", "analyses")] == [
        local[part] for part in ("data", "models", "analyses")
    ]


def test_a_study_equals_the_local_one_though_a_worker_is_killed(client, run, tmp_path):
    study = ["german", "--learner", "cart", "--metric", "sp", "--epsilon", "0.05", "--epsilon", "0.1", "--folds", "3"]
    local = report(run, *study, "--jobs", "1")
    with one_worker_killed(client, tmp_path / "killed", task="batch"):
        spread = report(run, *study, "--scheduler", client.scheduler.address)
    assert spread["models"] == local["models"]


def test_a_workers_complaint_reaches_the_user(client, people, run):
    people.assign(s=["high"] + [0.5] * 5_999).to_csv("a.csv", index=False)
    done = run("report", "a.csv", *AUDIT[:-2], "--scheduler", client.scheduler.address)
    assert done.code == 2
    assert "line 2 of a.csv has 'high'" in done.err


def test_a_dask_frame_equals_its_pandas_frame(client, people):
    people = people.assign(p=people["s"] > 0.5, n=np.arange(6_000) % 4)
    spread = dd.from_pandas(people, npartitions=7)

    def audit(frame):
        return fairaudit.audit(frame["y"], frame["p"], sensitive_features=frame[["g"]], count=frame["n"])

    with cluster.connect(client.scheduler.address), get_task_stream(client) as tasks:
        assert audit(spread).to_dict()["models"] == audit(people).to_dict()["models"]
    assert len(tasks.data) >= 7


def test_scores_of_a_large_dask_frame_are_rounded_but_select_the_same_people(people, monkeypatch):
    monkeypatch.setattr(tally, "EXACT_ROWS", 1_000)
    spread, exact = (
        fairaudit.audit_scores(None, frame["s"], sensitive_features=frame["g"], top=500)
        for frame in (dd.from_pandas(people, npartitions=4), people)
    )
    assert spread.groups.equals(exact.groups)
    assert "was rounded" in spread.to_dict()["data"]["notes"][0]


def test_losing_the_last_worker_stops_the_work_with_the_cause(monkeypatch, caplog):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.4)
    with (
        LocalCluster(n_workers=1, processes=False, host="127.0.0.1", protocol="tcp", dashboard_address=None) as local,
        pytest.raises(FairauditError, match="lost its last worker"),
        cluster.connect(local.scheduler_address) as client,
    ):
        local.scale(0)
        while client.nthreads():
            time.sleep(0.02)
        list(cluster.map_in_order(client, abs, [1]))
    assert "No worker is left" in caplog.text


def test_dask_columns_with_other_rows_are_refused(people):
    one, other = (dd.from_pandas(part, npartitions=2) for part in (people[:100], people[100:200]))
    with pytest.raises(InputError, match="same rows"):
        fairaudit.audit(None, other["y"], sensitive_features=one["g"])


def test_an_address_without_a_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"), cluster.connect(address):
            pass
