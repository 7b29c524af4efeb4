"""Ricart and Agrawala's algorithm with a receiving thread. Its arguments choose how it waits, and a bug."""

import random
import sys
import threading
import time

from mpi4py import MPI

REQUEST, ACK, DONE = 1, 2, 3
world = MPI.COMM_WORLD
state = threading.Condition()
clock, mine, acks, deferred = 0, None, 0, []


def receive():
    global clock, acks
    finished, status = 0, MPI.Status()
    while finished < world.size:
        theirs = world.recv(status=status)
        with state:
            clock = max(clock, theirs[0])
            if (
                status.tag == REQUEST
                and mine
                and (mine[0] < theirs[0] if "tie" in sys.argv else mine < theirs)
            ):
                deferred.append(status.source)
            elif status.tag == REQUEST:
                world.send((clock,), status.source, ACK)
            acks += status.tag == ACK
            finished += status.tag == DONE
            state.notify()


receiver = threading.Thread(target=receive)
receiver.start()
for _ in range(2):
    time.sleep(0.01 * world.rank + 0.001 * random.random())
    with state:
        clock += 1
        mine, acks = (clock, world.rank), 0
        for other in set(range(world.size)) - {world.rank}:
            world.send(mine, other, REQUEST)
        if "spins" not in sys.argv:
            state.wait_for(lambda: acks == world.size - 1)  # noqa: B023 (the other thread counts)
    while acks < world.size - 1:
        pass
    print(f"[{world.rank}] entering")
    time.sleep(0.005)
    print(f"[{world.rank}] leaving")
    with state:
        mine = None
        while deferred:
            world.send((clock,), deferred.pop(), ACK)
for other in range(world.size):
    world.send((0,), other, DONE)
receiver.join()
