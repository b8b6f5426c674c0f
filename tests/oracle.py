"""The objective, written from its definition in NumPy and in cvxpy. It shares no code with netpen.

Penalty objects are read only for their options.
"""

import math
import warnings
from dataclasses import dataclass, field
from functools import cached_property

import cvxpy as cp
import numpy as np
from scipy import sparse
from scipy.special import expit, logsumexp, softmax


@dataclass
class Problem:
    family: str
    X: np.ndarray
    y: np.ndarray
    edges: list = field(default_factory=list)
    edge_weights: np.ndarray | None = None
    edge_signs: np.ndarray | None = None
    sample_weight: np.ndarray | None = None
    offset: np.ndarray | None = None
    penalty_factor: np.ndarray | None = None
    standardize: bool = True
    ties: str = "efron"

    def __post_init__(self):
        n, p = self.X.shape
        self.w = np.ones(n) if self.sample_weight is None else self.sample_weight
        self.shift = np.zeros(n) if self.offset is None else self.offset
        self.varies = np.ptp(self.X, axis=0) > 0
        self.f = self.varies * (1.0 if self.penalty_factor is None else self.penalty_factor)
        self.mean = np.average(self.X, axis=0, weights=self.w)
        deviation = np.sqrt(np.average((self.X - self.mean) ** 2, axis=0, weights=self.w))
        self.scale = np.where(self.varies & self.standardize, deviation, 1.0)
        self.Z = (self.X - self.mean) / self.scale * self.varies
        ones = np.ones(len(self.edges))
        weights = ones if self.edge_weights is None else self.edge_weights
        signs = ones if self.edge_signs is None else self.edge_signs
        self.links = [
            (i, j, weight, sign)
            for (i, j), weight, sign in zip(self.edges, weights, signs, strict=True)
            if self.f[i] > 0 and self.f[j] > 0
        ]
        self.degree = np.zeros(p)
        for i, j, weight, _ in self.links:
            self.degree[[i, j]] += weight

    # The loss

    @cached_property
    def risk_terms(self):
        """Cox's loss is sum_k m_k log(sum_i C_ki exp(eta_i)) - sum over events of w eta."""
        y, rows, sizes = self.y, [], []
        start = y["start"] if "start" in y.dtype.names else -np.inf
        strata = y["strata"] if "strata" in y.dtype.names else np.zeros(len(y))
        for stratum, time in sorted(
            set(zip(strata[y["event"]], y["time"][y["event"]], strict=True))
        ):
            at_risk = (strata == stratum) & (start < time) & (time <= y["time"])
            tied = at_risk & y["event"] & (y["time"] == time)
            for k in range(tied.sum()):
                removed = k / tied.sum() if self.ties == "efron" else 0.0
                rows.append(self.w * (at_risk - removed * tied))
                sizes.append(self.w[tied].mean())
        return np.array(sizes), np.reshape(rows, (-1, len(y)))

    def loss(self, eta):
        """The loss over the sum of weights. eta includes the offset."""
        if self.family == "linear":
            total = self.w @ (self.y - eta) ** 2 / 2
        elif self.family == "logistic":
            total = self.w @ (np.logaddexp(0, eta) - self.y * eta)
        else:
            sizes, C = self.risk_terms
            sums = logsumexp(np.where(C > 0, eta, -np.inf), b=C, axis=1)
            total = sizes @ sums - (self.w * self.y["event"]) @ eta
        return total / self.w.sum()

    def residual(self, eta):
        """The gradient of `loss` in eta."""
        if self.family != "cox":
            mean = eta if self.family == "linear" else expit(eta)
            return self.w * (mean - self.y) / self.w.sum()
        sizes, C = self.risk_terms
        with np.errstate(divide="ignore"):
            shares = softmax(eta + np.log(C), axis=1)
        return (sizes @ shares - self.w * self.y["event"]) / self.w.sum()

    def eta(self, coef, intercept):
        return self.shift + intercept + self.X @ coef

    def gradient(self, coef, intercept):
        """The loss's gradient in the coefficients that the penalty acts on."""
        return self.residual(self.eta(coef, intercept)) @ self.Z

    # The penalty

    def root_of_q(self, penalty, signs=None):
        """R, with b'Qb = ||Rb||^2."""
        p = len(self.f)
        if type(penalty).__name__ != "Laplacian":
            return sparse.diags_array(np.sqrt(self.f)).tocsr()
        rule = penalty.signs if isinstance(penalty.signs, str) else "given"
        if signs is None:
            assert rule in ("same", "edges", "given"), "pass the signs that the rule gives"
            signs = np.where(np.less(penalty.signs, 0), -1, 1) if rule == "given" else np.ones(p)
        root = sparse.lil_array((len(self.links) + p, p))
        divisor = np.sqrt(self.degree) if penalty.normalized else np.ones(p)
        for row, (i, j, weight, sign) in enumerate(self.links):
            root[row, i] = math.sqrt(weight) * signs[i] / divisor[i]
            root[row, j] = -math.sqrt(weight) * signs[j] / divisor[j]
            root[row, j] *= sign if rule == "edges" else 1
        if penalty.isolated == "ridge":
            for j in np.flatnonzero(self.degree == 0):
                root[len(self.links) + j, j] = 1
        return root.tocsr() @ sparse.diags_array(np.sqrt(self.f))

    def terms(self, penalty):
        """S(b) sums ||multipliers * b[columns]||_gamma over these (columns, multipliers)."""
        genes = np.flatnonzero(self.f)
        if type(penalty).__name__ != "EdgeNorm":
            return [([j], self.f[[j]]) for j in genes]
        gamma, d = penalty.gamma, self.degree
        if not isinstance(penalty.weights, str):
            a = np.asarray(penalty.weights)
        elif gamma == math.inf:
            a = {"sqrt_degree": np.sqrt(d), "equal": np.ones_like(d), "degree": d}[penalty.weights]
        else:
            power = {"sqrt_degree": (gamma + 1) / 2, "equal": 1, "degree": gamma}[penalty.weights]
            a = d ** (power / gamma)
        terms = [
            ([i, j], 2 ** (1 - 1 / gamma) * weight * self.f[[i, j]] / a[[i, j]])
            for i, j, weight, _ in self.links
        ]
        for members in penalty.gene_sets or ():
            members = sorted(set(members) & set(genes))
            if members:
                terms.append((members, len(members) ** (1 - 1 / gamma) * self.f[members]))
        grouped = {j for columns, _ in terms for j in columns}
        terms += [([j], penalty.isolated_weight * self.f[[j]]) for j in genes if j not in grouped]
        extra = penalty.extra_l1 * self.f
        return terms + [([j], extra[[j]]) for j in np.flatnonzero(extra)]

    def term_values(self, penalty, coef):
        b, gamma = coef * self.scale, getattr(penalty, "gamma", 1)
        parts = [np.abs(multipliers * b[columns]) for columns, multipliers in self.terms(penalty)]
        # Dividing by the largest entry keeps a large gamma from overflowing.
        return np.array([v.max() * np.linalg.norm(v / (v.max() or 1), gamma) for v in parts])

    def concave_weights(self, penalty, alpha, coef):
        """P'(each term's value) / (alpha r), for MCP or SCAD."""
        value, level = self.term_values(penalty, coef), alpha * penalty.l1_ratio
        if penalty.concave == "mcp":
            return np.maximum(level - value / (penalty.concavity or 3), 0) / level
        a = penalty.concavity or 3.7
        return np.where(value <= level, level, np.maximum(a * level - value, 0) / (a - 1)) / level

    # The whole

    def objective(self, penalty, alpha, coef, intercept, *, signs=None, term_weights=1.0):
        r = penalty.l1_ratio
        sparsity = np.sum(term_weights * self.term_values(penalty, coef))
        quadratic = np.sum((self.root_of_q(penalty, signs) @ (coef * self.scale)) ** 2)
        value = self.loss(self.eta(coef, intercept))
        return value + alpha * (r * sparsity + (1 - r) / 2 * quadratic)

    def kkt(self, penalty, alpha, coef, intercept, *, signs=None, term_weights=1.0, root=None):
        """The worst violation of the optimality conditions over alpha r, where S is the L1 norm."""
        r, b = penalty.l1_ratio, coef * self.scale
        root = self.root_of_q(penalty, signs) if root is None else root
        slope = self.gradient(coef, intercept) + alpha * (1 - r) * (root.T @ (root @ b))
        bound = alpha * r * self.f
        bound[self.f > 0] *= term_weights
        violation = np.where(b != 0, np.abs(slope + bound * np.sign(b)), np.abs(slope) - bound)
        return max(violation.max(), abs(self.residual(self.eta(coef, intercept)).sum())) / (
            alpha * r
        )

    def solve(self, penalty, alpha, *, signs=None, term_weights=1.0):
        """cvxpy's coefficients, on the scale of X, and its intercept."""
        b, level, r = cp.Variable(len(self.f)), cp.Variable(), penalty.l1_ratio
        value, constraints = self.cvxpy_loss(self.shift + level + self.Z @ b)
        constraints += [b[~self.varies] == 0] if not self.varies.all() else []
        constraints += [level == 0] if self.family == "cox" else []
        if r > 0 and self.f.any():
            norms, cones = self._cvxpy_norms(penalty, b)
            value += alpha * r * cp.sum(cp.multiply(term_weights, norms))
            constraints += cones
        if r < 1:
            value += alpha * (1 - r) / 2 * cp.sum_squares(self.root_of_q(penalty, signs) @ b)
        _solve(cp.Problem(cp.Minimize(value), constraints))
        coef = b.value / self.scale
        return coef, 0.0 if self.family == "cox" else float(level.value - self.mean @ coef)

    def dual_norm(self, penalty, gradient):
        """The largest gradient . b with S(b) <= 1, over the penalized columns."""
        b = cp.Variable(len(self.f))
        norms, cones = self._cvxpy_norms(penalty, b)
        gain = (gradient * (self.f > 0)) @ b
        return _solve(cp.Problem(cp.Maximize(gain), [cp.sum(norms) <= 1, *cones]), 1e-8)

    def cvxpy_loss(self, eta):
        w = self.w / self.w.sum()
        if self.family == "linear":
            return cp.sum_squares(cp.multiply(np.sqrt(w), self.y - eta)) / 2, []
        if self.family == "logistic":
            return w @ cp.logistic(eta) - (w * self.y) @ eta, []
        sizes, C = self.risk_terms
        term, row = np.nonzero(C)
        log_sum = cp.Variable(len(sizes))
        shares = cp.exp(eta[row] + np.log(C[term, row]) - log_sum[term])
        value = sizes / self.w.sum() @ log_sum - (w * self.y["event"]) @ eta
        return value, [_adder(term) @ shares <= 1]

    def _cvxpy_norms(self, penalty, b):
        terms, gamma = self.terms(penalty), getattr(penalty, "gamma", 1)
        owner = np.repeat(np.arange(len(terms)), [len(columns) for columns, _ in terms])
        columns, multipliers = (np.concatenate(part) for part in zip(*terms, strict=True))
        entries, norms = cp.multiply(multipliers, b[columns]), cp.Variable(len(terms))
        if gamma == 1:
            return norms, [_adder(owner) @ cp.abs(entries) <= norms]
        if gamma == math.inf:
            return norms, [cp.abs(entries) <= norms[owner]]
        # ||x|| <= t exactly when |x_i| <= s_i^(1/gamma) t^(1 - 1/gamma) for some s that sums to t.
        shares = cp.Variable(len(owner))
        cone = cp.PowCone3D(shares, norms[owner], entries, 1 / gamma)
        return norms, [cone, _adder(owner) @ shares == norms]


def _adder(owner):
    return sparse.csr_array((np.ones(len(owner)), (owner, np.arange(len(owner)))))


def _solve(problem, tol=1e-10):
    """Clarabel sometimes stalls on exponential and power cones; shorter steps get it through."""
    tight = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), tol)
    reduced = {f"reduced_{name}": 100 * tol for name in tight}
    for step in (0.9, 0.7, 0.5):
        try:
            with warnings.catch_warnings(action="ignore"):
                problem.solve(cp.CLARABEL, max_step_fraction=step, max_iter=500, **tight, **reduced)
        except cp.SolverError:
            continue
        if problem.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
            return problem.value
    raise AssertionError("cvxpy did not solve the reference problem")
