"""Builds the Python package, with the C library inside it."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import mpi4py
from setuptools import setup
from setuptools.command.build_ext import build_ext

BINDING = "libmutex/bindings/python"


def find_mpicc() -> str:
    """That of mpi4py's MPI: the one that built it, or else the one of its environment."""
    beside = str(Path(sys.prefix, "bin", "mpicc"))
    for candidate in (os.environ.get("MPICC"), mpi4py.get_config().get("mpicc"), beside, "mpicc"):
        if candidate and shutil.which(candidate):
            return candidate
    sys.exit("libmutex needs the mpicc of the MPI that mpi4py uses; name it in MPICC")


class BuildWithMpi(build_ext):
    def build_extensions(self) -> None:
        mpicc, folder = find_mpicc(), f"{self.build_temp}/c"
        # Objects left by an earlier build may be for another MPI.
        shutil.rmtree(folder, ignore_errors=True)
        archive = f"{folder}/libmutex.a"
        settings = [f"BUILD={folder}", f"MPICC={mpicc}"]
        subprocess.run(["make", f"-j{os.cpu_count()}", archive, *settings], check=True)
        libraries = subprocess.check_output(["make", "-s", "print-libs", *settings], text=True)
        self.compiler.set_executables(
            compiler_so=[mpicc, "-O2", "-fPIC"], linker_so=[mpicc, *self.compiler.linker_so[1:]]
        )
        self.extensions[0].extra_objects = [archive]
        self.extensions[0].extra_link_args = shlex.split(libraries)
        self.force = True
        super().build_extensions()


setup(
    version=re.findall('LMX_VERSION "(.*)"', Path("include/libmutex.h").read_text("utf-8"))[0],
    packages=["libmutex"],
    package_dir={"libmutex": f"{BINDING}/libmutex"},
    package_data={"libmutex": ["py.typed"]},
    cffi_modules=[f"{BINDING}/extension.py:builder"],
    cmdclass={"build_ext": BuildWithMpi},
    options={"build": {"build_base": "build/python"}},
)
