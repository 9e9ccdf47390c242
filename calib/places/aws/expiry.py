"""How long credentials last. An address that they sign dies with them, and no call of AWS's tells when."""

import os
from bisect import bisect_left
from datetime import datetime, timezone
from typing import Any

from calib.core.errors import BadInput

EXPIRATION = "AWS_CREDENTIAL_EXPIRATION"
TEMPORARY = "ASIA"  # how the id of a key from STS starts


def minutes_left(credentials: Any, enough: int) -> int | None:
    """At most `enough`. None for temporary ones that do not say."""
    key = credentials.get_frozen_credentials().access_key  # this fetches or renews them
    if hasattr(credentials, "refresh_needed"):
        return bisect_left(range(1, enough + 1), True, key=lambda at: credentials.refresh_needed(60 * at))
    if not key.startswith(TEMPORARY):
        return enough
    # botocore reads the variable only for keys that are in the environment too.
    if (end := stated_end()) is None:
        return None
    return min(enough, max(0, int((end - datetime.now(timezone.utc)).total_seconds() // 60)))


def stated_end() -> datetime | None:
    from botocore.utils import parse_timestamp

    if not (written := os.environ.get(EXPIRATION)):
        return None
    try:
        end: datetime = parse_timestamp(written)
        if end.tzinfo and not written.isdecimal():
            return end
    except (ValueError, RuntimeError):
        pass
    raise BadInput(
        f"{EXPIRATION} is not a time with its zone: {written!r}", "write it as 2030-01-31T18:00:00Z"
    )
