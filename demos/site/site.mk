# The static site. Included by the Makefile.

WASM_CC ?= clang --target=wasm32-wasi
WASM_FLAGS = -std=c11 -D_XOPEN_SOURCE=700 -Iinclude -Ilibmutex -Idemos -Os -mexec-model=reactor \
             -Wl,--strip-all,-z,stack-size=1048576 \
             -Wl,--export=engine_room,--export=engine_play,--export=engine_rewind,--export=engine_inherit
WASM_SOURCES := $(wildcard demos/site/*.c) $(filter-out libmutex/mpi/% libmutex/check/% libmutex/recording/% libmutex/source/% %/folder.c,$(LIBRARY_SOURCES) $(ANALYSIS_SOURCES))

.PHONY: site

site: $(BUILD)/lmx ## a gallery, a quorum explorer and a playground, as static pages
	@rm -f $(BUILD)/engine.wasm
	@if echo 'int main(void) { return 0; }' | $(WASM_CC) -x c - -o $(BUILD)/probe.wasm 2>/dev/null; then \
	    $(WASM_CC) $(WASM_FLAGS) $(WASM_SOURCES) -o $(BUILD)/engine.wasm; \
	else echo "No playground: \"$(WASM_CC)\" cannot build WebAssembly. On Debian, install clang lld wasi-libc libclang-rt-dev-wasm32."; fi
	@demos/site/build $(BUILD)/lmx $(BUILD)/site $(BUILD)/engine.wasm $(VIEWER_FILES)
