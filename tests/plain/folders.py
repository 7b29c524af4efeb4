"""Changes files and folders in many ways, and prints what it sees. It starts with old/a and old/deep/b."""

import os
import shutil
import tempfile
from pathlib import Path

from mpi4py import MPI


def tell(action, *arguments):
    try:
        action(*arguments)
    except OSError as error:
        print("saw", action.__name__, os.strerror(error.errno))
    tree = sorted(Path().glob("[lo]*/**/*"))
    print("saw", [(str(p), p.is_dir() or p.read_text()) for p in tree], sorted(os.listdir("old")))


if MPI.COMM_WORLD.rank == 0:
    tell(os.makedirs, "logs/today")
    tell(os.mkdir, "logs/")
    tell(os.mkdir, "missing/logs")
    tell(Path("logs/today/../x").write_text, "one")
    tell(Path("logs/x/y").write_text, "two")
    tell(Path("logs").write_text, "three")
    tell(shutil.copy2, "old/a", "logs")
    tell(os.rmdir, "logs")
    tell(os.rmdir, "old/deep")
    tell(os.unlink, "logs/today")
    tell(os.truncate, "old/a", 1)
    tell(os.chmod, "old/deep/b", 0o600)
    print("saw", oct(os.stat("old/deep/b").st_mode))
    tell(Path("old/deep/b").touch)
    tell(os.unlink, "old/link")
    tell(os.replace, "logs/x", "old/new")
    tell(os.rename, "old/new", "old/new")
    tell(shutil.rmtree, "old/deep")
    tell(os.mkdir, "old/deep")
    tell(shutil.rmtree, "logs")
    with tempfile.TemporaryDirectory(dir="old") as folder:
        Path(folder, "x").touch()
    tell(os.mkdir, "logs")
MPI.COMM_WORLD.barrier()
os.makedirs("logs", exist_ok=True)
Path("logs", str(MPI.COMM_WORLD.rank)).write_text("done")
