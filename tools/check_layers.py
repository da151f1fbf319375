"""Checks the structure of src/: the order of its folders, its modules, and where the public functions are.

    check_layers.py BUILD [ROOT]

BUILD is a folder in which `make all` has run. Each violation is printed, and any makes the exit code 1.
"""

import graphlib
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

# A folder includes only from itself and from the rows above its own.
LAYERS = [
    ["base"],
    ["spec"],
    ["config", "formats", "device", "comm"],
    ["data"],
    ["ops"],
    ["engine"],
    ["model"],
    ["train", "analysis"],
    ["store", "report", "check"],
    ["run"],
    ["infer"],
    ["api"],
    ["cli"],
]
ROW_OF = {folder: row for row, folders in enumerate(LAYERS) for folder in folders}

# For each source file, the headers that it includes. All paths start from src/.
Includes = dict[Path, list[Path]]


def read_includes(src: Path) -> Includes:
    """Finds a header as the compiler does: beside the file, and then in src/. Others are left out."""
    includes: Includes = {}
    for file in sorted(src.rglob("*.[ch]")):
        headers = includes[file.relative_to(src)] = []
        for name in re.findall(r'^\s*#\s*include\s*"([^"]+)"', file.read_text(), re.MULTILINE):
            found = [path.resolve() for path in (file.parent / name, src / name) if path.is_file()]
            if found and found[0].is_relative_to(src):
                headers.append(found[0].relative_to(src))
    return includes


def check_folder_order(includes: Includes) -> Iterator[str]:
    for file, headers in includes.items():
        folder = file.parts[0]
        if folder not in ROW_OF:
            yield f"src/{file} is in no folder of LAYERS"
            continue
        for header in headers:
            other = header.parts[0]
            if other != folder and folder == "cli":
                yield f"src/{file} includes {header}, and the command may use only aetrain.h"
            elif other != folder and ROW_OF.get(other, len(LAYERS)) >= ROW_OF[folder]:
                yield f"src/{file} includes {header}, and {other} is not above {folder}"


def check_cycles(includes: Includes) -> Iterator[str]:
    """A module is a .c file and the .h file of the same name."""
    users: dict[str, list[str]] = {}
    for file, headers in includes.items():
        module = str(file.with_suffix(""))
        for used in (str(header.with_suffix("")) for header in headers):
            if used != module and module not in users.setdefault(used, []):
                users[used].append(module)
    while True:
        try:
            graphlib.TopologicalSorter(users).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1]
            yield f"modules include each other: {' -> '.join(cycle)}"
            users[cycle[1]].remove(cycle[0])


def symbols(files: Iterable[Path], *options: str) -> dict[Path, set[str]]:
    """Lists all the files at once, since nm takes long to start."""
    names: dict[Path, set[str]] = {file: set() for file in files}
    listing = subprocess.check_output(["nm", "--portability", "-A", *options, *names], text=True)
    for line in listing.splitlines():
        file, _, symbol = line.rpartition(": ")
        names[Path(file)].add(symbol.split()[0])
    return names


def check_public_functions(sources: list[Path], build: Path) -> Iterator[str]:
    """Of comm/mpi.c and comm/single.c, a build has only one."""
    (exported,) = symbols([build / "libaetrain.so"], "--dynamic", "--defined-only").values()
    objects = {}
    for source in sources:
        compiled = build / "src" / source.with_suffix(".o")
        if source.parts[0] != "cli" and (source.parts[0] != "comm" or compiled.exists()):
            objects[source] = compiled
    definitions = symbols(objects.values(), "--extern-only", "--defined-only")
    uses = symbols(objects.values(), "--undefined-only")
    for source, compiled in objects.items():
        defined = definitions[compiled]
        if source.parts[0] == "api":
            for name in sorted(defined - exported):
                yield f"src/{source} defines {name}, which is neither public nor static"
            continue
        for name in sorted(defined & exported):
            yield f"src/{source} defines the public {name}, which belongs in src/api"
        for name in sorted(uses[compiled] & exported):
            yield f"src/{source} calls the public {name}"


def main(build: str, root: str = ".") -> int:
    includes = read_includes(Path(root, "src").resolve())
    sources = [file for file in includes if file.suffix == ".c"]
    violations = [
        *check_folder_order(includes),
        *check_cycles(includes),
        *check_public_functions(sources, Path(build)),
    ]
    for violation in violations:
        print(violation, file=sys.stderr)
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
