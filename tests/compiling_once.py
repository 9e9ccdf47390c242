"""Many tests compile the same harness and the same few benchmarks. Import `compile_once` to share them."""

import pytest

from calib.toolchain.compiler import Compiler

_made = {}


@pytest.fixture(autouse=True)
def compile_once(monkeypatch):
    really_run = Compiler.run

    def run(compiler, arguments, folder):
        made = folder / arguments[arguments.index("-o") + 1]
        inputs = [*(folder / word for word in arguments), *sorted(folder.glob("harness/*.[ch]"))]
        texts = [path.read_bytes() for path in inputs if path != made and path.is_file()]
        key = (compiler.command, *arguments, *texts)
        if key not in _made:
            really_run(compiler, arguments, folder)
            _made[key] = made.read_bytes()
        made.write_bytes(_made[key])
        made.chmod(0o755)

    monkeypatch.setattr(Compiler, "run", run)
