"""Class probabilities from pairwise ones.

Wu, Lin and Weng, "Probability Estimates for Multi-class Classification by Pairwise Coupling",
2004: their second method, which minimises Σ (r_ji p_i - r_ij p_j)² over the simplex.
"""

import numpy as np

from copista.learner.arrays import Doubles, Floats, compiled

CERTAINTY = 1e-7
"""Pairwise probabilities stay this far from 0 and 1, which keeps the problem well posed."""


@compiled
def couple(logits: Floats, classes: int) -> Doubles:
    """Probabilities (n, classes) from pair logits (pairs, n), by the paper's iteration."""
    result = np.full((logits.shape[1], classes), 1.0 / classes)
    q, qp = np.empty((classes, classes)), np.empty(classes)
    for t in range(len(result) if classes > 1 else 0):
        q[:] = 0
        pair = 0
        for a in range(classes):
            for b in range(a + 1, classes):
                r = min(max(1 / (1 + np.exp(-logits[pair, t])), CERTAINTY), 1 - CERTAINTY)
                q[a, a] += (1 - r) ** 2
                q[b, b] += r**2
                q[a, b] = q[b, a] = -r * (1 - r)
                pair += 1
        p = result[t]
        for _ in range(100 + classes):
            pqp, error = 0.0, 0.0
            for a in range(classes):
                qp[a] = 0
                for b in range(classes):
                    qp[a] += q[a, b] * p[b]
                pqp += p[a] * qp[a]
            for a in range(classes):
                error = max(error, abs(qp[a] - pqp))
            if error < 1e-3 / classes:
                break
            for a in range(classes):
                step = (pqp - qp[a]) / q[a, a]
                p[a] += step
                pqp = (pqp + step * (step * q[a, a] + 2 * qp[a])) / (1 + step) ** 2
                for b in range(classes):
                    qp[b] = (qp[b] + step * q[a, b]) / (1 + step)
                    p[b] /= 1 + step
    return result
