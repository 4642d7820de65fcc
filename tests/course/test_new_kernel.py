"""The kernel that `dlmlkit lab` starts."""

from pathlib import Path

import pytest
from jupyter_client.manager import run_kernel

from dlmlkit.course import serving

pytestmark = pytest.mark.slow


def test_a_cell_that_is_run_too_soon_is_explained_without_waiting_for_torch(monkeypatch):
    monkeypatch.setenv("JUPYTER_PATH", str(Path(serving.__file__).with_name("jupyter")))
    with run_kernel() as kernel:

        def advice(code, attended=True):
            heard = []
            kernel.execute_interactive(code, allow_stdin=attended, output_hook=heard.append)
            return "".join(m["content"].get("data", {}).get("text/markdown", "") for m in heard)

        for _ in range(2):
            assert "Run the cells above first" in advice("def f(x: Tensor): ...\nlesson.check(f)")
        assert advice("lesson", attended=False) == ""
        assert advice("import sys\nassert 'torch' not in sys.modules\nlight = True") == ""
        assert advice("light") == advice("1 / 0") == advice("def f(): x += 1\nf()") == ""
        assert "does not know `trian`. If it is spelt rightly" in advice("trian")
