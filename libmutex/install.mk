# Installing and packing. Included by the Makefile.

# Not every shell expands the tilde in PREFIX=~/x. This is a shell word, so that spaces survive.
HOME_PREFIX = $(if $(filter ~/%,$(firstword $(PREFIX))),$(HOME)$(patsubst ~%,%,$(PREFIX)),$(PREFIX))
FULL_PREFIX = $(if $(filter /%,$(firstword $(HOME_PREFIX))),,$(CURDIR)/)$(HOME_PREFIX)
TARGET = "$(DESTDIR)$(FULL_PREFIX)"

HEADERS := $(patsubst include/%,%,$(wildcard include/*.h include/*.hpp include/libmutex/*.h))
DISTRIBUTED := $(wildcard Makefile README.md include libmutex demos scenarios tests docs slurm \
                          .ci .clang-format .clang-tidy .gitattributes .gitignore)

.PHONY: install uninstall dist

install: all ## into PREFIX, under DESTDIR if that is set
	@mkdir -p $(addprefix $(TARGET)/,bin lib/pkgconfig include/libmutex share/libmutex share/man/man1)
	@install -m 755 $(PROGRAMS) $(TARGET)/bin
	@install -m 644 $(BUILD)/libmutex.a $(RECORDERS) $(TARGET)/lib
	@install -m 755 $(BUILD)/$(SHARED) $(TARGET)/lib/$(SHARED_FULL)
	@ln -sf $(SHARED_FULL) $(TARGET)/lib/$(SHARED_MAJOR)
	@ln -sf $(SHARED_MAJOR) $(TARGET)/lib/$(SHARED)
	@for header in $(HEADERS); do install -m 644 include/$$header $(TARGET)/include/$$header || exit 1; done
	@install -m 644 docs/lmx.1 $(TARGET)/share/man/man1
	@cp -R scenarios demos/examples demos/assignments $(wildcard slurm) $(TARGET)/share/libmutex
	@{ echo "prefix=$(FULL_PREFIX)" | sed 's/ /\\ /g'; \
	   sed 's|@VERSION@|$(VERSION)|; s|@LIBS@|$(LIBS)|' libmutex/libmutex.pc.in; \
	 } >$(TARGET)/lib/pkgconfig/libmutex.pc
	@echo "Installed. To use it:"
	@echo '    export PATH="$(FULL_PREFIX)/bin:$$PATH" PKG_CONFIG_PATH="$(FULL_PREFIX)/lib/pkgconfig:$$PKG_CONFIG_PATH"'

uninstall: ## remove what `install` put there
	@rm -f $(addprefix $(TARGET)/,$(addprefix bin/,$(notdir $(PROGRAMS))) $(addprefix include/,$(HEADERS)) \
	    $(addprefix lib/,libmutex.a $(notdir $(RECORDERS)) $(SHARED) $(SHARED_MAJOR) $(SHARED_FULL) pkgconfig/libmutex.pc) \
	    share/man/man1/lmx.1)
	@find scenarios demos/examples demos/assignments $(wildcard slurm) -type f | while read -r file; do \
	    rm -f $(TARGET)/share/libmutex/"$${file#demos/}"; done
	@for folder in include/libmutex share/libmutex; do \
	    [ ! -d $(TARGET)/$$folder ] || find $(TARGET)/$$folder -depth -type d -empty -delete; done

dist: ## a source tarball
	@rm -rf $(BUILD)/dist && mkdir -p $(BUILD)/dist/libmutex-$(VERSION)
	@tar -cf - --exclude node_modules $(DISTRIBUTED) | tar -xf - -C $(BUILD)/dist/libmutex-$(VERSION)
	@tar -czf $(BUILD)/libmutex-$(VERSION).tar.gz -C $(BUILD)/dist libmutex-$(VERSION)
	@rm -rf $(BUILD)/dist && echo $(BUILD)/libmutex-$(VERSION).tar.gz
