"""Holds an sdist and a wheel to what they should contain: check_contents.py CHECKOUT SDIST WHEEL"""

import sys
import tarfile
import zipfile
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path


def differences(archive: str, found: set[str], expected: set[str]) -> list[str]:
    missing = [f"{archive} lacks {name}" for name in sorted(expected - found)]
    return missing + [f"{archive} should not hold {name}" for name in sorted(found - expected)]


def main(checkout: Path, sdist: str, wheel: str) -> int:
    def files(*patterns: str) -> set[str]:
        return {path.relative_to(checkout).as_posix() for pattern in patterns for path in checkout.glob(pattern)}

    package = files("merc/**/*.py", "merc/**/*.pyi", "merc/report/*.css", "merc/report/*.js")
    package |= {"merc/py.typed", "merc/syntax/grammar.lark"}
    templates, kernels = files("spec/*.mcrl2"), files("merc/_core/**/*.pyx")
    sources = package | templates | kernels | files("merc/_core/**/*.pxd", "merc/_core/**/*.h")
    built = {"merc/_core/kernels" + EXTENSION_SUFFIXES[0]}
    built |= {"merc/syntax/grammar.tables", *(f"merc/{name}" for name in templates)}

    with tarfile.open(sdist) as tar:
        in_sdist = {member.name.partition("/")[2] for member in tar if member.isfile()}
    with zipfile.ZipFile(wheel) as archive:
        in_wheel = {name for name in archive.namelist() if ".dist-info/" not in name and not name.endswith("/")}
    faults = differences("the sdist", {name for name in in_sdist if name.startswith(("merc/", "spec/"))}, sources)
    faults += differences("the wheel", in_wheel, package | built)
    print("\n".join(faults) or f"The sdist has {len(in_sdist)} files and the wheel {len(in_wheel)}, as they should.")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2], sys.argv[3]))
