"""From a module's text to a function in memory. Object code is kept on disk, by a digest."""

import functools
import hashlib
import threading
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from .disk import read, write

_lock = threading.Lock()


class Code:
    """The `entry` of some object code, which can be called for as long as this lives."""

    def __init__(self, code: bytes) -> None:
        with _lock:
            self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine(False))
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
            self._engine.finalize_object()
            self.address: int = self._engine.get_function_address("entry")


def object_code(text: str, folder: Path | None = None, *, optimise: bool = True) -> bytes:
    with _lock:
        name = hashlib.sha256(f"{host()} {optimise}\n{text}".encode()).hexdigest()[:32]
        path = folder and folder / f"{name}.o"
        if (code := read(path) if path else None) is None:
            code = _object_code(text, optimise)
            if path:
                write(path, code)
        return code


@functools.cache
def host() -> tuple[str, str, str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features, llvmlite.__version__


def _machine(optimise: bool) -> Any:
    triple, cpu, features, _ = host()
    target = llvm.Target.from_triple(triple)
    return target.create_target_machine(
        cpu, features, opt=2 * optimise, codemodel="jitdefault", jit=True
    )


def _object_code(text: str, optimise: bool) -> bytes:
    machine, context = _machine(optimise), llvm.create_context()
    with llvm.parse_assembly(text, context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        if optimise:
            options = llvm.create_pipeline_tuning_options(speed_level=2)
            options.loop_unrolling = options.loop_vectorization = False  # loops here are short
            builder = llvm.create_pass_builder(machine, options)
            builder.getModulePassManager().run(module, builder)
        return bytes(machine.emit_object(module))
