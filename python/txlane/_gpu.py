"""Joins a body's LTO-IR to one engine's kernel, with NVRTC and nvJitLink. It needs no GPU."""

import hashlib
from pathlib import Path

from . import _cache, _native
from ._code import Code, Signature, symbol_of
from ._layout import words_in

# By the kinds of their attempts.
ENGINES = {
    "read_at_rest": "round_kernel<read_at_rest>",
    "short_locking": "round_kernel<short_attempt>",
    "locking": "round_kernel<attempt>",
    "discovery": "discovery_kernel",
    "execution": "execution_kernel",
    "relay": "relay_kernel",
    "distributed": "step_kernel",
}


def _source(code: Code, updating: bool, input_words: int, result_size: int, engine: str) -> str:
    sizes = f"{max(code.argument_words, 1)}, {input_words}, {result_size}, {str(updating).lower()}"
    program = f"program<gpu_body<{sizes}>>"
    if engine == "distributed":
        program = (
            f"travelling_program<gpu_body<{sizes}>, {input_words}, {words_in(result_size) or 1}>"
        )
    return "\n".join(
        [
            f"#define TXLANE_DETAIL_ONLY_ATTEMPT {engine}",
            '#include "kernel.hpp"',
            "namespace txlane::detail::python {",
            *(f"TXLANE_PYTHON_VERB({symbol_of(verb)}, {verb})" for verb in code.verbs),
            f"using chosen_engine = {ENGINES[engine]};",
            f"using chosen_program = {program};",
            "TXLANE_PYTHON_KERNEL(chosen_engine, chosen_program)",
            "}",
        ]
    )


def _compile(source: str, target: str) -> bytes:
    from cuda import core, pathfinder

    folders = [
        Path(__file__).with_name("cpp"),
        Path(_native.__file__).with_name("include"),
        *(pathfinder.find_nvidia_header_directory(part) for part in ("cccl", "cudart")),
    ]
    if None in folders:
        raise _native.Error("CUDA's headers are missing; install txlane[cuda]")
    options = core.ProgramOptions(
        name="txlane_kernel.cu",
        arch=target,
        std="c++20",
        include_path=[str(folder) for folder in folders],
        device_as_default_execution_space=True,
        link_time_optimization=True,
        fma=False,
    )
    return bytes(core.Program(source, "c++", options).compile("ltoir").code)


def _link(parts: list[bytes], target: str) -> bytes:
    # cuda.core spells the last option in a way that CUDA 13.0 refuses.
    from cuda.bindings import nvjitlink

    options = [f"-arch={target}", "-lto", "-fma=0"]
    linker = nvjitlink.create(len(options), options)
    try:
        for number, part in enumerate(parts):
            nvjitlink.add_data(linker, nvjitlink.InputType.LTOIR, part, len(part), f"part{number}")
        nvjitlink.complete(linker)
        cubin = bytearray(nvjitlink.get_linked_cubin_size(linker))
        nvjitlink.get_linked_cubin(linker, cubin)
        return bytes(cubin)
    except nvjitlink.nvJitLinkError as error:
        log = bytearray(nvjitlink.get_error_log_size(linker))
        nvjitlink.get_error_log(linker, log)
        raise _native.Error(f"linking a body failed: {log.decode().strip(chr(0))}") from error
    finally:
        nvjitlink.destroy(linker)


def kernel(
    code: Code, signature: Signature, input_words: int, result_size: int, engine: str
) -> bytes:
    """Its cubin. Bodies with the same verbs and sizes share what NVRTC makes."""
    source = _source(code, signature.updating, input_words, result_size, engine)
    target = f"sm_{signature.architecture}"

    def make() -> bytes:
        engine_code = _cache.cached((source, target), lambda: _compile(source, target))
        return _link([engine_code, code.binary], target)

    return _cache.cached((source, target, hashlib.sha256(code.binary).digest()), make)
