# The part of the Makefile that installs.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
SHARE = $(PREFIX)/share
EXAMPLES = $(wildcard configs/*.ini) data/README.md data/mnist.sha256
MANUAL = README.md LICENSE data/README.md $(wildcard docs/*)

# Each is SOURCE:TARGET.
PROGRAMS = $(BUILD)/aetrain:$(PREFIX)/bin/aetrain tools/fetch-mnist.sh:$(SHARE)/aetrain/tools/fetch-mnist.sh
FILES = $(BUILD)/libaetrain.so:$(LIBDIR)/libaetrain.so.$(VERSION) $(BUILD)/libaetrain.a:$(LIBDIR)/libaetrain.a \
    include/aetrain.h:$(PREFIX)/include/aetrain.h $(BUILD)/aetrain.1:$(SHARE)/man/man1/aetrain.1 \
    $(BUILD)/completion.bash:$(SHARE)/bash-completion/completions/aetrain \
    $(foreach file,$(EXAMPLES),$(file):$(SHARE)/aetrain/$(file)) \
    $(foreach file,$(MANUAL),$(file):$(SHARE)/doc/aetrain/$(file))
LINKS = $(LIBDIR)/$(SONAME) $(LIBDIR)/libaetrain.so
PKG_CONFIG_FILE = $(LIBDIR)/pkgconfig/aetrain.pc
OWN_FOLDERS = $(addprefix $(SHARE)/,aetrain/configs aetrain/data aetrain/tools aetrain doc/aetrain/docs doc/aetrain/data doc/aetrain)

check_prefix = $(if $(filter-out 1,$(words $(PREFIX)))$(filter-out /%,$(PREFIX)), \
    $(error PREFIX must be an absolute path with no spaces))
refresh_loader = if [ -z "$(DESTDIR)" ] && [ -w /etc/ld.so.cache ]; then PATH=$$PATH:/sbin ldconfig; fi

.PHONY: install uninstall deb wheel

install: all ## install below PREFIX, which is /usr/local unless set; honours DESTDIR and LIBDIR
	$(check_prefix)
	@echo "install into $(DESTDIR)$(PREFIX)"
	@for pair in $(PROGRAMS); do install -D -m 755 "$${pair%%:*}" "$(DESTDIR)$${pair#*:}" || exit; done
	@for pair in $(FILES); do install -D -m 644 "$${pair%%:*}" "$(DESTDIR)$${pair#*:}" || exit; done
	@for link in $(LINKS); do ln -sf libaetrain.so.$(VERSION) "$(DESTDIR)$$link" || exit; done
	@sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|; s|@LIBRARIES@|$(LIBRARIES)|' \
	    packaging/aetrain.pc.in | install -D -m 644 /dev/stdin "$(DESTDIR)$(PKG_CONFIG_FILE)"
	@$(refresh_loader)

uninstall: ## remove what `make install` put there
	$(check_prefix)
	@echo "uninstall from $(DESTDIR)$(PREFIX)"
	@for pair in $(PROGRAMS) $(FILES) $(LINKS) $(PKG_CONFIG_FILE); do rm -f "$(DESTDIR)$${pair#*:}" || exit; done
	@for folder in $(OWN_FOLDERS); do rmdir "$(DESTDIR)$$folder" 2>/dev/null || true; done
	@$(refresh_loader)

deb: ## install what is missing, and build a Debian package in the build folder
	@tools/packages.sh install build deb
	@rm -rf $(BUILD)/deb
	@$(MAKE) --no-print-directory -j$(JOBS) install DESTDIR=$(abspath $(BUILD))/deb PREFIX=/usr \
	    LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	@packaging/deb.sh $(BUILD)/deb $(VERSION) $(BUILD)

wheel: ## install what is missing, and build a Python wheel that needs only an OpenCL driver
	@tools/packages.sh install build python wheel
	@$(MAKE) --no-print-directory -j$(JOBS) $(BUILD)/python/libaetrain.so
	@tools/venv.sh $(BUILD)/venv
	@packaging/wheel.sh $(BUILD)

$(BUILD)/aetrain.1 $(BUILD)/completion.bash: $(BUILD)/%: packaging/%.in $(BUILD)/reference
	@$(BUILD)/reference <$< >$@
