import numpy as np
import pytest

from netpen import InputError

CAUSES = np.resize([0, 1, 2, 1], 60)


def by_sample(cohort, values):
    return values[[int(name[1:]) - 1 for name in cohort.X.index]]


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ([0, 1, 2], {"competing_values": ["2"]}),
        (["alive", "dead", "Other cause"], {"competing_values": ["other cause"]}),
        (["no", "cancer", "heart"], {"event_values": ["cancer"], "competing_values": ["heart"]}),
    ],
)
def test_competing_events_are_marked_and_end_at_the_horizon(study, labels, options):
    study.clinical["event"] = np.array(labels)[CAUSES]
    horizon = float(study.clinical["time"].median())
    cohort = study.read(horizon=horizon, **options)
    seen = by_sample(cohort, np.where(study.clinical["time"] <= horizon, CAUSES, 0))
    np.testing.assert_array_equal(cohort.y["event"] + 2 * cohort.y["competing"], seen)
    assert cohort.account["outcome"]["competing_events"] == np.sum(seen == 2)
    assert cohort.account["outcome"]["read_as_censored"] == str(labels[0])


def test_a_competing_death_takes_its_time_from_the_first_column(study):
    time = study.clinical.pop("time")
    study.clinical = study.clinical.assign(
        event=CAUSES, death=time.where(CAUSES > 0), contact=time.where(CAUSES == 0)
    )
    cohort = study.read(time="death,contact", competing_values=["2"])
    np.testing.assert_allclose(cohort.y["time"], by_sample(cohort, time.to_numpy()))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"competing_values": ["3"]}, "never holds '3'.*`competing_values`"),
        ({"event_values": ["1", "2"], "competing_values": ["2"]}, "'2' is in both"),
        ({"competing_values": ["2"], "subgroups": ["event"]}, "named twice"),
        ({"competing_values": ["2"], "subgroups": ["site"]}, "'site' has 1 among"),
    ],
)
def test_columns_that_cannot_serve_are_refused(study, options, cause):
    study.clinical = study.clinical.assign(event=CAUSES, site="here")
    with pytest.raises(InputError, match=cause):
        study.read(**options)


def test_one_class_against_the_rest(study):
    subtype = np.resize(["LumA", "Basal", "Her2", "NA"], 60)
    study.clinical["subtype"] = subtype
    classes = {"time": None, "event": None, "outcome": "subtype"}
    cohort = study.read(**classes, positive="basal")
    assert len(cohort.y) == 45
    np.testing.assert_array_equal(cohort.y, by_sample(cohort, subtype) == "Basal")
    assert cohort.account["outcome"]["negative_class"] == "Her2, LumA (30 samples)"
    with pytest.raises(InputError, match="against the rest, name it with `positive`"):
        study.read(**classes)


def test_a_missing_subgroup_costs_no_sample(study):
    study.clinical["arm"] = arm = np.resize(["A", "B", "NA"], 60)
    cohort = study.read(subgroups=["ARM"])
    assert cohort.subgroups["arm"].fillna("NA").tolist() == by_sample(cohort, arm).tolist()
    assert len(cohort.X) == 60
    assert "arm" not in cohort.X
