import gzip
import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pandas as pd
import pytest

from fairaudit.errors import FairauditError, InputError
from fairaudit.sources.datasets import DATASETS, load_dataset
from fairaudit.sources.datasets.storage import availability

# Rows, positives, features, groups, and what must not be a feature, as the publishers give them.
PUBLISHED = {
    "adult": (32_561, 7_841, 12, {"Male": 21_790, "Female": 10_771}, {"fnlwgt", "sex"}),
    "german": (1_000, 300, 18, {"over 25": 810, "25 or under": 190}, {"age", "sex"}),
    "compas": (5_278, 2_483, 7, {"African-American": 3_175, "Caucasian": 2_103}, {"race", "decile_score"}),
    "default": (30_000, 6_636, 22, {"female": 18_112, "male": 11_888}, {"id", "sex"}),
    "bank": (41_188, 4_640, 18, {"30 to 60": 34_609, "under 30 or over 60": 6_579}, {"age", "duration"}),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_data_set_has_its_published_counts(name, request):
    if DATASETS[name].download:
        request.getfixturevalue("shared_data")
    rows, positives, features, groups, left_out = PUBLISHED[name]
    data = load_dataset(name)
    assert (data.X.shape, data.y.sum()) == ((rows, features), positives)
    assert data.sensitive_features.value_counts().to_dict() == groups
    assert not left_out & set(data.X)
    assert data.X.isna().any(axis=1).sum() == (2_399 if name == "adult" else 0)


def test_the_included_files_are_the_published_ones():
    assert load_dataset("adult").sha256.startswith("5b00264637dbfec3")
    assert load_dataset("german").sha256.startswith("b21f3d81db807125")


def test_german_by_sex_keeps_age_as_a_feature():
    data = load_dataset("german", sensitive="sex")
    assert data.sensitive_features.value_counts().to_dict() == {"male": 690, "female": 310}
    assert data.X["age"].max() == 75


def test_an_unknown_name_or_attribute_lists_the_choices():
    with pytest.raises(InputError, match="adult, bank, compas, default, german"):
        load_dataset("iris")
    with pytest.raises(InputError, match="'sex' or 'race'"):
        load_dataset("adult", sensitive="age")


def test_a_wrong_local_copy_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRAUDIT_DATA", str(tmp_path))
    (tmp_path / "bank-additional-full.csv").write_text("age;duration;y\n30;1;yes\n")
    with pytest.raises(InputError, match="not the published table"):
        load_dataset("bank")


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serve a data set's file on loopback. Returns the list of requests, which fills as they come."""
    answers, requests, busy = {}, [], []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(busy.pop() if busy else 200 if answers[self.path] else 404)
            self.end_headers()
            self.wfile.write(answers[self.path])

        def log_message(self, *arguments):
            pass

    def serve(name, content, refusals=0, **changes):
        busy.extend([503] * refusals)
        answers[f"/{name}"] = content
        url = f"http://127.0.0.1:{server.server_port}/{name}"
        download = replace(DATASETS[name].download, url=url, **changes)
        monkeypatch.setitem(DATASETS, name, replace(DATASETS[name], download=download))
        monkeypatch.delenv("FAIRAUDIT_DATA", raising=False)
        return requests

    monkeypatch.setenv("FAIRAUDIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield serve
        server.shutdown()


def test_a_download_is_checked_cached_and_mended(shared_data, publish, tmp_path):
    expected = load_dataset("default").frame
    table = pd.read_csv(shared_data / "default_of_credit_card_clients.csv.gz")
    table.columns = ["ID", *(f"X{i}" for i in range(1, 24)), "Y"]
    requests = publish("default", table.to_csv(index=False, lineterminator="\r\n").encode())
    assert availability(DATASETS["default"]) == "download"
    for _ in range(2):
        pd.testing.assert_frame_equal(load_dataset("default").frame, expected)
    assert (len(requests), availability(DATASETS["default"])) == (1, "cached")

    next((tmp_path / "cache").iterdir()).write_text("damaged")
    assert len(load_dataset("default").y) == 30_000
    assert len(requests) == 2


def test_a_table_is_taken_from_its_archive_though_the_server_is_busy_at_first(shared_data, publish):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        table = gzip.decompress((shared_data / "bank-additional-full.csv.gz").read_bytes())
        archive.writestr("bank-additional/bank-additional-full.csv", table)
    publish("bank", content.getvalue(), refusals=2, sha256=hashlib.sha256(content.getvalue()).hexdigest())
    assert load_dataset("bank").sha256.startswith("74adfc578bf77a7f")


@pytest.mark.parametrize(("content", "complaint"), [(b"other bytes", "SHA-256"), (b"", "Cannot download")])
def test_a_failed_download_keeps_nothing_and_names_the_way_out(content, complaint, publish, tmp_path):
    publish("compas", content)
    with pytest.raises(FairauditError, match=f"{complaint}.*FAIRAUDIT_DATA"):
        load_dataset("compas")
    assert not list((tmp_path / "cache").iterdir())


def test_the_command_lists_every_data_set_with_its_credit(run):
    done = run("datasets")
    assert done.code == 0
    assert all(f"{name}: {info.credit}" in done.out for name, info in DATASETS.items())
    assert "32,561" in done.out
