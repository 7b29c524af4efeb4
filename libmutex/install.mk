# Installing and packing. Included by the Makefile.

# Not every shell expands the tilde in PREFIX=~/x. This is a shell word, so that spaces survive.
HOME_PREFIX = $(if $(filter ~/%,$(firstword $(PREFIX))),$(HOME)$(patsubst ~%,%,$(PREFIX)),$(PREFIX))
FULL_PREFIX = $(if $(filter /%,$(firstword $(HOME_PREFIX))),,$(CURDIR)/)$(HOME_PREFIX)
TARGET = "$(DESTDIR)$(FULL_PREFIX)"

HEADERS := $(patsubst include/%,%,$(wildcard include/*.h include/*.hpp include/libmutex/*.h include/libmutex/*.hpp))
DISTRIBUTED := $(wildcard Makefile README.md pyproject.toml setup.py include libmutex demos scenarios tests docs slurm \
                          .ci .clang-format .clang-tidy .gitattributes .gitignore)

COMMANDS := $(shell sed -n 's/^ *X(\([a-z]*\)).*/\1/p' demos/lmx/main.c)
MANUALS := docs/lmx.1 $(patsubst %,$(BUILD)/man/lmx-%.1,$(COMMANDS) bench)
CMAKE_FILES := libmutexConfig.cmake libmutexConfigVersion.cmake

FILL_IN = sed 's|@VERSION@|$(VERSION)|; s|@LIBS@|$(LIBS)|; s|@SHARED_FULL@|$(SHARED_FULL)|; s|@SHARED_MAJOR@|$(SHARED_MAJOR)|' \
    $(foreach name,MPICC MPICXX MPIFORT,| sed "s|@$(name)@|$$(command -v $(firstword $($(name))))|")
# pc_file SOURCE NAME
pc_file = { echo "prefix=$(FULL_PREFIX)" | sed 's/ /\\ /g'; cat $(1) | $(FILL_IN); } >$(TARGET)/lib/pkgconfig/$(2).pc

$(BUILD)/man/lmx-%.1: $(PROGRAMS) demos/lmx/manual.awk
	$(STEP) $(if $(filter bench,$*),$(BUILD)/lmx-bench,$(BUILD)/lmx $*) --help >$@.txt
	$(Q)awk -v name=lmx-$* -f demos/lmx/manual.awk $@.txt >$@

.PHONY: install uninstall dist

install: $(PROGRAMS) $(BUILD)/libmutex.a $(BUILD)/$(SHARED) $(RECORDERS) $(FORTRAN) $(MANUALS) ## into PREFIX, under DESTDIR if that is set
	@mkdir -p $(addprefix $(TARGET)/,bin lib/pkgconfig lib/cmake/libmutex share/bash-completion/completions include/libmutex share/libmutex share/man/man1)
	@install -m 755 $(PROGRAMS) $(TARGET)/bin
	@install -m 644 $(BUILD)/libmutex.a $(RECORDERS) $(TARGET)/lib
	@install -m 755 $(BUILD)/$(SHARED) $(TARGET)/lib/$(SHARED_FULL)
	@ln -sf $(SHARED_FULL) $(TARGET)/lib/$(SHARED_MAJOR)
	@ln -sf $(SHARED_MAJOR) $(TARGET)/lib/$(SHARED)
	@for header in $(HEADERS); do install -m 644 include/$$header $(TARGET)/include/$$header || exit 1; done
	@install -m 644 $(MANUALS) $(TARGET)/share/man/man1
	@cp -R scenarios demos/examples demos/assignments $(wildcard slurm) $(TARGET)/share/libmutex
	@install -m 644 demos/lmx/completion.bash $(TARGET)/share/bash-completion/completions/lmx
	@for file in $(CMAKE_FILES); do cat libmutex/bindings/$$file.in | $(FILL_IN) >$(TARGET)/lib/cmake/libmutex/$$file || exit 1; done
	@$(call pc_file,libmutex/libmutex.pc.in,libmutex)
ifdef FORTRAN
	@install -m 644 $(FORTRAN) $(TARGET)/lib
	@install -m 644 $(BUILD)/libmutex.mod $(TARGET)/include
	@$(call pc_file,libmutex/bindings/libmutex-fortran.pc.in,libmutex-fortran)
endif
	@echo "Installed. To use it:"
	@echo '    export PATH="$(FULL_PREFIX)/bin:$$PATH" PKG_CONFIG_PATH="$(FULL_PREFIX)/lib/pkgconfig:$$PKG_CONFIG_PATH"'

uninstall: ## remove what `install` put there
	@rm -f $(addprefix $(TARGET)/,$(addprefix bin/,$(notdir $(PROGRAMS))) $(addprefix include/,$(HEADERS)) \
	    $(addprefix lib/,libmutex.a $(notdir $(RECORDERS)) $(SHARED) $(SHARED_MAJOR) $(SHARED_FULL) pkgconfig/libmutex.pc) \
	    $(addprefix share/man/man1/,$(notdir $(MANUALS))) $(addprefix lib/cmake/libmutex/,$(CMAKE_FILES)) \
	    lib/libmutex_fortran.a lib/pkgconfig/libmutex-fortran.pc include/libmutex.mod share/bash-completion/completions/lmx)
	@find scenarios demos/examples demos/assignments $(wildcard slurm) -type f | while read -r file; do \
	    rm -f $(TARGET)/share/libmutex/"$${file#demos/}"; done
	@for folder in include/libmutex share/libmutex lib/cmake/libmutex; do \
	    [ ! -d $(TARGET)/$$folder ] || find $(TARGET)/$$folder -depth -type d -empty -delete; done

dist: ## a source tarball
	@rm -rf $(BUILD)/dist && mkdir -p $(BUILD)/dist/libmutex-$(VERSION)
	@tar -cf - --exclude node_modules --exclude __pycache__ --exclude '*.egg-info' $(DISTRIBUTED) | tar -xf - -C $(BUILD)/dist/libmutex-$(VERSION)
	@tar -czf $(BUILD)/libmutex-$(VERSION).tar.gz -C $(BUILD)/dist libmutex-$(VERSION)
	@rm -rf $(BUILD)/dist && echo $(BUILD)/libmutex-$(VERSION).tar.gz
