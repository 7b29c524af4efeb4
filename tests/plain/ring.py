"""For `lmx record`: a token ring on mpi4py, which passes the token too soon if given an argument."""

import sys
import time

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank, size = comm.rank, comm.size
for lap in range(3):
    if rank or lap:
        comm.recv(source=MPI.ANY_SOURCE)
    print("rank", rank, "entering")
    if rank + 1 < size or lap < 2:
        comm.send(("TOKEN", lap, 0.5), dest=(rank + 1) % size, tag=1)
    if sys.argv[1:]:
        time.sleep(0.01)
    print("rank", rank, "leaving")
assert comm.allreduce(1) == size
