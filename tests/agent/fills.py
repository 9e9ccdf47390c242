"""Model-written fills for the tests. A rotation has the same opcode on both architectures."""

from calib.backends.cpu.host import host_arch

ARCH = host_arch()


def on_host(x86_64, aarch64):
    return x86_64 if ARCH == "x86_64" else aarch64


ROTATE = {
    "asm": on_host("ror {x}, 7", "ror {x}, {x}, #7"),
    "bank": "integer",
    "type": "uint64_t",
    "start": "0x123456789",
    "computes": "return x >> 7 | x << 57;",
}
SPEC = """
measure turn_latency: cycles {
    method latency(describe = "rotate right by seven")
    expect code "ror"
    range 1 .. 5
}
"""
