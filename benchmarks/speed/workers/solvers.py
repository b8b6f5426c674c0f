"""Each Python peer's path, as (intercepts, alphas x columns). Iteration limits are lifted."""

import numpy as np
from scipy import sparse

MANY = 10**7


def adelie_path(problem, tolerance):
    import adelie

    if problem.family == "cox":
        time, event = problem.y.T
        loss = adelie.glm.cox(np.full(len(time), -1.0), time, event, tie_method="breslow")
    else:
        loss = (adelie.glm.gaussian if problem.family == "linear" else adelie.glm.binomial)(
            problem.y
        )
    path = adelie.grpnet(
        problem.X,
        loss,
        alpha=problem.l1_ratio,
        lmda_path=problem.alphas,
        intercept=problem.family != "cox",
        tol=tolerance,
        irls_tol=tolerance,
        max_iters=MANY,
        early_exit=False,
        progress_bar=False,
    )
    return path.intercepts, path.betas.toarray()


def scikit_survival_path(problem, tolerance):
    from sksurv.linear_model import CoxnetSurvivalAnalysis
    from sksurv.util import Surv

    model = CoxnetSurvivalAnalysis(
        alphas=problem.alphas, l1_ratio=problem.l1_ratio, tol=tolerance, max_iter=MANY
    )
    return 0, model.fit(problem.X, Surv.from_arrays(problem.y[:, 1], problem.y[:, 0])).coef_.T


def skglm_path(problem, tolerance):
    from skglm import datafits, penalties, solvers

    X, y, is_cox = problem.X, problem.y, problem.family == "cox"
    if problem.family == "linear":
        loss, method = datafits.Quadratic(), solvers.AndersonCD
    else:
        loss = datafits.Cox(use_efron=False) if is_cox else datafits.Logistic()
        method, y = solvers.ProxNewton, y if is_cox else 2 * y - 1
    solver = method(tol=tolerance, max_iter=1000, fit_intercept=not is_cox)
    coef, predictor, fits = np.zeros(X.shape[1] + (not is_cox)), np.zeros(len(X)), []
    for alpha in problem.alphas:
        penalty = penalties.L1_plus_L2(alpha, problem.l1_ratio)
        coef = solver.solve(X, y, loss, penalty, coef, predictor)[0]
        fits.append(coef.copy())
    fits = np.array(fits)
    return (0, fits) if is_cox else (fits[:, -1], fits[:, :-1])


def celer_path(problem, tolerance):
    import celer

    mean = problem.y.mean()
    path = celer.celer_path(
        problem.X,
        problem.y - mean,
        "lasso",
        alphas=problem.alphas,
        tol=tolerance,
        max_iter=100,
        prune=True,
    )
    return mean, path[1].T


def scikit_learn_path(problem, tolerance):
    from sklearn.linear_model import LogisticRegression, lasso_path

    X, y = problem.X, problem.y
    if problem.family == "linear":
        path = lasso_path(X, y - y.mean(), alphas=problem.alphas, tol=tolerance, max_iter=MANY)
        return y.mean(), path[1].T
    # Of its L1 solvers, only saga leaves the intercept unpenalized and takes a warm start.
    model = LogisticRegression(
        l1_ratio=1, solver="saga", tol=tolerance, max_iter=MANY, warm_start=True
    )
    rows, fits = np.ascontiguousarray(X), []
    for alpha in problem.alphas:
        model.set_params(C=1 / (len(y) * alpha)).fit(rows, y)
        fits.append(np.append(model.intercept_, model.coef_))
    return np.array(fits)[:, 0], np.array(fits)[:, 1:]


def glum_path(problem, tolerance):
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(
        family="normal" if problem.family == "linear" else "binomial",
        alpha=list(problem.alphas),
        alpha_search=True,
        l1_ratio=problem.l1_ratio,
        P2=problem.matrix,
        gradient_tol=tolerance,
        max_iter=1000,
        check_input=False,  # its check of a large sparse P2 fails with current SciPy
    ).fit(problem.X, problem.y)
    return model.intercept_path_, model.coef_path_


def cvxpy_edge_norm(problem, tolerance):
    """The linear model at the first alpha, with "degree" weights. `matrix` is the adjacency."""
    import cvxpy

    edges, degrees = sparse.triu(problem.matrix), np.ravel(problem.matrix.sum(axis=0))
    coef, mean = cvxpy.Variable(len(degrees)), problem.y.mean()
    ends = cvxpy.vstack([coef[end] / degrees[end] for end in (edges.row, edges.col)])
    size = 2 ** (1 - 1 / problem.gamma) * edges.data @ cvxpy.norm(ends, problem.gamma, axis=0)
    if (degrees == 0).any():
        size += cvxpy.norm1(coef[degrees == 0])
    loss = cvxpy.sum_squares(problem.y - mean - problem.X @ coef) / (2 * len(problem.y))
    cvxpy.Problem(cvxpy.Minimize(loss + problem.alphas[0] * size)).solve(
        cvxpy.CLARABEL, tol_gap_abs=tolerance, tol_gap_rel=tolerance, max_threads=1
    )
    return mean, coef.value[None]


# Each with the default of its own tolerance.
SOLVERS = {
    "adelie": (adelie_path, 1e-7),
    "scikit-survival": (scikit_survival_path, 1e-7),
    "skglm": (skglm_path, 1e-4),
    "celer": (celer_path, 1e-6),
    "scikit-learn": (scikit_learn_path, 1e-4),
    "glum": (glum_path, 1e-4),
    "cvxpy": (cvxpy_edge_norm, 1e-8),
}
