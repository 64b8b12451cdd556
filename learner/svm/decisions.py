"""Kernel and decision values for many vectors at once."""

import numpy as np

from copista.learner.arrays import Doubles, Floats, Ints, compiled

NEAREST = 2
"""Classes that `among_few` weighs beside those that it is given."""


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
def among_few(
    kernel: Floats,
    hints: Ints,
    count: int,
    classes: Ints,
    start: Ints,
    size: Ints,
    member: Ints,
    alpha: Doubles,
    bias: Doubles,
    slope: Doubles,
    offset: Doubles,
) -> Floats:
    """`Machine.among_few`, from `kernel` (n, slots) and the `classes` of the slots.

    Pairs are coupled as p_i = 1 / Σ_j (r_ji / r_ij): Price, Knerr, Personnaz and Dreyfus, 1995.
    """
    chances = np.zeros((len(kernel), count), np.float32)
    few, against = np.empty(hints.shape[1] + NEAREST, np.int64), np.empty(hints.shape[1] + NEAREST)
    for t, row in enumerate(kernel):
        nearest = np.zeros(count + 1, np.float32)  # Free slots, of class -1, go to the last.
        for slot in range(len(row)):
            nearest[classes[slot]] = max(nearest[classes[slot]], row[slot])
        nearest[count] = 0
        for hint in hints[t]:
            nearest[hint] += nearest[hint] > 0
        chosen = 0
        while chosen < len(few) and nearest.max() > 0:
            few[chosen], against[chosen] = nearest.argmax(), 1
            nearest[few[chosen]] = 0
            chosen += 1
        for i in range(chosen):
            for j in range(i):
                a, b = min(few[i], few[j]), max(few[i], few[j])
                decision = bias[a, b]
                for e in range(start[a, b], start[a, b] + size[a, b]):
                    decision += alpha[e] * row[member[e]]
                logit = np.float32(slope[a, b] * decision + offset[a, b])
                odds = exp(logit if a == few[i] else -logit)
                against[i] += 1 / odds
                against[j] += odds
        total = 0.0
        for i in range(chosen):
            total += 1 / against[i]
        for i in range(chosen):
            chances[t, few[i]] = 1 / against[i] / total
    return chances
