"""Short names for things that decide a result, by which the caches find it."""

import hashlib


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:24]


def data_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
