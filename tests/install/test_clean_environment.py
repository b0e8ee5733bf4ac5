import json
import re
import subprocess
import zipfile

import pytest

from support.environment import ROOT

pytestmark = pytest.mark.xdist_group("install")

CHEAP = "--learner lr --epsilon 0.05 --folds 2 --jobs 1"


def report(environment, folder, arguments):
    environment.shell(f"fairaudit report {arguments} --json audit.json", folder)
    page = (folder / "fairaudit-report.html").read_text("utf-8")
    return json.loads((folder / "audit.json").read_text("utf-8")), page


def assert_a_real_report_of_adult(environment, folder):
    home = environment.shell('python -c "import fairaudit; print(fairaudit.__file__)"', folder)
    assert str(environment.prefix) in home
    document, page = report(environment, folder, f"adult {CHEAP}")
    model = next(model for model in document["models"] if model["learner"] == "lr")
    assert {group["name"]: group["n"] for group in model["attributes"][0]["groups"]} == {"Female": 10771, "Male": 21790}
    assert model["accuracy"] > 0.8
    assert document["plugin_failures"] == []
    assert "Female" in page and "<svg" in page


def test_the_wheel_holds_every_file_of_the_packages(clean_environment):
    homes = {"fairaudit": "fairaudit", "plugins": "", "templates": "fairaudit_templates", "data": "fairaudit_data"}
    listed = subprocess.check_output(["git", "ls-files", *homes], cwd=clean_environment.source, text=True).split()
    expected = {f"{homes[top]}/{rest}".lstrip("/") for top, rest in (path.split("/", 1) for path in listed)}
    assert expected - set(zipfile.ZipFile(clean_environment.wheel).namelist()) == set()


def test_adult_is_reported_from_the_wheel(clean_environment, tmp_path):
    assert_a_real_report_of_adult(clean_environment, tmp_path)


def test_the_example_brings_its_learner_analysis_metric_and_section(clean_environment, tmp_path):
    clean_environment.install(clean_environment.source / "examples" / "fairaudit-reductions")
    try:
        document, page = report(
            clean_environment, tmp_path, "german --learner expgrad --metric sp --epsilon 0.05 --folds 2 --jobs 1"
        )
        checked = clean_environment.shell("fairaudit plugins check reductions", tmp_path)
    finally:
        clean_environment.uninstall("fairaudit-reductions")

    attribute = next(model for model in document["models"] if model["learner"] == "expgrad")["attributes"][0]
    young, old = (group["fn"] / (group["fn"] + group["fp"]) for group in attribute["groups"])
    assert attribute["gaps"]["te"]["value"] == pytest.approx(abs(young - old))
    assert sum(
        group["errors"] for group in document["sections"]["errors"]["data"]["tables"][0]["groups"]
    ) == pytest.approx(1)
    assert all(text in page for text in ("expgrad", "Treatment equality", "Who bears the errors"))
    assert "keeps the contract" in checked and "The analysis amounts" in checked
    assert "skipped" not in checked.split("The metric")[0]


def test_a_new_plugin_installs_and_passes_the_kit(clean_environment, tmp_path):
    clean_environment.shell("fairaudit plugins new my-model", tmp_path)
    clean_environment.install(tmp_path / "my-model")
    try:
        checked = clean_environment.shell("fairaudit plugins check my-model", tmp_path)
    finally:
        clean_environment.uninstall("fairaudit-my-model")
    assert "my-model keeps the contract" in checked and "quick import" in checked


def test_the_tutorial_runs_as_printed(clean_environment, tmp_path):
    text = (ROOT / "docs" / "plugin-tutorial.md").read_text("utf-8")
    printed = ""
    try:
        for lead, language, block in re.findall(r"([^\n]*)\n\n```(\w+)\n(.*?)```", text, re.DOTALL):
            if language == "sh":
                printed += "".join(clean_environment.shell(line, tmp_path) for line in block.splitlines())
            else:
                verb, name = re.search(r"(Write|Add to) `([^`]+)`:$", lead).groups()
                (tmp_path / name).parent.mkdir(exist_ok=True)
                with (tmp_path / name).open("w" if verb == "Write" else "a", encoding="utf-8") as file:
                    file.write(block)
    finally:
        clean_environment.uninstall("fairaudit-boosting")

    document = json.loads((tmp_path / "audit.json").read_text("utf-8"))
    assert {"boosting", "cart"} <= {model["learner"] for model in document["models"]}
    assert "for" in document["metrics"] and "smallest" in document["sections"]
    assert "boosting keeps the contract" in printed
    assert len((tmp_path / "decisions.csv").read_text("utf-8").splitlines()) == 1001


def test_adult_is_reported_from_a_git_url(clean_environment, tmp_path):
    clean_environment.uninstall("fairaudit-toolkit")
    try:
        clean_environment.install(f"git+{clean_environment.source.as_uri()}")
        assert_a_real_report_of_adult(clean_environment, tmp_path)
    finally:
        clean_environment.install("--reinstall-package", "fairaudit-toolkit", clean_environment.wheel)
