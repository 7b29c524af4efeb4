# The library that `lmx record` preloads. It needs Linux. Included by the Makefile.

ifeq ($(shell uname -s),Linux)
RECORDERS := $(BUILD)/libmutex-record.so $(BUILD)/libmutex-record.a
RECORDER_OBJECTS := $(call objects,$(call sources,libmutex/recorder libmutex/base) libmutex/trace/folder.c libmutex/recording/activity.c \
                                   $(addprefix libmutex/mpi/transport/,job.c launch.c))

all: $(RECORDERS)

$(BUILD)/libmutex-record.so: $(RECORDER_OBJECTS)
	$(STEP) $(MPICC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-Bsymbolic-functions $^ -pthread -ldl -o $@

# In one piece, and with only the wrappers visible, so that it links beside libmutex.a.
$(BUILD)/libmutex-record.a: $(RECORDER_OBJECTS)
	$(STEP) $(LD) -r $^ -o $(BUILD)/objects/recorder.o && objcopy --localize-hidden $(BUILD)/objects/recorder.o
	$(Q)rm -f $@ && $(AR) rcs $@ $(BUILD)/objects/recorder.o

$(BUILD)/objects/libmutex/recorder/%.o: INTERNAL_FLAGS += -ftls-model=initial-exec -fno-omit-frame-pointer

-include $(RECORDER_OBJECTS:.o=.d)
endif
