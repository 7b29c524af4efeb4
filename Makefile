# `make help` lists the targets. All output goes under $(BUILD).

BUILD ?= build
MPICC ?= mpicc
CFLAGS ?= -O2 -g
# A compiler cache, such as ccache.
CCACHE ?=

# The launcher that goes with the compiler: mpicc.mpich gives mpirun.mpich.
MPIRUN ?= $(if $(findstring mpicc,$(notdir $(MPICC))),$(if $(findstring /,$(MPICC)),$(dir $(MPICC)))$(subst mpicc,mpirun,$(notdir $(MPICC))),mpirun)

MPICXX ?= $(subst mpicc,mpicxx,$(MPICC))
CXXFLAGS ?= $(CFLAGS)
PREFIX ?= /usr/local

VERSION := $(shell sed -n 's/.*define LMX_VERSION "\(.*\)"/\1/p' include/libmutex.h)
MAJOR := $(firstword $(subst ., ,$(VERSION)))

ifeq ($(shell uname -s),Darwin)
SHARED := libmutex.dylib
SHARED_MAJOR := libmutex.$(MAJOR).dylib
SHARED_FULL := libmutex.$(VERSION).dylib
SHARED_FLAGS := -dynamiclib -Wl,-install_name,@rpath/$(SHARED_MAJOR)
POSIX := -D_DARWIN_C_SOURCE
else
SHARED := libmutex.so
SHARED_MAJOR := libmutex.so.$(MAJOR)
SHARED_FULL := libmutex.so.$(VERSION)
SHARED_FLAGS := -shared -Wl,-soname,$(SHARED_MAJOR) -Wl,-z,nodelete # threads call into it as they end
POSIX := -D_XOPEN_SOURCE=700
endif

# Handlers and MPI callbacks have fixed signatures, and tables leave their last fields zero.
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
            -Wno-unused-parameter -Wno-missing-field-initializers
PUBLIC_FLAGS = -std=c11 $(POSIX) -Iinclude -pthread $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
INTERNAL_FLAGS = $(PUBLIC_FLAGS) -Ilibmutex -Idemos -Idemos/lmx -DLMX_MPIRUN='"$(MPIRUN)"'
PUBLIC_CXXFLAGS = -std=c++17 -Iinclude -pthread -Wall -Wextra $(CPPFLAGS) $(CXXFLAGS)
CXX_HEADERS := include/libmutex.hpp include/libmutex/guarded.hpp
LIBS = -pthread -ldl $(HWLOC_LIBS)

# Asked only when needed, since `setup` may install it in this very run.
HWLOC_LIBS = $(shell pkg-config --libs 'hwloc >= 2' 2>/dev/null)
HWLOC_FLAGS = $(if $(HWLOC_LIBS),-DLMX_HAS_HWLOC $(shell pkg-config --cflags hwloc))

# lmx-bench compares with ARMCI-MPI if that is installed. Debian has a build for each MPI.
ARMCI ?= armci-$(if $(findstring openmpi,$(shell $(MPICC) -show)),openmpi,$(if $(findstring -lmpich,$(shell $(MPICC) -show)),mpich,none))
ARMCI_LIBS = $(if $(filter /%,$(shell $(MPICC) -print-file-name=lib$(ARMCI).a)),-l$(ARMCI))

# A program that locks needs only LIBRARY_SOURCES. The rest reads, checks and simulates runs.
sources = $(sort $(wildcard $(addsuffix /*.c,$(1)) $(addsuffix /*/*.c,$(1))))
LIBRARY_SOURCES := $(call sources,$(addprefix libmutex/,base algorithms layout core report source mpi)) \
                   libmutex/trace/write.c libmutex/trace/folder.c
ANALYSIS_SOURCES := $(filter-out $(LIBRARY_SOURCES),$(call sources,$(addprefix libmutex/,trace verify recording sim language check) demos/render))
SCENARIOS := $(sort $(wildcard scenarios/*/*.scn))
EXAMPLES := $(patsubst demos/examples/%.c,$(BUILD)/examples/%,$(wildcard demos/examples/*.c))
EXAMPLES := $(EXAMPLES:%/my_algorithm=%/my_algorithm.so)
# Only the C++ examples need a C++ compiler.
HAS_CXX := $(shell $(MPICXX) --version >/dev/null 2>&1 && echo found)
ifneq ($(HAS_CXX),)
EXAMPLES += $(patsubst demos/examples/%.cpp,$(BUILD)/examples/%,$(wildcard demos/examples/*.cpp))
endif

VIEWER_FILES := $(sort $(wildcard demos/viewer/*.css demos/viewer/*.js))
PROGRAMS := $(BUILD)/lmx $(BUILD)/lmx-bench

objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))
LIBRARY_OBJECTS := $(call objects,$(LIBRARY_SOURCES))
ANALYSIS_OBJECTS := $(call objects,$(ANALYSIS_SOURCES))
LMX_OBJECTS := $(call objects,$(call sources,demos/lmx)) $(BUILD)/generated/scenarios.o $(BUILD)/generated/viewer.o \
               $(BUILD)/generated/assignments.o $(BUILD)/generated/header.o $(BUILD)/generated/grading.o

# V=1 shows the commands.
Q := $(if $(V),,@)
STEP = $(Q)mkdir -p $(@D) && echo "  $@" &&

.PHONY: all bench help setup demo clean has-mpi
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS)  $(BUILD)/libmutex.a $(BUILD)/$(SHARED) $(EXAMPLES) ## the library, lmx and the examples

help: ## this list
	@sed -n 's/^\([a-z-]*\):.*## /\1 /p' $(MAKEFILE_LIST) | while read -r name text; do \
	    printf '  make %-14s %s\n' "$$name" "$$text"; done

setup: ## install what is missing: MPI, hwloc and, with `test`, the test tools
	@MPICC='$(MPICC)' .ci/setup $(if $(filter-out setup demo all,$(MAKECMDGOALS)),test)

demo: all ## run a textbook example on MPI ranks
	@echo && $(BUILD)/lmx run ricart-agrawala/crossing
	@printf '\nMore examples: $(BUILD)/lmx list\n'

bench: $(BUILD)/lmx-bench $(BUILD)/bench-calls all ## measure against every speed target, and draw plots
	@MPIRUN='$(MPIRUN)' demos/bench/targets $< $(BUILD)/bench

clean: ## remove all output
	rm -rf $(BUILD)

# With -j too, nothing is compiled before `setup` has finished. Two MPIs must not mix in one folder.
has-mpi: $(filter setup,$(MAKECMDGOALS))
	@command -v $(firstword $(MPICC)) >/dev/null || { \
	    echo "MPI is missing: there is no $(MPICC). Run \`make setup\`, load an MPI module, or set MPICC." >&2; \
	    exit 1; }
	@mkdir -p $(BUILD) && mpi=$$($(MPICC) -show 2>&1 | tr ' ' '\n' | grep '^-[IL]' | xargs); \
	[ -f $(BUILD)/mpi.txt ] || echo "$$mpi" >$(BUILD)/mpi.txt; \
	[ "$$mpi" = "$$(cat $(BUILD)/mpi.txt)" ] || [ '$(MAKECMDGOALS)' = install ] || { \
	    echo "$(BUILD)/ was built with another MPI than that of $(MPICC). Run \`make clean\`, or give BUILD= another folder." >&2; \
	    exit 1; }

$(BUILD)/objects/%.o: %.c | has-mpi
	$(STEP) $(CCACHE) $(MPICC) $(INTERNAL_FLAGS) -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

$(BUILD)/objects/libmutex/mpi/transport/placement.o: INTERNAL_FLAGS += $(or $(HWLOC_FLAGS),$(info \
    Notice: pkg-config finds no hwloc 2, so ranks will be placed by node alone.))

$(BUILD)/generated/scenarios.c: demos/lmx/embed.sh $(SCENARIOS) $(wildcard scenarios/*/)
	$(STEP) sh demos/lmx/embed.sh shipped_scenarios scenarios $(SCENARIOS) >$@

$(BUILD)/generated/assignments.c: demos/lmx/embed.sh $(wildcard demos/assignments/*)
	$(STEP) sh $< shipped_assignments demos/assignments $(sort $(filter-out $<,$^)) >$@

$(BUILD)/generated/grading.c: demos/lmx/embed.sh demos/lmx/grading/program.sh
	$(STEP) sh $< grading_files demos/lmx/grading $(lastword $^) >$@

$(BUILD)/objects/demos/lmx/grading/programs.o: INTERNAL_FLAGS += -DLMX_MPICC='"$(firstword $(MPICC))"' -DLMX_MPICXX='"$(firstword $(MPICXX))"'

$(BUILD)/generated/header.c: demos/lmx/embed.sh include/libmutex/algorithm.h
	$(STEP) sh $< header_files include include/libmutex/algorithm.h >$@

$(BUILD)/generated/viewer.c: demos/viewer/page.html demos/viewer/bundle.sh $(VIEWER_FILES)
	$(STEP) sh demos/viewer/bundle.sh $< $(VIEWER_FILES) >$(@D)/page.html
	$(Q)sh demos/lmx/embed.sh viewer_files $(@D) $(@D)/page.html >$@

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c | has-mpi
	$(STEP) $(MPICC) $(INTERNAL_FLAGS) -c $< -o $@

# Nothing calls the observers, which hook themselves in, so the archive has them in one piece with the
# rest. The MPI wrappers stand apart, for a profiling tool's own to take their place.
WRAPPERS := $(filter %/mpi_wrappers.o,$(LIBRARY_OBJECTS))

$(BUILD)/objects/libmutex.o: $(filter-out $(WRAPPERS),$(LIBRARY_OBJECTS))
	$(STEP) $(LD) -r $^ -o $@

$(BUILD)/libmutex.a: $(BUILD)/objects/libmutex.o $(WRAPPERS)
	$(STEP) rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/$(SHARED): $(LIBRARY_OBJECTS)
	$(STEP) $(MPICC) $(CFLAGS) $(LDFLAGS) $(SHARED_FLAGS) $^ $(LIBS) -o $@
	$(Q)ln -sf $(SHARED) $(BUILD)/$(SHARED_MAJOR)

$(BUILD)/lmx: $(LMX_OBJECTS) $(ANALYSIS_OBJECTS) $(BUILD)/libmutex.a
	$(STEP) $(MPICC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -lm -o $@

$(BUILD)/lmx-bench: $(wildcard demos/bench/*.[ch]) $(BUILD)/libmutex.a
	$(STEP) $(MPICC) $(PUBLIC_FLAGS) $(if $(ARMCI_LIBS),-DLMX_HAS_ARMCI) $(LDFLAGS) $(filter-out %.h,$^) \
	    $(ARMCI_LIBS) $(LIBS) -lm -o $@

$(BUILD)/bench-calls: demos/bench/plain/calls.c | has-mpi
	$(STEP) $(MPICC) $(PUBLIC_FLAGS) $(LDFLAGS) $< -o $@

$(BUILD)/examples/%.so: demos/examples/%.c include/libmutex/algorithm.h | has-mpi
	$(STEP) $(CC) $(PUBLIC_FLAGS) -shared -fPIC $< -o $@

$(BUILD)/examples/%: demos/examples/%.c $(BUILD)/libmutex.a
	$(STEP) $(MPICC) $(PUBLIC_FLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/examples/%: demos/examples/%.cpp $(CXX_HEADERS) $(BUILD)/libmutex.a
	$(STEP) $(MPICXX) $(PUBLIC_CXXFLAGS) $(LDFLAGS) $(filter-out %.hpp,$^) $(LIBS) -o $@

include libmutex/recorder/recorder.mk
include libmutex/explore/explore.mk
include demos/examples/plain/plain.mk
include demos/scale/scale.mk
include demos/site/site.mk
include libmutex/bindings/bindings.mk
include libmutex/install.mk
include tests/tests.mk

-include $(patsubst %.o,%.d,$(LIBRARY_OBJECTS) $(ANALYSIS_OBJECTS) $(LMX_OBJECTS))
