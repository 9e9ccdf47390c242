"""Reads functions out of an ELF file as listings."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from calib.core.isa import architecture
from calib.core.listing import Instruction, Listing
from calib.toolchain.decode import decode


class NotDisassembled(Exception):
    """The file or one of its functions cannot be read."""


def disassemble(path: Path, arch: str, functions: Iterable[str], scalable_bytes: int) -> dict[str, Listing]:
    import capstone

    if arch == "x86_64":
        engine = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    else:
        engine = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    listings = {}
    for name, code in _machine_code(path, functions).items():
        index_at: dict[int, int] = {}
        decoded: list[Instruction] = []
        for offset, size, opcode, operands in engine.disasm_lite(code, 0):
            index_at[offset] = len(decoded)
            decoded.append(decode(arch, opcode, operands, size, scalable_bytes))
        if sum(instruction.size for instruction in decoded) != len(code):
            raise NotDisassembled(f"{name} holds bytes that are not an instruction")
        linked = tuple(i if i.target is None else _linked(i, index_at.get(i.target)) for i in decoded)
        listings[name] = Listing(name, architecture(arch).first_argument, linked)
    return listings


def _linked(branch: Instruction, target: int | None) -> Instruction:
    """A branch out of the function, or into the middle of an instruction, cannot be followed."""
    return replace(branch, target=target, flow="unknown" if target is None else branch.flow)


def _machine_code(path: Path, functions: Iterable[str]) -> dict[str, bytes]:
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile
    from elftools.elf.sections import SymbolTableSection

    code = {}
    try:
        with path.open("rb") as stream:
            elf = ELFFile(stream)
            table = elf.get_section_by_name(".symtab")
            listed = table.iter_symbols() if isinstance(table, SymbolTableSection) else ()
            symbols = {symbol.name: symbol for symbol in listed if symbol["st_size"]}
            for name in functions:
                if name not in symbols:
                    raise NotDisassembled(f"the binary has no function {name}")
                section = elf.get_section(symbols[name]["st_shndx"])
                stream.seek(section["sh_offset"] + symbols[name]["st_value"] - section["sh_addr"])
                code[name] = stream.read(symbols[name]["st_size"])
    except (ELFError, FileNotFoundError) as error:
        raise NotDisassembled(f"the compiler left no readable ELF file: {error}") from error
    return code
