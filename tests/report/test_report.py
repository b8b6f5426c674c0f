import html
import re

import pytest

import netpen
from netpen.analysis import enrichment, selection_diagnostics
from netpen.report import write_report, write_validation_report
from tests.analysis.cohorts import FAMILIES, FIXED, TUNED, cohort

SCRIPT = "<script>x=1</script>"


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
    write_report(path, model, account={"samples": samples}, folder=path.parent, **results)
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


def badges(path):
    found = re.findall(r'<span class="answer (\w+)">(.*?)</span>', path.read_text("utf-8"))
    return [(tone, html.unescape(answer)) for tone, answer in found]


def test_the_first_finding_says_whether_it_predicts_and_no_genes_give_no_curves(tmp_path):
    data, path = cohort(signal=0), tmp_path / "report.html"
    model = netpen.NetworkCox(alpha=50).fit(data.X, data.y)
    evaluation = netpen.evaluate(model, data.X, data.y, baselines=[])
    write_report(path, model, evaluation=evaluation, folder=tmp_path)
    assert badges(path)[:2] == [("no", "No clear evidence: C-index 0.50"), ("open", "Not tested")]
    assert not (tmp_path / "figures/kaplan_meier.pdf").exists()


def test_the_training_cohort_gets_no_figure_for_a_paper(tmp_path):
    data, path = cohort(), tmp_path / "report.html"
    model = netpen.NetworkCox(**data.options).fit(data.X, data.y)
    result = netpen.validate(model, data.X, data.y, n_random=0)
    write_validation_report(path, model, result, folder=tmp_path)
    assert {tone for tone, _ in badges(path)[1:]} == {"open"}
    assert not (tmp_path / "figures").exists()
    assert "120 training samples" in words(path, "methods")
