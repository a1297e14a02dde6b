"""Runs the requested tests with pytest if this interpreter has it, else with unittest."""

import faulthandler
import importlib.util
import sys

import patchbay_events


def main() -> int:
    faulthandler.enable()
    if importlib.util.find_spec("pytest") is None:
        import patchbay_unittest

        status = patchbay_unittest.main()
    else:
        import pytest

        # By name, so that pytest imports the plugin itself, here and in any workers.
        status = int(pytest.main(patchbay_events.pytest_arguments()))
        if status == pytest.ExitCode.NO_TESTS_COLLECTED:
            status = 0
    return status


if __name__ == "__main__":
    sys.exit(main())
