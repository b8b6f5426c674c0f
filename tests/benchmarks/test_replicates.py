import numpy as np

from benchmarks.replicates import Runner


def test_an_interrupted_run_resumes_where_it_was_cut(tmp_path):
    made = []

    def make_data(seed):
        made.append(seed)
        return np.int64(seed)

    def run(count):
        cases = [{"seed": seed} for seed in range(count)]
        methods = {"a square": lambda seed: [{"value": seed**2}]}
        return Runner(tmp_path).run("study", cases, make_data, methods)["value"].tolist()

    assert run(3) == [0, 1, 4]
    file = tmp_path / "study" / "a-square.jsonl"
    file.write_text(file.read_text()[:-5])
    assert run(4) == run(4) == [0, 1, 4, 9]
    assert made == [0, 1, 2, 2, 3]
