"""Reading the members of a tar archive that may be cut short or damaged."""

import mmap
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def whole_members(path: Path, prefix: str) -> Iterator[tarfile.TarInfo]:
    """Yield each member whose header and content are there. After damage, go on at the next name with this prefix."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        offset = 0
        while offset >= 0:
            file.seek(offset)
            with suppress(tarfile.TarError), tarfile.open(fileobj=file, mode="r:") as archive:
                for member in archive:
                    if member.offset_data + member.size <= len(content):
                        yield member
                        offset = member.offset_data + member.size - 1
            offset = content.find(prefix.encode(), offset + 1)  # a header begins with its member's name


def ends_after(path: Path, member: tarfile.TarInfo) -> bool:
    """Whether this member is followed by the end marker that a finished archive has, which is all zeros."""
    with path.open("rb") as file:
        file.seek(member.offset_data + member.size)
        rest = file.read(4 * tarfile.BLOCKSIZE)
    return 2 * tarfile.BLOCKSIZE <= len(rest) < 3 * tarfile.BLOCKSIZE and not any(rest)
