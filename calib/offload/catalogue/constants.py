"""The numbers that the catalogue's templates need, each from its definition."""

from itertools import count, islice

WORD = 0xFFFFFFFF


def reflected_bits(value: int, bits: int) -> int:
    return int(f"{value:0{bits}b}"[::-1], 2)


def crc_shifted(register: int, polynomial: int, reflected: bool, bits: int) -> int:
    """The register after so many zeros."""
    for _ in range(bits):
        if reflected:
            register = register >> 1 ^ polynomial * (register & 1)
        else:
            register = register << 1 & WORD ^ polynomial * (register >> 31)
    return register


def crc_unshifted(register: int, polynomial: int, reflected: bool, bits: int) -> int:
    """The register that so many zeros turn into this one."""
    if not reflected:
        mirrored = crc_unshifted(reflected_bits(register, 32), reflected_bits(polynomial, 32), True, bits)
        return reflected_bits(mirrored, 32)
    for _ in range(bits):
        register = (register ^ polynomial) << 1 | 1 if register >> 31 else register << 1
    return register


def crc_power(polynomial: int, reflected: bool, exponent: int) -> int:
    """x to that power, modulo the polynomial."""
    return crc_shifted(1 << 31 if reflected else 1, polynomial, reflected, exponent)


def crc_folds(polynomial: int, reflected: bool, distance: int) -> list[int]:
    """What a lane's low and high halves are multiplied by. A reflected product brings one x of its own."""
    if reflected:
        return [crc_power(polynomial, True, distance + extra) << 32 for extra in (63, -1)]
    return [crc_power(polynomial, False, distance + extra) for extra in (0, 64)]


def crc_barrett(polynomial: int, reflected: bool) -> tuple[int, int]:
    """The low 64 bits of x^96 over the polynomial, and the polynomial with its x^32."""
    divisor = 1 << 32 | (reflected_bits(polynomial, 32) if reflected else polynomial)
    quotient, rest = 0, 1 << 96
    while (shift := rest.bit_length() - 33) >= 0:
        quotient, rest = quotient | 1 << shift, rest ^ divisor << shift
    if reflected:
        quotient, divisor = reflected_bits(quotient, 65), reflected_bits(divisor, 33)
    return quotient % (1 << 64), divisor


def prime_roots(degree: int, primes: int) -> list[int]:
    """The first 32 bits of each root's fraction, as FIPS 180-4 defines SHA-256's constants."""
    found = (each for each in count(2) if all(each % factor for factor in range(2, each)))
    return [int(prime ** (1 / degree) % 1 * 2**32) for prime in islice(found, primes)]


def aes_box(inverse: bool) -> list[int]:
    """FIPS 197's substitution: the inverse in GF(256), then an affine map."""
    powers = [1]
    while len(powers) < 255:
        powers.append(powers[-1] ^ powers[-1] << 1 ^ 0x11B * (powers[-1] >> 7))
    box = []
    for byte in range(256):
        twice = 0x101 * powers[-powers.index(byte)] if byte else 0
        box.append((twice ^ twice >> 4 ^ twice >> 5 ^ twice >> 6 ^ twice >> 7 ^ 0x63) & 0xFF)
    return [box.index(byte) for byte in range(256)] if inverse else box
