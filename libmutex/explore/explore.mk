# The library that `lmx explore` preloads. It needs 64-bit Linux. Included by the Makefile, after recorder.mk.

ifeq ($(shell uname -s) $(shell getconf LONG_BIT),Linux 64)
# The recorder's wrappers, without what they stand on in a real run.
REAL_RUN := $(addprefix libmutex/recorder/,session.c $(addprefix process/,pauses.c tasks.c thread.c watcher.c writer.c))
EXPLORER_OBJECTS := $(call objects,$(call sources,libmutex/explore libmutex/base) libmutex/mpi/transport/job.c \
                                   $(filter-out $(REAL_RUN),$(call sources,libmutex/recorder)))

RECORDERS += $(BUILD)/libmutex-explore.so

all: $(BUILD)/libmutex-explore.so

# Of two weak definitions the first wins, so the refusals come last.
$(BUILD)/libmutex-explore.so: $(EXPLORER_OBJECTS) $(BUILD)/generated/refused.o
	$(STEP) $(MPICC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-Bsymbolic-functions,-z,now $^ -pthread -ldl -lm -o $@

$(BUILD)/generated/refused.o: libmutex/explore/refused.sh | has-mpi
	$(STEP) echo '#include <mpi.h>' | $(MPICC) -E -x c - | sh $< >$(@:.o=.c)
	$(Q)$(MPICC) -fPIC -c $(@:.o=.c) -o $@

$(BUILD)/objects/libmutex/explore/%.o: INTERNAL_FLAGS += -ftls-model=initial-exec

-include $(EXPLORER_OBJECTS:.o=.d)
endif
