# The Fortran module, if the MPI has a Fortran compiler that works. Included by the Makefile.

MPIFORT ?= $(subst mpicc,mpifort,$(MPICC))
FFLAGS ?= -O2 -g

.PHONY: print-libs

# For setup.py.
print-libs:
	@echo $(LIBS)

ifeq ($(shell [ '$(MPIFORT)' != '$(MPICC)' ] && $(MPIFORT) --version >/dev/null 2>&1 && echo found),found)
FORTRAN := $(BUILD)/libmutex_fortran.a
all: $(FORTRAN) $(patsubst demos/examples/%.f90,$(BUILD)/examples/%,$(wildcard demos/examples/*.f90))
endif

$(BUILD)/generated/libmutex.f90: libmutex/bindings/fortran.awk include/libmutex.h libmutex/bindings/libmutex.f90.in
	$(STEP) awk -f $^ >$@

# Compilers name the module's folder in different ways, but all default to the current one.
$(BUILD)/libmutex_fortran.a: $(BUILD)/generated/libmutex.f90 $(BUILD)/objects/libmutex/bindings/fortran_comms.o
	$(STEP) cd $(BUILD) && $(MPIFORT) $(FFLAGS) -fPIC -c generated/libmutex.f90 -o objects/fortran.o
	$(Q)rm -f $@ && $(AR) rcs $@ $(BUILD)/objects/fortran.o $(filter %.o,$^)

$(BUILD)/examples/%: demos/examples/%.f90 $(BUILD)/libmutex_fortran.a $(BUILD)/libmutex.a
	$(STEP) $(MPIFORT) $(FFLAGS) -I$(BUILD) $(filter -fsanitize=%,$(CFLAGS)) $(LDFLAGS) $^ $(LIBS) -o $@
