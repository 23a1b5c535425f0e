import importlib.util
import os
import subprocess
import sys
import textwrap
from types import SimpleNamespace

import pytest

import txlane
from txlane import _native

DEVICES = ["cpu"] if _native.why_no_gpu() else ["cpu", "gpu"]


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["TXLANE_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


def users_faults(code):
    return {(one.classes[0], *one[2:]) for one in code.faults.values()} - {
        ("builtins:RuntimeError", *one[2:]) for one in code.faults.values()
    }


@pytest.fixture(scope="session", autouse=True)
def also_for_a_gpu():
    """With no GPU, numba-cuda still compiles each body, and must find the same dtype and faults."""
    if "gpu" in DEVICES or importlib.util.find_spec("numba_cuda") is None:
        yield
        return
    from txlane import _compiler

    def twice(function, signature, usual=_compiler.compile_body):
        if signature.architecture != 0:
            return usual(function, signature)
        for_gpu = signature._replace(architecture=90)
        try:
            made = usual(function, signature)
        except txlane.Error:
            usual(function, for_gpu)  # The test then checks this compiler's message.
            raise
        code, *_ = usual(function, for_gpu)
        assert (code.result, code.argument_words) == (made[0].result, made[0].argument_words)
        assert users_faults(code) == users_faults(made[0])
        return made

    device = SimpleNamespace(compute_capability=(9, 0))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_compiler, "compile_body", twice)
        patch.setattr("numba.cuda.dispatcher.get_current_device", lambda: device)
        yield


@pytest.fixture(scope="session", params=DEVICES)
def device(request):
    return request.param


@pytest.fixture(scope="session")
def rt(device):
    return txlane.Runtime(device)


class InEpochs(txlane.Runtime):
    _epoch = 64


@pytest.fixture(scope="session", params=["rounds", "epochs", "ranks"])
def any_rt(request, device):
    """A runtime for each engine."""
    if request.param == "epochs":
        return InEpochs(device)
    return txlane.Runtime(device, ranks=3 if request.param == "ranks" else 1)


@pytest.fixture
def script(tmp_path):
    """Runs a program in a new process, and returns what it printed."""

    def run(text, *before, **environment):
        path = tmp_path / "program.py"
        path.write_text(textwrap.dedent(text))
        done = subprocess.run(
            [*before, sys.executable, "-B", path],
            capture_output=True,
            text=True,
            check=False,
            timeout=240,
            env=os.environ | environment,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    return run
