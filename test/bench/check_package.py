"""Imports every module of a package, since its tests may not, and then runs the tests."""

import importlib
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path.cwd()))
for path in sorted(Path(sys.argv[1]).rglob("*.py")):
    importlib.import_module(".".join(path.with_suffix("").parts).removesuffix(".__init__"))
sys.exit(pytest.main(["-qq", "--exitfirst", "--tb=line", "-p", "no:cacheprovider", "tests"]))
