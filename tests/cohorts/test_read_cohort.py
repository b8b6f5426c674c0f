import json

import numpy as np
import pandas as pd
import pytest

from netpen import InputError
from netpen.cohorts import Columns, read_cohort
from netpen.io import ExpressionOptions
from tests.io import samples

SURVIVAL = Columns(time="time", event="event")


def test_samples_are_joined_by_id_and_the_rest_counted(study):
    whole = study.read()
    study.X = study.X.iloc[3:].sample(frac=1, random_state=0)
    study.clinical = study.clinical.iloc[:-2].sample(frac=1, random_state=1).iloc[:, ::-1]
    cohort = study.read()
    pd.testing.assert_frame_equal(cohort.X, whole.X.iloc[3:-2])
    np.testing.assert_array_equal(cohort.y, whole.y[3:-2])
    assert sorted(cohort.account["samples"]["without_clinical_data_dropped"]) == ["P59", "P60"]
    assert cohort.account["clinical"]["rows_without_expression"] == 3
    assert json.loads(json.dumps(cohort.account)) == cohort.account


def test_no_shared_sample_is_refused_with_ids_of_both(study):
    study.clinical["sample"] = "other " + study.clinical["sample"]
    with pytest.raises(InputError, match=r"clinical\.tsv: .*P1, P2.*other P1"):
        study.read()


@pytest.mark.parametrize(
    ("in_expression", "in_clinical"),
    [("X{}", "{}"), ("MB.{}", "MB-{}"), ("p{}", "P{} "), ("{}", "{}.0")],
)
def test_ids_respelt_by_r_or_a_spreadsheet_match(study, in_expression, in_clinical):
    expected = study.read().y
    study.X.index = [in_expression.format(number) for number in range(60)]
    study.clinical["sample"] = [in_clinical.format(number) for number in range(60)]
    np.testing.assert_array_equal(study.read().y, expected)


def test_two_id_columns_that_disagree_need_a_choice(study):
    study.clinical = study.clinical.rename(columns={"sample": "before"})
    study.clinical["after"] = np.roll(study.clinical["before"], 1)
    with pytest.raises(InputError, match="`id_column`"):
        study.read()
    assert study.read(id_column="after").y["time"][0] == study.clinical["time"][1]


def test_repeated_clinical_rows_merge_only_if_they_agree(study):
    study.clinical = pd.concat([study.clinical, study.clinical[:1].assign(age=1)])
    assert study.read().account["clinical"]["repeated_rows_merged"] == 1
    with pytest.raises(
        InputError, match=r"P1 .* in column 'age': '60' on line 2 and '1' on line 62"
    ):
        study.read(covariates=["age"])


@pytest.mark.parametrize("separator", "-.")
def test_tcga_barcodes_give_one_tumour_a_patient(write, separator):
    barcodes = [
        "0001-11A",
        "0001-02A",
        "0001-01B",
        "0001-01A-11R",
        "0002-06A",
        "0003-11A",
        "0003-01-11",
    ]
    header = "|".join(f"TCGA-02-{code}" for code in barcodes).replace("-", separator)
    expression = write(f"gene|{header}\nA|0|1|2|3|4|5|6\n", "expression.tsv")
    clinical = write("id|time|event\nTCGA-02-0002|2|1\nTCGA-02-0001|1|1\nTCGA-02-0003|3|1\n")
    cohort = read_cohort(expression, clinical, columns=SURVIVAL)
    assert (cohort.X["A"].tolist(), cohort.y["time"].tolist()) == ([3, 4], [1, 2])
    assert len(cohort.account["samples"]["normal_tissue_dropped"]) == 3
    assert len(cohort.account["samples"]["further_samples_of_a_patient_dropped"]) == 2

    columns = Columns(time="time", event="event", all_samples=True)
    assert len(set(read_cohort(expression, clinical, columns=columns).groups)) == 3


def test_a_patient_takes_the_clinical_row_of_the_tumour(write):
    expression = write("gene|TCGA-02-0001|TCGA-02-0002\nA|1|2\n", "expression.tsv")
    rows = ["0001.11A|TCGA.02.0001|0", "0001.01A|TCGA.02.0001|0.5", "0002.01A|TCGA.02.0002|0.75"]
    clinical = write("sample|_PATIENT|purity\n" + "".join(f"TCGA.02.{row}\n" for row in rows))
    columns = Columns(outcome="purity", family="linear")
    assert read_cohort(expression, clinical, columns=columns).y.tolist() == [0.5, 0.75]


def test_patient_and_sample_tables_join_in_either_order(write):
    expression = write("gene|a|b|c|d\nG|1|2|3|4\n", "expression.tsv")
    rows = "S3|a|Metastasis\nS3|b|Primary\nS1|c|Normal\nS1|d|Primary\n"
    tables = [write(samples.CLINICAL), write("PATIENT_ID|SAMPLE_ID|SAMPLE_TYPE\n" + rows, "s.txt")]
    for ordered in (tables, tables[::-1]):
        cohort = read_cohort(
            expression, ordered, columns=Columns(time="os months", event="os_status")
        )
        assert cohort.X["G"].to_dict() == {"b": 2, "d": 4}
        assert cohort.y.tolist() == [(False, 30.25), (True, 12.5)]
        assert cohort.preparation.outcome.time_unit == "months"


def test_a_table_of_two_columns_links_other_ids(study, write):
    expected = study.read().y
    link = write("array|chart\n" + "".join(f"P{n}|chart {61 - n}\n" for n in range(1, 61)))
    study.clinical["sample"] = [f"chart {61 - n}" for n in range(1, 61)]
    tables = [study.write()["clinical"], link]
    np.testing.assert_array_equal(study.read({"clinical": tables}).y, expected)


def test_tables_of_two_batches_are_stacked_but_may_not_disagree(study, write):
    expected, paths = study.read(), study.write()
    first = write(study.clinical[:40].to_csv(index=False), "first.csv")
    second = write(study.clinical[30:].to_csv(index=False), "second.csv")
    cohort = read_cohort(paths["expression"], [first, second], columns=SURVIVAL)
    np.testing.assert_array_equal(cohort.y, expected.y)
    write(study.clinical[30:].assign(time=0.5).to_csv(index=False), "second.csv")
    with pytest.raises(InputError, match="'time' disagrees"):
        read_cohort(paths["expression"], [first, second], columns=SURVIVAL)


def test_a_series_matrix_is_its_own_clinical_table_and_links_by_title(write):
    series = write(samples.SERIES_MATRIX, "series.txt")
    cohort = read_cohort(series, columns=Columns(outcome="age", family="linear"))
    assert dict(zip(cohort.X.index, cohort.y, strict=True)) == {"S1": 50, "S3": 70}
    by_title = write("name|dose\nthird|3\nfirst|1\nsecond|2\n")
    assert read_cohort(series, by_title, columns=Columns(outcome="dose")).y.tolist() == [1, 2, 3]


def test_one_table_may_hold_genes_and_outcome_without_the_outcome_becoming_a_gene(study, write):
    table = study.clinical[["sample", "time", "event", "age"]].join(study.X, on="sample")
    path = write(table.to_csv(index=False))
    cohort = read_cohort(
        path, path, columns=Columns(time="time", event="event", covariates=["age"])
    )
    pd.testing.assert_frame_equal(cohort.X, study.read(covariates=["age"]).X)


@pytest.mark.parametrize(
    ("censored", "event"),
    [
        (0, 1),
        ("0.0", "1.0"),
        ("FALSE", "true"),
        ("Alive", "DEAD"),
        ("censored", "event"),
        ("0:LIVING", "1:DECEASED"),
        ("0:DiseaseFree", "1:Recurred/Progressed"),
        ("0:DiseaseFree", ["1:Recurred", "1:Progressed"] * 30),
    ],
)
def test_plain_statuses_are_read(study, censored, event):
    expected = study.clinical["event"].to_numpy()
    study.clinical["event"] = np.where(expected, event, censored)
    np.testing.assert_array_equal(study.read().y["event"], expected)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("status", ["2", "1"]),
        ("status", ["gone", "here"]),
        ("status", ["Died of Disease", "Living", "Died of Other Causes"]),
        ("status", ["1", "0", "2"]),
        ("status", ["0:DECEASED", "1:LIVING"]),
        ("censored", ["0", "1"]),
    ],
)
def test_doubtful_statuses_are_refused_until_the_events_are_named(study, name, values):
    study.clinical[name] = np.resize(values, 60)
    with pytest.raises(InputError, match="`event_values`"):
        study.read(event=name)
    with pytest.raises(InputError, match="never holds 'typo'"):
        study.read(event=name, event_values=["typo"])
    events = study.read(event=name, event_values=values[:1]).y["event"]
    np.testing.assert_array_equal(events, study.clinical[name] == values[0])


@pytest.mark.parametrize("word", ["[Null]", "Pending", "#VALUE!"])
def test_a_status_that_is_not_known_is_not_censored(study, word):
    study.clinical["event"] = [word, *np.resize(["gone", "here"], 59)]
    assert study.read(event_values=["gone"]).account["samples"]["without_an_outcome_dropped"] == [
        "P1"
    ]


def test_a_stray_word_among_status_codes_is_refused(study):
    study.clinical["event"] = ["tbc", *np.resize(["1", "2"], 59)]
    with pytest.raises(InputError, match="codes, but also 'tbc'"):
        study.read(event_values=["2"])


def test_patients_in_columns_are_told_by_the_named_columns(study, write):
    sideways = write(study.clinical.set_index("sample").T.to_csv(), "sideways.csv")
    np.testing.assert_array_equal(study.read({"clinical": sideways}).y, study.read().y)


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [
        ("sample_type.samples", "Solid Tissue Normal", "Primary Tumor"),
        ("Sample Type", "Relapse", "Tumor"),
        ("sample_type", "Additional - New Primary", "Primary Tumor"),
        ("Tumor Descriptor", "Recurrence", "Primary"),
        ("Tissue Type", "Normal", "Tumor"),
    ],
)
def test_a_column_of_sample_types_chooses_among_a_patients_samples(study, column, first, second):
    study.clinical["_PATIENT"] = np.repeat(range(30), 2)
    notes = study.read().account["samples"]
    assert len(notes["first_id_kept_as_no_sample_type_chooses"]) == 30
    study.clinical[column] = [first, second] * 30
    cohort = study.read()
    assert list(cohort.X.index) == list(study.X.index[1::2])
    assert not cohort.account["samples"]["first_id_kept_as_no_sample_type_chooses"]


@pytest.mark.parametrize(("rows", "change"), [(25, lambda x: x + 4), (2, np.exp2), (50, np.exp2)])
def test_samples_on_two_scales_are_refused_with_the_remedy(study, rows, change):
    study.X.iloc[:rows] = change(study.X.iloc[:rows])
    with pytest.raises(
        InputError, match=rf"two scales: {min(rows, 60 - rows)} of 60.*`batch`.*pool"
    ):
        study.read(
            {"expression_options": ExpressionOptions(transform="log2" if rows > 30 else None)}
        )
    study.clinical["platform"] = np.arange(60) < rows
    as_they_are = {"expression_options": ExpressionOptions(transform="none")}
    assert len(study.read(as_they_are, strata="platform").X) == 60
    assert len(study.read(as_they_are | {"same_scale": True}).X) == 60


def test_times(study):
    study.clinical.loc[4, "time"] = 0
    assert study.read().y["time"][4] == 0
    with pytest.raises(InputError, match="start is not before time: P5"):
        study.clinical["entry"] = 0
        study.read(start="entry")
    study.clinical.loc[4, "time"] = -1
    with pytest.raises(InputError, match=r"clinical\.tsv: .*time is negative: P5"):
        study.read()


def test_the_horizon_censors_follow_up(study):
    time, event = study.clinical["time"], study.clinical["event"]
    cohort = study.read(horizon=200)
    np.testing.assert_array_equal(cohort.y["time"], np.minimum(time, 200))
    np.testing.assert_array_equal(cohort.y["event"], event * (time <= 200))
    assert cohort.account["outcome"]["events_past_the_horizon_censored"] == event[time > 200].sum()
    with pytest.raises(InputError, match="past the longest follow-up"):
        study.read(horizon=1e9)


def test_a_sample_without_an_outcome_is_left_out_and_counted(study):
    study.clinical = study.clinical.astype({"time": object, "event": object})
    study.clinical.loc[0, "time"], study.clinical.loc[1, "event"] = "[Not Available]", ""
    cohort = study.read()
    assert cohort.account["samples"]["without_an_outcome_dropped"] == ["P1", "P2"]
    assert cohort.counts["samples"] == 58


def test_no_events_or_one_class_is_refused(study):
    study.clinical["event"] = 0
    with pytest.raises(InputError, match="no events"):
        study.read()
    with pytest.raises(InputError, match="needs two classes"):
        study.read(outcome="event")


def test_outcomes_choose_their_family(study):
    assert study.read(outcome="dose").family == "linear"
    assert study.read(outcome="event", family="linear").family == "linear"
    is_yes = study.clinical["response"] == "yes"
    np.testing.assert_array_equal(study.read(outcome="response").y, is_yes)
    np.testing.assert_array_equal(study.read(outcome="response", positive="No").y, ~is_yes)
    with pytest.raises(InputError, match="has 3 among the samples"):
        study.read(outcome="stage")


def test_periods_weights_offsets_and_strata_follow_their_rows(study):
    late = study.clinical.assign(entry=0.5, weight=2.0)
    early = late.assign(entry=0.0, time=0.5, event=0, weight=1.0, age=0)
    study.clinical = pd.concat([early, late])
    cohort = study.read(start="entry", weights="weight", offset="age", strata="site")
    assert cohort.counts["samples"] == 60 and cohort.counts["rows"] == 120
    np.testing.assert_array_equal(cohort.groups, np.repeat(late["sample"], 2))
    np.testing.assert_array_equal(cohort.X, np.repeat(study.X.to_numpy(), 2, axis=0))
    np.testing.assert_array_equal(cohort.sample_weight, 1 + 2 * cohort.y["start"])
    np.testing.assert_array_equal(cohort.offset[1::2], late["age"])
    np.testing.assert_array_equal(cohort.y["strata"][::2], late["site"])
    study.clinical = pd.concat([early.assign(time=0.75), late])
    with pytest.raises(InputError, match="overlaps"):
        study.read(start="entry")


def test_covariates_are_coded_against_a_stored_reference(study):
    study.clinical["grade"] = np.resize(["1", "2.0", "3", "2"], 60)
    study.clinical["G1"] = study.clinical["age"]
    study.clinical.loc[0, "site"] = "NORTH "
    cohort = study.read(covariates=["Stage", "site", "G1"], categorical=["grade=1"])
    expected = ["stage=I", "stage=III", "site=north", "G1 (clinical)", "grade=2", "grade=3"]
    assert cohort.covariates == list(cohort.X.columns[12:]) == expected
    assert cohort.preparation.covariates[0].reference == "II"
    assert cohort.X["site=north"][:4].tolist() == [1, 0, 0, 1]
    assert cohort.X["grade=2"][:4].tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("cell", [">89", "about 50", "50 years"])
def test_one_odd_cell_does_not_make_a_measurement_categorical(study, cell):
    study.clinical["age"] = [cell, *study.clinical["age"][1:]]
    with pytest.raises(InputError, match=f"'{cell}' for P1"):
        study.read(covariates=["age"])


def test_missing_covariates_need_a_choice(study):
    study.clinical.loc[:2, "stage"] = None
    events = study.clinical["event"]
    stake = f"3 of 60 samples, with {events[:3].sum()} of the {events.sum()} events"
    with pytest.raises(InputError, match=stake):
        study.read(covariates=["stage"])
    assert len(study.read(covariates=["stage"], missing_covariates="drop").X) == 57
    cohort = study.read(covariates=["stage"], missing_covariates="impute")
    assert (
        cohort.X["stage=I"].isna().sum()
        == cohort.account["covariates"]["missing_values_imputed"]
        == 3
    )
    assert cohort.model_options["impute"] == "median"


def test_missing_expression_is_left_to_be_imputed_inside_folds(study):
    assert study.read().model_options["impute"] is None
    study.X.iloc[:2, 0], study.X["G11"], study.X["G10"] = np.nan, np.nan, 5.0
    cohort = study.read()
    assert (
        cohort.X.isna().to_numpy().sum() == cohort.account["genes"]["missing_values_imputed"] == 2
    )
    assert cohort.account["genes"]["without_any_value_dropped"] == ["G11"]
    assert cohort.account["genes"]["constant"] == 1
    assert cohort.model_options["impute"] == "median"


def test_a_sample_with_no_expression_value_is_left_out(study):
    study.X.loc["P7"] = np.nan
    assert study.read().account["samples"]["without_any_expression_value_dropped"] == ["P7"]


def test_a_mistyped_column_lists_near_matches(study):
    with pytest.raises(InputError, match=r"clinical\.tsv: .*'stgae'. Did you mean 'stage'"):
        study.read(covariates=["stgae"])


def test_the_outcome_cannot_be_a_covariate(study):
    with pytest.raises(InputError, match="named twice"):
        study.read(covariates=["TIME"])


def test_unlogged_values_need_a_transform(study):
    def read(**options):
        return study.read({"expression_options": ExpressionOptions(**options)})

    study.X = (2**study.X).round()
    with pytest.raises(InputError, match=r"`transform='log2'` .* floor of 0"):
        read()
    np.testing.assert_array_equal(read(transform="none").X, study.X)
    per_million = 1e6 * study.X.div(study.X.sum(axis=1), axis=0)
    np.testing.assert_allclose(read(transform="log2cpm").X, np.log2(per_million + 1))
    study.X.iloc[0, 0] = -40
    cohort = read(transform="log2", floor=15)
    np.testing.assert_allclose(cohort.X, np.log2(study.X.clip(lower=15) + 1))
    assert cohort.account["genes"]["values_raised_to_the_floor"] == 1


def test_a_network_of_other_ids_is_refused_until_they_are_mapped(study, write):
    expected = study.read()
    ensembl = {gene: f"ENSG{number:011}" for number, gene in enumerate(study.X)}
    id_map = write("".join(f"{label}|{gene}\n" for gene, label in ensembl.items()))
    mapped = {"expression_options": ExpressionOptions(id_map=[id_map])}
    with pytest.raises(InputError, match="id map fits neither"):
        study.read(mapped)

    symbols, study.edges = study.edges, study.edges.replace(ensembl)
    assert samples.edges_of(study.read(mapped).network) == samples.edges_of(expected.network)

    study.edges, study.X = symbols, study.X.rename(columns=lambda gene: f"{ensembl[gene]}.7")
    with pytest.raises(InputError, match=r"network\.tsv: .*barely overlap.*G0.*ENSG0.*`id_map`"):
        study.read()
    cohort = study.read(mapped)
    pd.testing.assert_frame_equal(cohort.X, expected.X)
    assert cohort.preparation.id_map == {label: gene for gene, label in ensembl.items()}


def test_gene_lists_and_sets_are_matched_to_the_genes(study, write):
    sets = write("A||g0|G1|OTHER\nB||G5|G6\n", "sets.gmt")
    cohort = study.read({"restrict_genes": write("G0\nG1\nG2\nG11\nOTHER\n"), "gene_sets": sets})
    assert list(cohort.X.columns) == ["G0", "G1", "G2", "G11"]
    assert cohort.gene_sets == {"A": ["G0", "G1"]}
    assert (cohort.counts["genes_in_network"], cohort.counts["edges"]) == (3, 2)
    with pytest.raises(InputError, match="shares only 0"):
        study.read({"restrict_genes": write("7157\n1956\n")})


def test_a_coexpression_network(study):
    study.X["G11"] = -study.X["G4"]
    assert samples.edges_of(study.read({"network": "coexpression"}).network) == pytest.approx(
        {"G11-G4": -1}
    )
