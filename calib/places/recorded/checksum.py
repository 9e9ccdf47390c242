"""The checksum of POSIX `cksum`, which is the only one that every machine has."""

import zlib

_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def cksum(data: bytes) -> str:
    """The CRC and the length, as `cksum` prints them. zlib has the same polynomial, mirrored."""
    length = len(data).to_bytes((len(data).bit_length() + 7) // 8, "little")
    mirrored = zlib.crc32((data + length).translate(_MIRRORED), 0xFFFFFFFF)
    return f"{int(f'{mirrored:032b}'[::-1], 2)} {len(data)}"


def listed(text: str) -> dict[str, str]:
    """Each file's checksum, from what `cksum FILE...` printed."""
    rows = (line.split(" ", 2) for line in text.split("\n"))
    return {
        row[2].removeprefix("./"): f"{row[0]} {row[1]}" for row in rows if len(row) == 3 and row[0] != "end"
    }


def text_cksum(text: str) -> str:
    return cksum(text.encode(errors="replace"))
