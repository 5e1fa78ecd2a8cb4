"""usage: python -m gstcudachunk COMMAND

launch [OPTION...] LINE   gst-launch-1.0, with this package's plugin
doctor                    what this machine has, and how to get what it lacks
path                      the plugin's folder, for GST_PLUGIN_PATH of other programs
"""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import NoReturn

from ._errors import Error
from ._line import with_long_names
from ._loading import BUNDLED_PLUGIN, GET_GSTREAMER, load, nvidia_folders
from ._native import gst, library, own_object


def launch(arguments: list[str]) -> NoReturn:
    program = shutil.which("gst-launch-1.0")
    if program is None:
        raise Error(f"gst-launch-1.0 is not on the PATH. {GET_GSTREAMER}")
    # Unlike the program, this also takes the whole line as one word.
    if arguments and "!" in arguments[-1] and all(word.startswith("-") for word in arguments[:-1]):
        try:
            arguments = arguments[:-1] + shlex.split(arguments[-1])
        except ValueError as error:
            raise Error(f"The line cannot be read. {error}.") from None
    words = [
        word if before.endswith("=") or " " in word else with_long_names(word)
        for before, word in zip(["", *arguments], arguments, strict=False)
    ]
    options = [f"--gst-plugin-load={BUNDLED_PLUGIN}"] if BUNDLED_PLUGIN.exists() else []
    # The plugin asks the python3 on the PATH for ONNX Runtime.
    searched = {"PATH": [Path(sys.executable).parent], "LD_LIBRARY_PATH": nvidia_folders()}
    environment = {
        name: os.pathsep.join(filter(None, (*map(str, folders), os.environ.get(name))))
        for name, folders in searched.items()
    }
    os.execve(program, [program, *options, *words], {**os.environ, **environment})


def doctor() -> int:
    unused = load()
    return int(library.cudachunk_python_doctor(unused and os.fsencode(unused)))


def print_path() -> int:
    load()
    plugin = own_object(gst.gst_registry_find_plugin(gst.gst_registry_get(), b"cudachunk"))
    print(os.path.dirname(os.fsdecode(gst.gst_plugin_get_filename(plugin))))
    return 0


def main(arguments: list[str]) -> int:
    try:
        match arguments:
            case ["launch", _, *_]:
                launch(arguments[1:])
            case ["doctor"]:
                return doctor()
            case ["path"]:
                return print_path()
    except Error as error:
        print(error, file=sys.stderr)
        return 1
    asks = not {"-h", "--help"}.isdisjoint(arguments)
    print(__doc__, end="", file=sys.stdout if asks else sys.stderr)
    return 0 if asks else 2


def doctor_script() -> int:
    """The program cudachunk-doctor."""
    return main(["doctor", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
