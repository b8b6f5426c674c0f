from benchmarks.bayes.__main__ import pan
from benchmarks.replicates import Runner


def test_pans_table_sets_the_errors_against_his_published_ones(tmp_path):
    (table,) = pan(Runner(tmp_path, only=["bayes"], most=1), None)
    assert 0.4 < float(table.split("| bayes | ")[1].split()[0]) < 1
