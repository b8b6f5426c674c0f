import io
import shutil

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import netpen
from netpen.report import write_report
from tests.report import browsers
from tests.report.test_report import SCRIPT, write_full_report


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with browsers.chromium(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with browsers.firefox(tmp_path_factory.mktemp("firefox")) as browser:
        yield browser


@pytest.fixture(params=["chromium", "firefox"])
def browser(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def visit(chromium):
    """Opens a report, and afterwards checks that it asked for nothing and logged nothing."""
    opened = []

    def open_report(path, width=1200):
        chromium.page.set_viewport_size({"width": width, "height": 800})
        opened.append(path.as_uri())
        chromium.open(path)
        return chromium.page

    chromium.requests.clear()
    yield open_report
    assert (chromium.complaints, chromium.requests) == ([], opened)


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """The path of a report with every section, and its model."""
    path = tmp_path_factory.mktemp("full") / "report.html"
    return path, write_full_report(path, "cox")[0]


def write_long_report(folder, count, penalty="ridge"):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(30, count))).add_prefix("LONGNAME")
    pairs = X.columns.to_numpy()[rng.integers(count, size=(count * 3 // 2, 2))]
    model = netpen.NetworkLinear(penalty=penalty, alpha=9, network=netpen.Network.from_edges(pairs))
    account = {"samples": {"with_expression": 31, "strays_dropped": ["FOLDED-AWAY"], "used": 30}}
    write_report(folder / "report.html", model.fit(X, rng.normal(size=30)), account=account)
    return folder / "report.html"


def listed_genes(page):
    return page.locator("#gene-table tbody tr:not([hidden]) td:first-child").all_text_contents()


def test_sorting_works_and_a_script_stays_text(full, visit):
    page, genes = visit(full[0]), full[1].summary().query("penalized")
    assert page.evaluate("[document.scripts.length, typeof x]") == [1, "undefined"]
    assert any(SCRIPT in text for text in page.locator("svg text").all_text_contents())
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
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(ids) == len(set(ids))


def test_effects_sort_by_their_size_whatever_their_sign(tmp_path, visit):
    page = visit(write_long_report(tmp_path, 30))
    largest_first = listed_genes(page)
    assert page.locator("td.up").count() > 5 < page.locator("td.down").count()
    page.get_by_role("button", name="Effect per SD").click()
    assert listed_genes(page) == largest_first[::-1]


def test_a_search_says_what_became_of_a_gene(full, visit):
    page, model = visit(full[0]), full[1]
    unselected = model.feature_names_in_[model.coef_ == 0][-1]
    for typed, message in [
        (unselected.lower(), f"{unselected} was measured, but is not in the model."),
        ("age", "age is a covariate"),
        ("TP53", "No gene in the table matches “TP53”. No gene of that name was analysed"),
    ]:
        page.get_by_label("Find a gene").fill(typed)
        assert page.get_by_role("status").text_content().startswith(message)
    page.get_by_label("Find a gene").fill("SCRIPT")
    assert (listed_genes(page), page.get_by_role("status").text_content()) == ([SCRIPT], "")


def test_on_a_phone_labels_can_be_read_and_gene_names_stay_in_view(full, visit):
    page = visit(full[0], width=390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    sizes = page.evaluate(
        "[...document.querySelectorAll('svg text')].filter(x => !x.textContent.includes('<'))"
        ".map(x => parseFloat(x.style.fontSize) * Math.hypot(x.getCTM().a, x.getCTM().b))"
    )
    assert min(sizes) > 8.5
    name = page.locator("#gene-table td").first
    left = name.bounding_box()["x"]
    assert page.locator(".scroll:has(#gene-table)").evaluate(
        "box => (box.scrollLeft = 999, box.scrollLeft)"
    )
    assert name.bounding_box()["x"] == left


@pytest.mark.parametrize("count", [0, 2000])
def test_with_no_genes_and_with_many(tmp_path, visit, count):
    path = write_long_report(tmp_path, 2000, "ridge" if count else "lasso")
    assert len(listed_genes(visit(path))) == count
    assert path.stat().st_size < 1_500_000


def test_a_page_sent_alone_downloads_the_files_of_its_folder(browser, full, tmp_path):
    folder = full[0].parent
    browser.open(tmp_path / shutil.copy(full[0], tmp_path))
    offered = browser.evaluate("[...document.querySelectorAll('a[download]')].map(a => a.download)")
    assert sorted(offered) == sorted(file.name for file in folder.glob("*/*"))
    for name in ("figures/roc.pdf", "figures/forest.png", "tables/hazard_ratios.tsv"):
        assert browser.download(name.split("/")[1]) == (folder / name).read_bytes()


def test_print_has_every_column_heading_term_and_folded_part(browser, tmp_path):
    browser.open(write_long_report(tmp_path, 130))
    pages = PdfReader(io.BytesIO(browser.print_on_letter())).pages
    sheets = [" ".join(page.extract_text().split()) for page in pages]
    of_genes = [sheet for sheet in sheets if "▲" in sheet]
    assert len(of_genes) > 1
    assert all("Coefficient" in sheet.replace("ﬃ", "ffi").replace("ﬁ", "fi") for sheet in of_genes)
    assert all("All neighbours" in sheet for sheet in of_genes)
    text = " ".join(sheets)
    assert text.count("\N{MULTIPLICATION SIGN}") == 130
    assert "FOLDED-AWAY" in text
    assert browser.evaluate("document.querySelectorAll('details[open]').length") == 0
