# The library under SimGrid's SMPI. Included by the Makefile.

SCALE_RANKS ?= 16 64 256 1024

.PHONY: scale

scale: $(BUILD)/lmx ## simulate up to 1,024 ranks, against theory (needs SimGrid)
	@command -v smpicc >/dev/null || { echo "This needs SimGrid's smpicc; on Debian, install libsimgrid-dev." >&2; exit 1; }
	@$(MAKE) --no-print-directory MPICC=smpicc MPICXX=false BUILD=$(BUILD)/scale CPPFLAGS=-DSMPI_NO_OVERRIDE_MALLOC $(BUILD)/scale/scale-program
	@demos/scale/simulate $(BUILD)/lmx $(BUILD)/scale $(SCALE_RANKS)

$(BUILD)/scale-program: demos/scale/scale.c $(BUILD)/libmutex.a
	$(STEP) $(MPICC) $(PUBLIC_FLAGS) $^ $(LIBS) -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free -o $@
