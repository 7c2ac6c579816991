"""Small AArch64 ELF files: programs, kernels, core files and modules."""
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Union

RELOCATABLE, EXECUTABLE, SHARED, CORE = 1, 2, 3, 4
AARCH64, ARM, X86_64 = 183, 40, 62
GLOBAL, WEAK, LOCAL, LABEL, IFUNC = 0x12, 0x22, 0x02, 0x00, 0x1A  # of symbols
TEXT_OFFSET = 0x1000  # of the code in the file
JUMP26 = 282


@dataclass
class Section:
    name: str
    type: int
    content: bytes
    flags: int = 0
    address: int = 0
    link: int = 0
    info: int = 0
    entry_size: int = 0


class Symbol(NamedTuple):
    offset: int
    size: int
    info: int = GLOBAL


def string_table(names: Sequence[str]) -> tuple[bytes, dict[str, int]]:
    table, offsets = b"\0", {}
    for name in names:
        offsets[name] = len(table)
        table += name.encode() + b"\0"
    return table, offsets


def write_elf(path: Path, code: bytes, address: int = TEXT_OFFSET, *, kind: int = SHARED,
              build_id: bytes = b"", symbols: Mapping[str, Union[int, Symbol]] = {},
              jumps: Mapping[int, str] = {}, machine: int = AARCH64,
              debug_only: bool = False, extra: Mapping[str, bytes] = {}) -> Path:
    """A bare offset is a function that runs to the end. `jumps` are branches to be relocated."""
    defined = {name: at if isinstance(at, Symbol) else Symbol(at, len(code) - at)
               for name, at in symbols.items()}
    names = [*symbols, *sorted(set(jumps.values()) - set(symbols))]
    strings, name_at = string_table(names)
    table = bytes(24) + b"".join(
        struct.pack("<IBBHQQ", name_at[name], defined[name].info, 0, 1,
                    address + defined[name].offset, defined[name].size) if name in symbols
        else struct.pack("<IBBHQQ", name_at[name], 0x10, 0, 0, 0, 0) for name in names)
    relocations = b"".join(struct.pack("<QQq", at, (names.index(name) + 1) << 32 | JUMP26, 0)
                           for at, name in jumps.items())
    note = struct.pack("<III4s", 4, len(build_id), 3, b"GNU") + build_id if build_id else b""
    sections = [Section(".text", 8 if debug_only else 1, code, flags=6, address=address),
                Section(".symtab", 2, table, link=3, info=1, entry_size=24),
                Section(".strtab", 3, strings),
                Section(".rela.text", 4, relocations, link=2, info=1, entry_size=24),
                Section(".note.gnu.build-id", 7, note, flags=2),
                *(Section(name, 1, content) for name, content in extra.items())]
    section_names, name_at = string_table([*(s.name for s in sections), ".shstrtab"])
    sections.append(Section(".shstrtab", 3, section_names))

    body, headers = b"", bytes(64)
    for s in sections:
        headers += struct.pack("<IIQQQQIIQQ", name_at[s.name], s.type, s.flags, s.address,
                               TEXT_OFFSET + len(body), len(s.content), s.link, s.info, 4,
                               s.entry_size)
        body += b"" if s.type == 8 else s.content + bytes(-len(s.content) % 8)
    segment = b"" if kind == RELOCATABLE else struct.pack(
        "<IIQQQQQQ", 1, 5, TEXT_OFFSET, address, address, 0 if debug_only else len(code),
        len(code), 0x1000)
    header = struct.pack("<16sHHIQQQIHHHHHH", b"\x7fELF\2\1\1", kind, machine, 1, address,
                         64 if segment else 0, TEXT_OFFSET + len(body), 0, 64, 56,
                         len(segment) // 56, 64, len(sections) + 1, len(sections))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((header + segment).ljust(TEXT_OFFSET, b"\0") + body + headers)
    return path
