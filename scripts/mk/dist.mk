# The manual, the completion scripts and the downloads. The Makefile includes this.

# Each is printed by the program, and lies under $(BUILD) as it will under $(PREFIX).
SHARED := share/man/man1/cudafetch.1 share/bash-completion/completions/cudafetch \
          share/zsh/site-functions/_cudafetch share/fish/vendor_completions.d/cudafetch.fish
$(BUILD)/share/man/%: PRINT = manual
$(BUILD)/share/bash-completion/%: PRINT = completion bash
$(BUILD)/share/zsh/%: PRINT = completion zsh
$(BUILD)/share/fish/%: PRINT = completion fish

# A cross-build with no EMULATOR cannot run the program, and so has none of them.
ifeq ($(EMULATOR)$(filter $(shell uname -m)-%,$(subst powerpc,ppc,$(shell $(CC) -dumpmachine))),)
SHARED :=
endif

# With `all`, so that `sudo make install` has nothing left to write in the checkout.
all: $(SHARED:%=$(BUILD)/%)

$(SHARED:%=$(BUILD)/%): $(BUILD)/cudafetch
	@mkdir -p $(@D)
	@$(EMULATOR) $< $(PRINT) >$@.new && mv $@.new $@

install: install-shared

install-shared: $(SHARED:%=$(BUILD)/%)
	@set -e; for file in $(SHARED); do \
	    install -D -m 644 $(BUILD)/$$file "$(DESTDIR)$(PREFIX)/$$file"; done
	@install -D -m 644 LICENSE "$(DESTDIR)$(PREFIX)/share/licenses/cudafetch/LICENSE"

uninstall: ## Remove what `make install` put under PREFIX
	cd "$(DESTDIR)$(PREFIX)/" && rm -f bin/cudafetch $(SHARED) share/licenses/cudafetch/LICENSE

portable: ## Build build/portable/tree, which runs on any Linux with glibc 2.28
	@JOBS=$(JOBS) scripts/dist/linux.sh tree

dist: ## Pack that as a tarball and a wheel, with an sdist, dist-windows and checksums, in dist/
	@JOBS=$(JOBS) scripts/dist/linux.sh all

.PHONY: install-shared uninstall portable dist
