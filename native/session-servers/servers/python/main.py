"""Patchbay's Python session: a supervisor that speaks MCP, and a worker process that evaluates code."""

import os
import sys


def main() -> None:
    sys.dont_write_bytecode = True
    here = os.path.dirname(os.path.abspath(__file__))
    user_path = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    preloaded = set(sys.modules)

    # PYTHONPATH may name a project that has its own `json.py`, so the standard library goes first for now.
    extra = {os.path.abspath(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep)}
    sys.path[:] = [here, *sorted(user_path, key=lambda entry: entry in extra)]

    if sys.argv[1:] == ["worker"]:
        import worker

        worker.serve(user_path, preloaded)
    else:
        import supervisor

        supervisor.serve([sys.executable, "-u", os.path.join(here, "main.py"), "worker"])


if __name__ == "__main__":
    main()
