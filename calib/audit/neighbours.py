"""Finds each point's nearest neighbour, exactly."""

import numpy as np
from scipy.spatial import KDTree

from calib.audit.points import Floats, Indices

MOST_FEATURES_FOR_A_TREE = 6  # with more, it visits so many leaves that a matrix product is faster
QUERIES, MEMBERS = 128, 1024  # a tile of scores that stays in the cache


def nearest(queries: Floats, members: Floats) -> tuple[Indices, Floats]:
    """The index of each query's nearest member, and the root mean square of their differences."""
    if members.shape[1] <= MOST_FEATURES_FOR_A_TREE:
        found = KDTree(members).query(queries)[1]
    else:
        found = _by_products(queries, members)
    return found, np.sqrt(np.square(queries - members[found]).mean(axis=1))


def _by_products(queries: Floats, members: Floats) -> Indices:
    """|q - m|^2 is least where |m|^2 - 2 q.m is."""
    left = np.column_stack([queries, np.ones(len(queries))])
    right = np.column_stack([-2 * members, np.square(members).sum(axis=1)])
    found, least = np.zeros(len(queries), np.intp), np.full(len(queries), np.inf)
    for first in range(0, len(members), MEMBERS):
        tile = np.ascontiguousarray(right[first : first + MEMBERS].T)
        for start in range(0, len(queries), QUERIES):
            rows = slice(start, start + QUERIES)
            scores = left[rows] @ tile
            best = scores.argmin(axis=1)
            lowest = scores[np.arange(len(best)), best]
            found[rows] = np.where(lowest < least[rows], first + best, found[rows])
            least[rows] = np.minimum(lowest, least[rows])
    return found
