"""Kernel and decision values for many vectors at once."""

import numpy as np

from copista.learner.arrays import Doubles, Floats, Ints, compiled

LANES = 8
"""Batches are padded to a multiple of this, so that their loops have no scalar remainder."""


@compiled
def exp(x: np.float32) -> np.float32:
    """e^x to float32 precision for |x| ≤ 60, by a polynomial that vectorises where libm cannot."""
    t = min(max(x, np.float32(-60)), np.float32(60)) * np.float32(1.442695041)
    whole = np.floor(t + np.float32(0.5))
    r = (t - whole) * np.float32(0.693147181)
    series = np.float32(1 / 120) + r * np.float32(1 / 720)
    series = np.float32(1 / 6) + r * (np.float32(1 / 24) + r * series)
    series = np.float32(1) + r * (np.float32(1) + r * (np.float32(0.5) + r * series))
    return series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)  # type: ignore[no-any-return]


@compiled
def _rbf(products: Floats, down: Floats, across: Floats, gamma: float) -> None:
    """Turn dot products (n, m) into kernel values, given the squared norms (n,) and (m,)."""
    scale = np.float32(gamma)
    for i in range(len(down)):
        row, norm = products[i], down[i]
        for j in range(len(across)):
            row[j] = scale * (row[j] + row[j] - norm - across[j])
    flat = products.reshape(-1)
    for k in range(len(flat)):
        flat[k] = exp(min(flat[k], np.float32(0)))


def squared_norms(vectors: Floats) -> Floats:
    norms: Floats = np.einsum("ij,ij->i", vectors, vectors)
    return norms


def rbf(u: Floats, u_norms: Floats, v: Floats, v_norms: Floats, gamma: float) -> Floats:
    """The kernel matrix (len(u), len(v))."""
    products = u @ v.T
    _rbf(products, u_norms, v_norms, gamma)
    return products


@compiled
def pair_logits(
    kernel: Floats,
    classes: Ints,
    start: Ints,
    count: Ints,
    member: Ints,
    alpha: Doubles,
    slope: Doubles,
    offset: Doubles,
) -> Floats:
    """`slope × Σ α K + offset` for each pair of `classes`, in the order of `np.triu_indices`.

    `kernel` is (slots, n), and the result is (pairs, n).
    """
    n = kernel.shape[1]
    logits = np.empty((len(classes) * (len(classes) - 1) // 2, n), np.float32)
    pair = 0
    for rank, a in enumerate(classes):
        for b in classes[rank + 1 :]:
            total, e, last = logits[pair], start[a, b], start[a, b] + count[a, b]
            total[:] = offset[a, b]
            while e < last:  # Four entries a sweep, to load and store the total less often.
                e1, e2, e3 = min(e + 1, last - 1), min(e + 2, last - 1), min(e + 3, last - 1)
                w0 = np.float32(slope[a, b] * alpha[e])
                w1 = np.float32(slope[a, b] * alpha[e1] * (e + 1 < last))
                w2 = np.float32(slope[a, b] * alpha[e2] * (e + 2 < last))
                w3 = np.float32(slope[a, b] * alpha[e3] * (e + 3 < last))
                k0, k1 = kernel[member[e]], kernel[member[e1]]
                k2, k3 = kernel[member[e2]], kernel[member[e3]]
                for t in range(n):
                    total[t] += w0 * k0[t] + w1 * k1[t] + w2 * k2[t] + w3 * k3[t]
                e += 4
            pair += 1
    return logits


@compiled
def closed_form(logits: Floats, classes: int) -> Floats:
    """Couple pair logits (pairs, n) into p_i = 1 / Σ_j (r_ji / r_ij), shape (classes, n).

    Price, Knerr, Personnaz and Dreyfus, 1995. The result need not sum to one: it is small for
    every class where the pairs disagree.
    """
    n = logits.shape[1]
    odds = np.empty_like(logits)
    flat, flat_odds = logits.reshape(-1), odds.reshape(-1)
    for k in range(len(flat)):
        flat_odds[k] = exp(flat[k])
    against = np.ones((classes, n), np.float32)
    pair = 0
    for a in range(classes):
        for b in range(a + 1, classes):
            first, second, row = against[a], against[b], odds[pair]
            for t in range(n):
                first[t] += np.float32(1) / row[t]
            for t in range(n):
                second[t] += row[t]
            pair += 1
    return np.float32(1) / against
