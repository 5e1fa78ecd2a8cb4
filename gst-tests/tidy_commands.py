"""Rewrites a build's compile commands for clang-tidy, which cannot read GCC's precompiled headers.

usage: tidy_commands.py CLANG BUILD OUT
"""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def main(clang: str, build: Path, out: Path) -> None:
    precompiles = []
    entries = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        pch = out / (Path(entry["output"]).parent.name + ".pch")
        if entry["output"].endswith(".gch"):
            flags = re.sub(r"^.*?(?= -I)| -MD .*", "", entry["command"])
            output = f"-fpch-instantiate-templates -x c++-header -o '{pch}' '{entry['file']}'"
            precompiles.append(f"{clang} {flags} {output}")
        else:
            gcc_pch = r"-fpch-preprocess -include \S+"
            entry["command"] = re.sub(gcc_pch, f"-include-pch '{pch}'", entry["command"])
            entries.append(entry)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda line: subprocess.check_call(line, shell=True, cwd=build), precompiles))
    (out / "compile_commands.json").write_text(json.dumps(entries))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
