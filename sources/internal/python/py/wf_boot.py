"""The argument of `python -c`: installs the worker's modules from memory, and runs it.

Nothing is written to disk. The script's directory leaves sys.path first, so that a project's
own json.py or queue.py can't stand in for what the worker imports.
"""

import sys

sys.path[:] = [entry for entry in sys.path if entry]


def main() -> None:
    import json
    import types

    if tuple(sys.version_info) < (3, 9):
        sys.exit("wf needs Python 3.9 or newer, and this is " + sys.version.split()[0])
    setup = json.loads(sys.stdin.buffer.readline())
    # Each imports only those before it.
    parts = "authoring files values records simple shapes nodes project worker"
    for part in parts.split():
        name = "wf_" + part
        module = sys.modules[name] = types.ModuleType(name)
        exec(compile(setup["modules"][name], "<wf>/" + name, "exec"), vars(module))
    sys.modules["wf_worker"].serve(setup)


if __name__ == "__main__":
    main()
