import pytest

from calib.core.discovery import methods_in
from calib.core.errors import CalibError


def test_two_modules_cannot_define_one_method(tmp_path, monkeypatch):
    (tmp_path / "twins").mkdir()
    for name in ("first", "second"):
        (tmp_path / "twins" / f"{name}.py").write_text("from calib.backends.cpu.methods.clock import methods")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(CalibError, match=r"second\.py defines a second method 'clock'"):
        methods_in("twins")
