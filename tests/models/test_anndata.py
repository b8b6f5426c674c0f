import numpy as np
import pytest
from scipy import sparse

import netpen
from tests.io.samples import import_anndata


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_an_anndata_fits_and_predicts_as_its_data_frame_does(form):
    data = netpen.datasets.make_sun(n_samples=60, n_modules=4)
    X = data.X.set_axis([f"P{n}" for n in range(60)])
    cells = import_anndata().AnnData(X)
    cells.X = form(cells.X)
    cells.obs["time"], cells.obs["event"] = data.y["time"], data.y["event"]
    y = netpen.survival(cells.obs["time"], cells.obs["event"])
    estimator = netpen.NetworkCoxCV(
        penalty="lnet", network=data.network, l1_ratios=[0.5], n_alphas=5
    )
    expected = estimator.fit(X, y).predict(X)
    assert np.ptp(expected) > 0
    np.testing.assert_allclose(estimator.fit(cells, y).predict(cells[:, ::-1]), expected, atol=1e-4)
    result = netpen.evaluate(estimator, cells, y, cv=2, baselines=[])
    assert set(result.predictions["sample"]) == set(X.index)
    with pytest.raises(netpen.InputError, match="different orders"):
        estimator.fit(cells[::-1], y)
