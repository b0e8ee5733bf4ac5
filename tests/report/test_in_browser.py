"""The report as a reader's browser shows it, with hostile text in every place that a user names."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe

import fairaudit
from support.browser import chromium
from support.populations import hiring

pytestmark = pytest.mark.xdist_group("browser")

SCRIPT = "<script>window.hacked=1</script>"
IMAGE = "\"'><img src=x onerror=window.hacked=1>"
LONG = "W" * 90


def people():
    rng = np.random.default_rng(0)
    n = 3000
    group = rng.choice(np.array([SCRIPT, IMAGE, LONG, None]), n, p=[0.4, 0.3, 0.25, 0.05])
    score = rng.normal(size=n) + (group == SCRIPT)
    return pd.DataFrame(
        {
            "y": score + rng.normal(size=n) > 0.5,
            "<b>score</b>": score,
            "other {{ 7*7 }}": score + rng.normal(size=n),
            "<i>race</i>": group,
            "sex": rng.choice(["F", "M"], n),
            "<u>job</u>": np.where(score > 0.3, SCRIPT, IMAGE),
        }
    )


def every_analysis(rows):
    return fairaudit.audit_scores(
        rows.y,
        rows.iloc[:, 1:3],
        sensitive_features=rows.iloc[:, 3:5],
        threshold=0.5,
        control=rows.iloc[:, 5],
        features=rows.iloc[:, 5:],
        subgroups=True,
        proxies=True,
        standard="ll144",
        auditor=SCRIPT,
        data_source=IMAGE,
    )


def study(rows):
    options = {"learners": ["cart", "lr"], "metric": "sp", "epsilons": [0.05, 0.2], "folds": 2, "jobs": 1}
    return fairaudit.compare(rows.iloc[:, [1, 5]], rows.y, sensitive_features=rows.iloc[:, 3], **options)


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


def crowded(rows):
    """Twenty groups and ten attributes, with a long heading, a caution and unknown people."""
    rng = np.random.default_rng(1)
    groups = {f"attribute number {i}": rng.choice(["first", "second"], len(rows)) for i in range(8)}
    groups |= {
        "<i>race</i>": rows.iloc[:, 3],
        "region": rng.choice([f"The region called {i}" for i in range(20)], len(rows)),
    }
    return fairaudit.audit(
        ~rows.y, rows.iloc[:, 1] > 0.5, sensitive_features=groups, intersection=False, favorable="positive"
    )


def write_summary(rows, path):
    options = {"sensitive_features": rows.iloc[:, 3:5], "standard": "ll144", "auditor": SCRIPT, "data_source": IMAGE}
    fairaudit.audit_scores(None, rows.iloc[:, 1], **options).to_html(summary=path, client=LONG)


def write_section(rows, path):
    result = fairaudit.audit(None, rows.y, sensitive_features=rows.iloc[:, 3], control=rows.iloc[:, 5])
    path.write_text(html.unescape(result.analyses["strata"]._repr_html_().split('srcdoc="')[1].split('"')[0]), "utf-8")


FORMS = {
    "every analysis": lambda rows, path: every_analysis(rows).to_html(path, title=SCRIPT, client=IMAGE, period=LONG),
    "study": lambda rows, path: study(rows).to_html(path),
    "crowded": lambda rows, path: crowded(rows).to_html(path),
    "summary": write_summary,
    "section": write_section,
}


@pytest.fixture(scope="module", params=FORMS)
def opened(request, browser, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    FORMS[request.param](people(), path)
    page = browser.new_page(viewport={"width": 375, "height": 700})
    requests = []
    page.on("request", lambda sent: requests.append(sent.url))
    page.goto(path.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    yield page, requests, path
    page.close()


def test_no_request_leaves_the_page(opened):
    _, requests, path = opened
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]


def test_nothing_overflows_on_a_phone(opened):
    page = opened[0]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_users_text_shows_as_text(opened):
    page = opened[0]
    assert page.locator("script, img, iframe").count() == 0
    assert page.evaluate("window.hacked") is None
    text = page.inner_text("body")
    assert SCRIPT in text
    assert "<i>race</i>" in text


def test_axe_finds_nothing_serious(opened):
    found = Axe().run(opened[0], options={"resultTypes": ["violations"]}).response["violations"]
    assert [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")] == []


def test_links_lead_somewhere(opened):
    page = opened[0]
    targets = page.eval_on_selector_all("a", "links => links.map(a => a.getAttribute('href'))")
    assert targets or not page.locator("nav").count()
    assert all(page.locator(target).count() == 1 for target in targets)


def compas(shared_data):
    rows = pd.read_csv(shared_data / "compas-scores-two-years.csv.gz")
    options = {"sensitive_features": rows[["race", "sex"]], "threshold": 5, "favorable": "negative"}
    return fairaudit.audit_scores(rows["two_year_recid"], rows["decile_score"], **options)


def mortgages(shared_data):
    race, sex = "applicant_race-1", "applicant_sex"
    options = {"sensitive": [race, sex], "missing": {race: [6, 7], sex: [3, 4]}, "reference": {race: 5, sex: 1}}
    path = shared_data / "decisions" / "hmda_sample.csv.gz"
    return fairaudit.audit_file(path, prediction="approved", favorable="positive", **options)


def changed(_):
    before = hiring({"White": (4000, 5000), "Black": (3950, 5000), "Hispanic": (3000, 5000)}, favorable="positive")
    now = {"White": (4000, 5000), "Black": (3000, 5000), "Hispanic": (3950, 5000)}
    return hiring(now, favorable="positive", baseline=before)


@pytest.mark.parametrize("audit", [compas, mortgages, changed, lambda _: crowded(people())])
def test_an_opening_fits_one_screen_and_the_contents_stay_in_view(browser, shared_data, audit):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_content(audit(shared_data).to_html(client="A client", period="The first quarter", auditor="A firm"))
    assert len((page.inner_text("header") + " " + page.inner_text("#findings")).split()) < 250
    for part in (".headline", ".picture", ".opening"):
        box = page.locator(f"#findings {part}").bounding_box()
        assert box["y"] + box["height"] <= 800
    page.locator("#definitions").scroll_into_view_if_needed()
    assert page.locator("nav").bounding_box()["y"] == 0
    if audit is compas:
        assert all(len(re.findall(rb"/Type /Page\b", page.pdf(format=size))) <= 8 for size in ("Letter", "A4"))
    if audit is changed:
        assert "Black fell by 19.0 points" in page.inner_text("#findings")
    page.close()
