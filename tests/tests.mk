# Tests, linters and fuzzers. Included by the Makefile.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
MPI_TESTS := $(addprefix $(BUILD)/,$(basename $(wildcard tests/mpi/*.c tests/mpi/*.cpp tests/plain/*.c tests/plain/*.cpp)))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
PURE_SOURCES := $(filter-out libmutex/mpi/%,$(LIBRARY_SOURCES)) $(ANALYSIS_SOURCES)

TESTS ?= $(wildcard tests/*.bats)
TEST_PROGRAMS ?= test-programs
JOBS ?= 2
FUZZ_SECONDS ?= 20
# How far clang-tidy follows the paths through a function.
LINT_NODES ?= 225000
TEST_ENVIRONMENT = BUILD='$(abspath $(BUILD))' MPICC='$(MPICC)' MPIRUN='$(MPIRUN)'

.PHONY: test test-everything test-browser test-cluster test-kills test-seeds test-stubs test-programs sanitized-programs bless lint format fuzz fuzzers

test-programs: all $(UNIT_TESTS) $(MPI_TESTS) $(BUILD)/tests/seeded $(BUILD)/tests/lmx-counting $(BUILD)/tests/lmx-bench-ticking

# Enough for the files that .ci/run repeats under sanitizers.
sanitized-programs: $(BUILD)/lmx $(RECORDERS) $(EXAMPLES) $(BUILD)/examples/plain/correct $(UNIT_TESTS) $(filter $(BUILD)/tests/mpi/%,$(MPI_TESTS))

test: $(TEST_PROGRAMS) ## the tests; TESTS=tests/locks.bats picks some
	@$(TEST_ENVIRONMENT) JOBS=$(JOBS) tests/run $(TESTS)

test-everything: ## .ci/run, with the long tests in every build and browser
	@.ci/run --long

test-stubs: test-programs ## every test must fail when the programs only crash
	@$(TEST_ENVIRONMENT) tests/against-stubs $(TESTS)

tests/node_modules: tests/package-lock.json
	cd tests && npm ci --no-audit --no-fund && touch node_modules

# The test of the exports opens no browser.
BROWSER_TESTS = $(filter-out $(if $(filter firefox,$(BROWSER)),%/exports.test.js),$(wildcard tests/browser/*.test.js))

test-browser: site test-programs tests/node_modules ## the pages in Chromium, or with BROWSER=firefox, and the exports in their parsers (needs npm)
	@$(TEST_ENVIRONMENT) BROWSER=$(BROWSER) timeout 1200 node --test --test-concurrency=2 --test-reporter=tap $(BROWSER_TESTS) | awk \
	    '/^# pass/ { passed = $$3 } /^# (fail|cancelled|skipped)/ { failed += $$3 } !/^ *(#|---|\.\.\.|duration_ms)/; \
	     END { printf "%d passed, %d failed\n", passed, failed; exit !passed || failed }'

test-cluster: test-programs ## on a private cluster of three nodes (needs root, iproute2 and Slurm)
	@$(TEST_ENVIRONMENT) tests/cluster/inside tests/run $(wildcard tests/cluster/*.bats)

KILL_RUNS ?= 1000
FARM_RUNS ?= 200

test-kills: $(BUILD)/tests/mpi/chaos $(BUILD)/examples/task_farm ## KILL_RUNS seeded runs with random kills, and FARM_RUNS of the task farm (needs Open MPI 5)
	@$(TEST_ENVIRONMENT) tests/ulfm/farm 1 $(FARM_RUNS)
	@$(TEST_ENVIRONMENT) tests/ulfm/chaos 1 $(KILL_RUNS)

bless: $(BUILD)/lmx ## rewrite the expected timelines, to review as a diff
	@rm -rf tests/expected
	@for name in $(SCENARIOS:scenarios/%.scn=%); do mkdir -p "tests/expected/$${name%/*}"; \
	    $(BUILD)/lmx run --sim "scenarios/$$name.scn" >"tests/expected/$$name.txt" || exit 1; done

$(BUILD)/tests/unit/%: tests/unit/%.c tests/check.h $(ANALYSIS_OBJECTS) $(BUILD)/libmutex.a
	$(STEP) $(MPICC) $(INTERNAL_FLAGS) -Itests $(LDFLAGS) $(filter-out %.h,$^) $(LIBS) -lm -o $@

$(patsubst %.c,$(BUILD)/%,$(wildcard tests/mpi/*.c tests/plain/*.c)): $(BUILD)/%: %.c tests/check.h tests/mpi/cases.h $(wildcard tests/plain/*.h) $(BUILD)/libmutex.a
	$(STEP) $(MPICC) $(PUBLIC_FLAGS) -Itests $(LDFLAGS) $(filter-out %.h,$^) $(LIBS) -o $@

$(BUILD)/tests/%: tests/%.cpp tests/check.h $(CXX_HEADERS) $(BUILD)/libmutex.a
	$(STEP) $(MPICXX) $(PUBLIC_CXXFLAGS) -Itests $(LDFLAGS) $(filter-out %.h %.hpp,$^) $(LIBS) -o $@

# The library itself, but for its windows and how it hears of deaths.
SEEDED_OBJECTS := $(filter-out %/deaths.o %/window.o %/mpi_wrappers.o,$(LIBRARY_OBJECTS)) $(call objects,$(wildcard tests/seeded/*.c))

$(BUILD)/objects/tests/%.o: INTERNAL_FLAGS += -Itests

$(BUILD)/tests/seeded: $(SEEDED_OBJECTS)
	$(STEP) $(MPICC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@
	$(Q)printf '%s\n' $^ >$@.objects

SEEDS ?= 1000000

test-seeds: all $(BUILD)/tests/seeded ## SEEDS runs of the lock layer under a seeded scheduler
	@$(TEST_ENVIRONMENT) tests/seeded/run $(BUILD)/tests/seeded $(SEEDS)

$(BUILD)/tests/lmx-counting: tests/counting.c $(LMX_OBJECTS) $(ANALYSIS_OBJECTS) $(BUILD)/libmutex.a
	$(STEP) $(MPICC) $(PUBLIC_FLAGS) $(LDFLAGS) $^ $(LIBS) -lm -o $@

$(BUILD)/tests/lmx-bench-ticking: tests/ticking.c $(wildcard demos/bench/*.[ch]) $(BUILD)/libmutex.a
	$(STEP) $(MPICC) $(PUBLIC_FLAGS) -O0 -Dclock_gettime=ticking_clock $(LDFLAGS) $(filter-out %.h,$^) $(LIBS) -lm -o $@

FUZZ_FLAGS = -std=c11 $(POSIX) -Iinclude -Ilibmutex -Idemos -gline-tables-only -O1 -fno-sanitize-recover=all
FUZZ_OBJECTS := $(PURE_SOURCES:%.c=$(BUILD)/tests/fuzz/objects/%.o)

$(BUILD)/tests/fuzz/objects/%.o: %.c
	$(STEP) clang $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link,address,undefined -MMD -MP -c $< -o $@

$(BUILD)/tests/fuzz/%: tests/fuzz/%.c $(FUZZ_OBJECTS)
	$(STEP) clang $(FUZZ_FLAGS) -fsanitize=fuzzer,address,undefined $^ -o $@

fuzzers: $(FUZZERS)

fuzz: fuzzers test-programs ## fuzz each reader for FUZZ_SECONDS (needs clang)
	@$(TEST_ENVIRONMENT) tests/fuzz/run $(FUZZ_SECONDS) $(FUZZERS)

C_FILES = $(shell find include libmutex demos tests \( -name node_modules -o -name stored \) -prune -o \
                  \( -name '*.[ch]' -o -name '*.[ch]pp' \) -print)
SHELL_FILES = $(shell grep -rlE '^.!.*(sh|bats)$$|^. shellcheck shell' --exclude-dir=node_modules .ci demos slurm tests)
PYTHON_SOURCES = setup.py $(shell find libmutex demos -name '*.py')
PYTHON_FILES = $(PYTHON_SOURCES) $(wildcard tests/*/*.py)
MPI_INCLUDES = $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(MPICC) -show)))
TIDY_FLAGS = -fno-caret-diagnostics -Itests $(MPI_INCLUDES) -Xclang -analyzer-config -Xclang max-nodes=$(LINT_NODES)

format: ## apply clang-format and ruff
	@clang-format -i $(C_FILES)
	@ruff format --quiet --no-cache $(PYTHON_FILES)

lint: tests/node_modules ## clang-format, clang-tidy, shellcheck, ruff, mypy, eslint and tsc
	@tests/node_modules/.bin/eslint -c tests/eslint.config.js demos tests
	@tests/node_modules/.bin/tsc -p tests
	@clang-format --dry-run -Werror $(C_FILES)
	@ruff check --quiet --no-cache $(PYTHON_FILES) && ruff format --quiet --no-cache --diff $(PYTHON_FILES)
	@mypy --cache-dir $(BUILD)/mypy --no-error-summary $(PYTHON_SOURCES)
	@shellcheck -x $(SHELL_FILES)
	@printf '%s\n' $(filter-out %/python/glue.c,$(filter %.c,$(C_FILES))) | xargs -n 12 | xargs -P 2 -I FILES \
	    sh -c 'clang-tidy --quiet FILES -- "$$@"' sh $(INTERNAL_FLAGS) $(HWLOC_FLAGS) $(TIDY_FLAGS)
	@clang-tidy --quiet libmutex/bindings/python/glue.c -- $(INTERNAL_FLAGS) $(TIDY_FLAGS) -Ilibmutex/bindings -Wno-unused-function \
	    $(patsubst -I%,-isystem %,$(shell pkg-config --cflags python3)) -include Python.h
	@clang-tidy --quiet $(filter %.cpp,$(C_FILES)) -- $(PUBLIC_CXXFLAGS) $(TIDY_FLAGS)

-include $(FUZZ_OBJECTS:.o=.d) $(SEEDED_OBJECTS:.o=.d)
