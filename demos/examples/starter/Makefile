# Copy this folder to start an assignment.
#   make run                        with libmutex installed, and found by pkg-config
#   make run LIBMUTEX=../libmutex   with a checkout that has been built
#   make timeline RANKS=3           run it, and explain every step

MPICC ?= mpicc
MPIRUN ?= mpirun
RANKS ?= 4
CFLAGS ?= -std=c11 -Wall -Wextra -g

ifdef LIBMUTEX
LIBRARY = -I$(LIBMUTEX)/include -L$(LIBMUTEX)/build -Wl,-rpath,$(abspath $(LIBMUTEX))/build -lmutex
LMX = $(LIBMUTEX)/build/lmx
else
LIBRARY = $(or $(shell pkg-config --cflags --libs libmutex),$(error set PKG_CONFIG_PATH, or LIBMUTEX to a checkout))
LMX = $(shell pkg-config --variable=prefix libmutex)/bin/lmx
endif

# Lets Open MPI start more ranks than there are cores.
export OMPI_MCA_rmaps_base_oversubscribe = 1
export PRTE_MCA_rmaps_default_mapping_policy = :oversubscribe

.PHONY: run timeline clean

assignment: assignment.c
	$(MPICC) $(CFLAGS) $< $(LIBRARY) -o $@

run: assignment
	LMX_STALL=5 $(MPIRUN) -n $(RANKS) ./assignment

timeline: assignment
	LMX_TRACE=trace $(MPIRUN) -n $(RANKS) ./assignment
	$(LMX) show trace

clean:
	rm -rf assignment trace
