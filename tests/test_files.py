import errno

import pandas as pd
import pytest

from netpen import InputError
from netpen.files import replacing
from netpen.report.output import staged, write_table


def test_results_have_the_usual_permissions_and_replace_only_earlier_results(tmp_path):
    def run(*names, overwrite=True):
        with staged(out, ["a.tsv", "figures/km_*.pdf"], overwrite=overwrite) as draft:
            (draft / "figures").mkdir()
            assert draft.stat().st_mode == (draft / "figures").stat().st_mode
            for name in names:
                (draft / name).touch()

    out = tmp_path / "out"
    run("a.tsv", "figures/km_1.pdf")
    (out / "figures/mine.pdf").touch()
    with pytest.raises(InputError, match=r"already holds a\.tsv, km_1\.pdf"):
        run(overwrite=False)
    run("figures/km_2.pdf")
    assert {file.name for file in tmp_path.rglob("*.*")} == {"km_2.pdf", "mine.pdf"}


def test_a_full_disk_names_the_file_and_leaves_the_earlier_one(tmp_path):
    (path := tmp_path / "model.json").write_text("earlier")
    message = f"{path} cannot be written: No space left"
    with pytest.raises(OSError) as caught, replacing(path) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert str(caught.value).startswith(message)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_missing_folder_names_the_file(tmp_path):
    path = tmp_path / "absent" / "table.tsv"
    with pytest.raises(OSError, match=r"table\.tsv cannot be written"), replacing(path):
        pass
    with pytest.raises(OSError, match=r"table\.tsv cannot be written"):
        write_table(pd.DataFrame({"a": [1]}), path)
