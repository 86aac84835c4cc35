"""Checks that includes go one way.

Each folder of src/ with a CMakeLists.txt is a part, which names its public headers and the parts that it uses. A file
may include only its own part's headers and those of the parts that it uses, directly or through others. A public header
may include no internal one, nor may the files that run a job's stages, and a part may use only parts that
src/CMakeLists.txt adds before it.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SOURCE_SUFFIXES = {".cpp", ".hpp", ".cu", ".cuh"}
# Users must be able to do all that these do.
MADE_OF_PUBLIC_STAGES = {"src/pipeline/reconstructor/frame_maker.cpp", "src/specular/reconstruct.cpp"}
KEYWORDS = {"HEADERS", "USES", "LINKS", "APART", "NOT_INSTALLED"}


@dataclass
class Part:
    files: list[Path]
    uses: list[str]


def read_part(root: Path, folder: Path) -> Part:
    call = re.search(r"^vrecon_part\((.*?)\)$", (folder / "CMakeLists.txt").read_text(), re.S | re.M)
    fields: dict[str, list[str]] = {keyword: [] for keyword in KEYWORDS}
    keyword = ""
    for word in call[1].split() if call else []:
        if word in KEYWORDS:
            keyword = word
        else:
            fields[keyword].append(word)
    own_files = [file for file in sorted(folder.rglob("*")) if file.suffix in SOURCE_SUFFIXES]
    return Part(own_files + [root / "include/vrecon" / header for header in fields["HEADERS"]], fields["USES"])


def read_parts(root: Path) -> dict[str, Part]:
    """Returns the parts by their folders, in the order that the build adds them in."""
    listing = (root / "src/CMakeLists.txt").read_text()
    lists = re.findall(r"^\s*(?:foreach\(folder IN ITEMS|add_subdirectory\()([\w/\s]+)\)", listing, re.M)
    return {name: read_part(root, root / "src" / name) for name in " ".join(lists).split()}


def included_files(root: Path, file: Path) -> Iterator[Path]:
    text = file.read_text()
    yield from (root / "include" / name for name in re.findall(r"^#include <(vrecon/.+?)>", text, re.M))
    yield from (root / "src" / name for name in re.findall(r'^#include "(.+?\.(?:hpp|cuh))"', text, re.M))


def find_faults(root: Path) -> Iterator[str]:
    parts = read_parts(root)
    owners = {file: name for name, part in parts.items() for file in part.files}
    for file in sorted([*(root / "src").rglob("*"), *(root / "include").rglob("*")]):
        if file.suffix in SOURCE_SUFFIXES and file not in owners:
            yield f"{file.relative_to(root)} belongs to no part"

    allowed: dict[str, set[str]] = {}
    for name, part in parts.items():
        yield from (f"{name} uses {used}, which does not come before it" for used in part.uses if used not in allowed)
        allowed[name] = {name}.union(*(allowed.get(used, set()) for used in part.uses))
        for file in part.files:
            is_public = file.is_relative_to(root / "include") or str(file.relative_to(root)) in MADE_OF_PUBLIC_STAGES
            for header in included_files(root, file):
                inclusion = f"{file.relative_to(root)} includes {header.relative_to(root)}"
                if header not in owners:
                    yield f"{inclusion}, which is in no part"
                elif owners[header] not in allowed[name]:
                    yield f"{inclusion}, but {name} does not use {owners[header]}"
                elif is_public and header.is_relative_to(root / "src"):
                    yield f"{inclusion}, which is not installed"


if __name__ == "__main__":
    faults = list(find_faults(Path(__file__).resolve().parents[1]))
    sys.exit("\n".join(faults) if faults else 0)
