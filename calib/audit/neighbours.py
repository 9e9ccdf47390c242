"""Finds each point's nearest neighbour, exactly."""

import numpy as np
from scipy.spatial import KDTree

from calib.audit.points import Floats, Indices

MOST_FEATURES_FOR_A_TREE = 6  # with more, it visits so many leaves that a matrix product is faster
QUERIES, MEMBERS = 128, 1024  # a tile of scores that stays in the cache
# BLAS spreads a larger product over threads, which is many times slower on a busy machine.
MOST_MULTIPLICATIONS = 2**18


def nearest(queries: Floats, members: Floats) -> tuple[Indices, Floats]:
    """The index of each query's nearest member, and the root mean square of their differences."""
    if members.shape[1] <= MOST_FEATURES_FOR_A_TREE:
        found = KDTree(members).query(queries)[1]
    else:
        found = _by_products(queries, members)
    return found, np.sqrt(np.square(queries - members[found]).mean(axis=1))


def _by_products(queries: Floats, members: Floats) -> Indices:
    """|q - m|^2 is least where |m|^2 - 2 q.m is."""
    width = queries.shape[1] + 1
    strip = max(1, min(QUERIES, MOST_MULTIPLICATIONS // (MEMBERS * width)))
    batch = QUERIES // strip * strip
    left = np.ones((-(-len(queries) // batch) * batch, width))
    left[: len(queries), :-1] = queries
    right = np.column_stack([-2 * members, np.square(members).sum(axis=1)])
    found, least = np.zeros(len(left), np.intp), np.full(len(left), np.inf)
    best, lowest, rows = found.copy(), least.copy(), np.arange(batch)
    for first in range(0, len(members), MEMBERS):
        tile = np.ascontiguousarray(right[first : first + MEMBERS].T)
        scores = np.empty((batch, tile.shape[1]))
        for at, strips in enumerate(left.reshape(-1, batch // strip, strip, width)):
            np.matmul(strips, tile, out=scores.reshape(-1, strip, tile.shape[1]))
            part = slice(at * batch, (at + 1) * batch)
            lowest[part] = scores[rows, scores.argmin(axis=1, out=best[part])]
        found, least = np.where(lowest < least, first + best, found), np.minimum(lowest, least)
    return found[: len(queries)]
