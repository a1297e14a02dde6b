"""Python imports this as it starts. It begins the debugging or the inspection, and then runs the file that it hides."""

import importlib.machinery
import importlib.util
import os
import sys


def run_hidden_file() -> None:
    here = os.path.dirname(__file__)
    spec = importlib.machinery.PathFinder.find_spec(
        __name__, [folder for folder in sys.path if folder != here]
    )
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


run_hidden_file()
if os.environ.get("PATCHBAY_DEBUGPY"):
    import patchbay_debug

    patchbay_debug.start()
elif os.path.exists(os.path.join(os.path.dirname(__file__), "request.json")):
    import patchbay_inspect

    patchbay_inspect.start()
