import html
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import netpen
from netpen.analysis import enrichment, selection_diagnostics
from netpen.report import write_report, write_validation_report
from tests.analysis.cohorts import FAMILIES, FIXED, TUNED, cohort

SCRIPT = "<script>x=1</script>"
BROWSER_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def words(path, section="main"):
    """The text of an element, without its figures."""
    pattern = (
        "<main>(.*)</main>" if section == "main" else f'<section id="{section}">(.*?)</section>'
    )
    inner = re.search(pattern, path.read_text("utf-8"), re.DOTALL)[1]
    return " ".join(
        html.unescape(re.sub(r"<svg.*?</svg>|<[^>]*>", " ", inner, flags=re.DOTALL)).split()
    )


def with_script_name(data):
    edges = data.network.to_frame().replace("G0", SCRIPT)[["source", "target"]]
    network = netpen.Network.from_edges(edges)
    return data.X.rename(columns={"G0": SCRIPT}), {"network": network, "unpenalized": ["age"]}


def write_full_report(path, family):
    data = cohort(family)
    X, options = with_script_name(data)
    model = TUNED[family](n_alphas=8, cv=3, **options).fit(X, data.y)
    results = {
        "evaluation": netpen.evaluate(model, X, data.y, cv=3),
        "stability": netpen.stability_selection(model, X, data.y, n_subsamples=10),
        "smoothness": netpen.smoothness_test(X, data.y, family=family, **options),
        "enrichment": enrichment(model, {SCRIPT: X.columns[:5], "rest": X.columns[5:]}),
        "diagnostics": selection_diagnostics(model, X, data.y),
    }
    samples = {
        "with_expression": 123,
        "without_an_outcome_dropped": [SCRIPT, "b", "c"],
        "used": 120,
    }
    write_report(path, model, account={"samples": samples}, **results)
    return model, results


@pytest.mark.parametrize("family", FAMILIES)
def test_the_report_opens_with_the_findings(tmp_path, family):
    _, results = write_full_report(tmp_path / "report.html", family)
    findings = words(tmp_path / "report.html", "findings")
    assert results["evaluation"].genes_finding in findings
    assert results["stability"].describe() in findings
    assert "123 left out: without an outcome \N{MINUS SIGN}3 Analysed 120" in words(
        tmp_path / "report.html"
    )
    assert "Shah RD" in words(tmp_path / "report.html", "methods")


@pytest.mark.parametrize("family", FAMILIES)
def test_without_an_evaluation_there_is_no_performance_and_the_equation_is_the_model(
    tmp_path, family
):
    data, path = cohort(family), tmp_path / "report.html"
    model = TUNED[family](n_alphas=8, **data.options).fit(data.X, data.y)
    write_report(path, model)
    assert "not evaluated" in words(path)
    assert not re.search("C-index|AUC|R²|Number at risk", path.read_text("utf-8"))
    formula = re.search(r"score = (.*?) (A patient|The )", words(path, "equation"))[1]
    formula = formula.replace("\N{MINUS SIGN}", "-").replace("\N{MULTIPLICATION SIGN}", "*")
    assert data.X.eval(formula).to_numpy() == pytest.approx(
        model.linear_predictor(data.X), abs=1e-4
    )


@pytest.mark.parametrize("alpha", [0.05, 50])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_validation_report_for_a_model_with_and_without_genes(tmp_path, family, alpha):
    old, new, path = cohort(family), cohort(family, seed=1), tmp_path / "report.html"
    model = FIXED[family](alpha=alpha).fit(old.X.to_numpy(), old.y)
    result = netpen.validate(model, new.X.to_numpy(), new.y, n_random=20)
    write_validation_report(path, model, result)
    assert result.performance_finding in words(path, "findings")
    assert not re.search(r"\bnan\b", words(path))


def test_the_same_model_gives_the_same_bytes_also_after_loading(tmp_path):
    data = cohort()
    model = netpen.NetworkCoxCV(n_alphas=8, **data.options).fit(data.X, data.y)
    netpen.save(model, tmp_path / "model.json")
    write_report(tmp_path / "a.html", model)
    write_report(tmp_path / "b.html", netpen.load(tmp_path / "model.json"))
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=BROWSER_FLAGS)


@pytest.fixture
def visit(browser):
    """Opens a report, and afterwards checks that it asked for nothing and logged nothing."""
    page, complaints, requests, opened = browser.new_page(), [], [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(path):
        opened.append(path.as_uri())
        page.goto(opened[-1])
        return page

    yield open_report
    page.close()
    assert (complaints, requests) == ([], opened)


def listed_genes(page):
    return page.locator("#gene-table tbody tr:not([hidden]) td:first-child").all_text_contents()


def test_in_a_browser_sorting_works_and_a_script_stays_text(tmp_path, visit):
    model, _ = write_full_report(tmp_path / "report.html", "cox")
    page, genes = visit(tmp_path / "report.html"), model.summary().query("penalized")
    assert page.evaluate("[document.scripts.length, typeof x]") == [1, "undefined"]
    assert SCRIPT in page.locator("svg text").all_text_contents()
    assert listed_genes(page) == list(genes["feature"])
    for ascending in (False, True):
        page.get_by_role("button", name="Coefficient").click()
        assert listed_genes(page) == list(
            genes.sort_values("coefficient", ascending=ascending)["feature"]
        )
    page.locator("#gene-table th").first.click()
    assert listed_genes(page) == [
        SCRIPT,
        *sorted(set(genes["feature"]) - {SCRIPT}, key=lambda name: int(name[1:])),
    ]
    page.get_by_label("Find a gene").fill("SCRIPT")
    assert listed_genes(page) == [SCRIPT]
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(ids) == len(set(ids))
    page.set_viewport_size({"width": 380, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 380


@pytest.mark.parametrize("count", [0, 2000])
def test_in_a_browser_with_no_genes_and_with_many(tmp_path, visit, count):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(30, 2000))).add_prefix("G")
    network = netpen.Network.from_edges(X.columns.to_numpy()[rng.integers(2000, size=(3000, 2))])
    model = netpen.NetworkLinear(penalty="ridge" if count else "lasso", alpha=9, network=network)
    write_report(tmp_path / "report.html", model.fit(X, rng.normal(size=30)))
    assert len(listed_genes(visit(tmp_path / "report.html"))) == count
    assert (tmp_path / "report.html").stat().st_size < 1_500_000
