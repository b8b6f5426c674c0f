"""Install the other solvers under benchmarks/.peers, once, and say how to start each."""

import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PEERS_FOLDER = HERE.parent / ".peers"
# The last Python for which adelie has a build. celer has none past 3.13.
PEERS_PYTHON = "python=3.12"
# adelie pins NumPy 1, so it cannot share an environment.
PYTHON_ENVIRONMENTS = {
    "adelie": ["adelie"],
    "python": ["celer", "clarabel", "cvxpy", "glum", "scikit-learn", "scikit-survival", "skglm"],
}


class InstallError(RuntimeError):
    pass


def worker_command(peer):
    """The command that serves `peer`, which is installed first if need be."""
    if peer == "glmnet":
        return [rscript(), HERE / "workers" / "glmnet.R"]
    return [python("adelie" if peer == "adelie" else "python"), HERE / "workers" / "serve.py", peer]


def python(environment):
    folder = PEERS_FOLDER / environment
    interpreter = folder / "bin" / "python"
    install_once(
        folder,
        conda_create(folder, PEERS_PYTHON, "pip"),
        [interpreter, "-m", "pip", "install", "--quiet", *PYTHON_ENVIRONMENTS[environment]],
    )
    return interpreter


def rscript():
    # glmnet 5 is the first with the `control` and `cox.ties` arguments.
    check = ["-e", "stopifnot(packageVersion('glmnet') >= '5.0')"]
    on_path = shutil.which("Rscript")
    if on_path and subprocess.run([on_path, *check], capture_output=True).returncode == 0:
        return on_path
    folder = PEERS_FOLDER / "r"
    install_once(folder, conda_create(folder, "r-base", "r-glmnet>=5", "r-survival"))
    return folder / "bin" / "Rscript"


def conda_create(folder, *packages):
    conda = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    create = ["create", "--yes", "--quiet", "--prefix", folder, "--channel", "conda-forge"]
    return [conda or "micromamba", *create, *packages]


def install_once(folder, *commands):
    finished = folder / ".installed"
    if finished.exists():
        return
    print(f"Installing {folder} ...", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    try:
        for command in commands:
            subprocess.run(command, check=True, stdout=sys.stderr)
    except (OSError, subprocess.CalledProcessError) as error:
        raise InstallError(
            f"Could not install {folder}: {error}. The peers need micromamba or conda. "
            "--peers leaves a solver out."
        ) from None
    finished.touch()
