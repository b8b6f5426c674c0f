import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

ROOT = Path(__file__).parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"

os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".pytest_cache" / "numba"))
os.environ["MPLBACKEND"] = "agg"
# The test workers already fill the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# Hypothesis draws on the literals in whatever project code is imported, so even with a fixed seed
# its examples would change with unrelated edits, and with the tests that a worker ran before.
if hasattr(providers, "Constants"):
    providers._get_local_constants = providers.Constants

settings.register_profile(
    "netpen",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("netpen")


def pytest_sessionstart(session):
    """Compile the kernels before the workers start, so that they all read one cache."""
    if os.getenv("NUMBA_DISABLE_JIT") or not session.config.pluginmanager.has_plugin("dsession"):
        return
    from scipy import sparse

    import netpen

    data = netpen.datasets.make_sun(n_samples=40, n_modules=5)
    X, network = data.X.to_numpy(), netpen.Network.from_edges(data.network.edges)
    for values in (X, X.astype("float32"), sparse.csc_array(X)):
        for penalty in ("ridge", "adalnet", "edge"):
            netpen.NetworkCoxCV(penalty=penalty, network=network, n_alphas=5).fit(values, data.y)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real cohorts, networks and format samples. Skips the test without it."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data sets are not beside the checkout")
    return SHARED_DATA
