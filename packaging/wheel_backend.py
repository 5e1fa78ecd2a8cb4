"""Builds the wheel with the plugin inside, for pip and any other front end of PEP 517.

Meson builds the plugin, flit packs it with the package, and auditwheel adds the libraries of the
stores. GStreamer's own stay outside, so that the process has one copy of them.
"""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from flit_core import buildapi

ROOT = Path(__file__).absolute().parents[1]
LIBRARY = "libgstcudachunk-1.0.so.0"
PLUGIN = "libgstcudachunk.so"

# The extras name libraries of this version.
CUDA = 13
COMPILER = f"cuda-toolkit[nvcc,cudart,cccl,nvtx,nvrtc,cufft,cublas]=={CUDA}.0.*"

# Where the extras put those, as the library sees them from any program.
NVIDIA = f"$ORIGIN/../../nvidia/cu{CUDA}/lib:$ORIGIN/../../nvidia/libnvcomp/lib64"

SYSTEM = (
    "libgstreamer-*",
    "libgstbase-*",
    "libgstaudio-*",
    "libgstvideo-*",
    "libgobject-*",
    "libglib-*",
)


class UnsupportedOperation(Exception):
    """Its name is that of PEP 517."""


def get_requires_for_build_wheel(config_settings: object = None) -> list[str]:
    _check_libraries()
    tools = [] if _has_system_meson() else ["meson>=1.0", "ninja"]
    return tools if _installed_nvcc() else [*tools, COMPILER]


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    with _inside(ROOT / "python"):
        return str(buildapi.prepare_metadata_for_build_wheel(metadata_directory))


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    # The build folder lies where ./dev has its own, so that ccache serves both.
    with tempfile.TemporaryDirectory(prefix="build-wheel-", dir=ROOT) as folder:
        build = Path(folder)
        _compile(build)
        source = Path(shutil.copytree(ROOT / "python", build / "python"))
        _add_plugin(build / "plugins", source / "gstcudachunk" / "native")
        with _inside(source):
            bare = build / buildapi.build_wheel(folder)
        excluded = [f"--exclude={pattern}" for pattern in SYSTEM]
        _run(
            sys.executable, "-m", "auditwheel", "repair", *excluded, "-w", build / "repaired", bare
        )
        (repaired,) = (build / "repaired").iterdir()
        _run(sys.executable, "-m", "wheel", "unpack", "-d", build / "unpacked", repaired)
        (unpacked,) = (build / "unpacked").iterdir()
        _add_licences(unpacked, build / "plugins" / LIBRARY)
        _run(sys.executable, "-m", "wheel", "pack", "-d", wheel_directory, unpacked)
        return repaired.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("meson dist makes the archive of the sources.")


def _check_libraries() -> None:
    """Meson would name only the first, or leave out what needs it."""
    missing = [name for name in ("g++", "pkg-config") if shutil.which(name) is None]
    for line in (ROOT / "packaging" / "libraries").read_text().split():
        name, package = line.split(":")
        if "pkg-config" in missing or subprocess.run(["pkg-config", "--exists", name]).returncode:
            missing.append(package)
    if missing:
        sys.exit(
            f"The build lacks these of Debian's packages, or your system's equivalents:\n"
            f"  sudo apt install {' '.join(missing)}"
        )


def _installed_nvcc() -> Path | None:
    """That of the toolkit or of NVIDIA's wheel, if it has the right version."""
    wheels = (f"{site}/nvidia/cu{CUDA}/bin/nvcc" for site in sys.path)
    found = filter(None, map(shutil.which, ("nvcc", "/usr/local/cuda/bin/nvcc", *wheels)))
    return next(
        (Path(nvcc) for nvcc in found if f"release {CUDA}." in _output(nvcc, "--version")), None
    )


def _system_environment() -> dict[str, str]:
    """pip isolates a build through PYTHONPATH, which hides a system's Meson from itself."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def _has_system_meson() -> bool:
    probe = "meson --version && ninja --version"
    return not subprocess.run(
        probe, shell=True, env=_system_environment(), capture_output=True
    ).returncode


def _compile(build: Path) -> None:
    if (nvcc := _installed_nvcc()) is None:
        sys.exit(f"Building gstcudachunk needs nvcc {CUDA}: pip install '{COMPILER}'")
    environment = _system_environment() if _has_system_meson() else dict(os.environ)
    environment["PATH"] = f"{nvcc.parent}{os.pathsep}{environment['PATH']}"
    options = ["-Dcuda=enabled", "-Ddebug=false", "-Dshort-names=false", "-Dtests=disabled"]
    # The builder's toolkit may lie in a temporary folder, from which nothing must be loaded later.
    options += ["-Dcuda-libdir=/usr/local/cuda/lib64"]
    options += shlex.split(os.environ.get("CUDACHUNK_PACKAGE_OPTIONS", ""))
    subprocess.run(["meson", "setup", build, ROOT, *options], env=environment, check=True)
    subprocess.run(["ninja", "-C", build, f"plugins/{PLUGIN}"], env=environment, check=True)


def _add_plugin(built: Path, native: Path) -> None:
    (native / "gstreamer-1.0").mkdir(parents=True)
    for file, folders in (
        (native / LIBRARY, NVIDIA),
        (native / "gstreamer-1.0" / PLUGIN, "$ORIGIN/.."),
    ):
        _run("strip", "-o", file, built / file.name)
        _run("patchelf", "--set-rpath", folders, file)


def _add_licences(wheel: Path, library: Path) -> None:
    """Ours, and on Debian and Ubuntu that of each library that has been added."""
    (info,) = wheel.glob("*.dist-info")
    (licences := info / "licenses").mkdir(exist_ok=True)
    shutil.copy(ROOT / "LICENSE", licences)
    if shutil.which("dpkg-query") is None:
        return
    added = {re.sub(r"-[0-9a-f]{8}\.", ".", file.name) for file in wheel.glob("*.libs/*")}
    needed = (
        Path(path).resolve().name for path in re.findall(r"=> (/\S+)", _output("ldd", library))
    )
    for name in added.intersection(needed):
        package = _output("dpkg-query", "--search", f"*/{name}").partition(":")[0]
        if (copyright := Path("/usr/share/doc", package, "copyright")).is_file():
            shutil.copy(copyright, licences / package)


@contextlib.contextmanager
def _inside(folder: Path) -> Iterator[None]:
    earlier = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(earlier)


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def _output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout
