# `make help` lists the targets. A plain `make` only compiles: it never installs anything.

PREFIX ?= /usr/local
# Only bash expands the ~ in PREFIX=~/.local.
ifneq ($(filter ~/%,$(firstword $(PREFIX))),)
override PREFIX := $(PREFIX:~/%=$(HOME)/%)
endif
BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
JOBS ?= $(shell nproc)
# In a cross-build, the command that runs what was built: qemu-aarch64 -L SYSROOT.
EMULATOR ?=

LIBRARIES := libcurl libarchive libcrypto jansson liblzma libzstd libisal yaml-0.1
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
            -Wmissing-prototypes -Wvla -Wundef -Wwrite-strings -Wno-missing-field-initializers
ENGINE := $(BUILD)/engine/engine
LOG_GUARD := $(BUILD)/log_guard.so
LANGUAGE := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DENGINE_PROGRAM='"$(ENGINE)"' \
            -DLOG_GUARD_LIBRARY='"$(LOG_GUARD)"'
INCLUDES = -Isrc $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --silence-errors --cflags $(LIBRARIES)))
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -pthread
LIBS ?= $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -ldl

# The folder of src/os/ to build.
SYSTEM := posix
ALL_SOURCES := $(sort $(wildcard src/*/*.c src/*/*/*.c))
SOURCES := $(filter-out $(filter-out src/os/$(SYSTEM)/%,$(wildcard src/os/*/*.c)),$(ALL_SOURCES))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
UNITS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
TEST_DRIVER := build/test-driver/libcuda.so.1

ASAN := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
TSAN := -O1 -g -fsanitize=thread
SUBMAKE = $(MAKE) --no-print-directory -s $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$(JOBS))
# Many tests wait for a server or a lock, so there are more workers than cores.
PYTEST = pytest -n $$(($(JOBS) + 2)) --dist worksteal

all: $(BUILD)/cudafetch ## Build build/cudafetch

$(BUILD)/cudafetch: $(BUILD)/src/cli/main.o $(BUILD)/libcudafetch.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBS)

$(BUILD)/libcudafetch.a: $(filter-out %/main.o,$(OBJECTS))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c | libraries
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

# The activation engine, which cudafetch embeds and puts in each prefix. Sanitizers would need their
# libraries there. It is static so that nodes with an older glibc can run it; the linker's warnings
# about that concern functions that it never calls, and go to the log.
# scripts/lint/layers.py checks that these are the layers that its includes lead to.
ENGINE_LAYERS := activate binary catalog detect engine loader model os python shell util
ENGINE_OBJECTS := $(patsubst %.c,$(BUILD)/engine/%.o,$(filter $(ENGINE_LAYERS:%=src/%/%),$(SOURCES)))
ENGINE_CFLAGS = $(filter-out -g -fsanitize% -fno-sanitize% --coverage -fprofile%,$(CFLAGS)) \
    -ffunction-sections -fdata-sections
ENGINE_LINK = $(CC) $(ENGINE_CFLAGS) -s -Wl,--gc-sections -pthread -o $@ $^ -ldl

# Windows needs neither that nor the library that `doctor --trace` preloads.
ifeq ($(SYSTEM),win32)
$(ENGINE) $(LOG_GUARD):
	@mkdir -p $(@D) && touch $@
else
$(ENGINE): $(ENGINE_OBJECTS)
	$(ENGINE_LINK) -static >$@.log 2>&1 || { $(ENGINE_LINK) && \
	    echo 'There is no static libc ($@.log), so prefixes will need this glibc or a newer one.' >&2; }

# Without libc its symbols have no versions. Before glibc 2.34, dlsym is in libdl.
$(LOG_GUARD): $(wildcard src/os/preload/*) src/os/run_record.h
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -Isrc -O2 -fno-stack-protector -fPIC -shared -nostdlib -s \
	    -Wl,-z,initfirst,--no-as-needed -o $@ $(filter %.c,$^) -l:libdl.so.2
endif

$(BUILD)/engine/%.o: %.c | libraries
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(ENGINE_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/src/trace/trace.o: $(LOG_GUARD)
$(BUILD)/src/prefix/activation.o: $(ENGINE)

# The compiler does not report the files that EMBED reads.
$(foreach file,$(filter-out %.c %.h,$(wildcard src/*/*.* src/*/*/*.*)),\
    $(eval $(filter $(addsuffix /src/$(word 2,$(subst /, ,$(file)))/%,$(BUILD) $(BUILD)/engine),\
        $(OBJECTS) $(ENGINE_OBJECTS)): $(file)))

libraries:
	@$(PKG_CONFIG) --print-errors --exists $(LIBRARIES) || \
	    { echo 'To get what the build needs: scripts/setup.sh build -- make' >&2; exit 1; }

install: $(BUILD)/cudafetch ## Install under PREFIX (/usr/local), inside DESTDIR if set
	install -D -m 755 $< "$(DESTDIR)$(PREFIX)/bin/cudafetch"

demo: ## Install and verify NVIDIA's CUDA 13 wheels under build/
	@scripts/setup.sh demo -- sh -c '$(SUBMAKE) all && scripts/demo.sh'

test: ## Unit and end-to-end tests, under ASan and UBSan
	@scripts/setup.sh test -- $(SUBMAKE) check

test-quick: ## Unit tests and the main end-to-end cases, on the plain build
	@scripts/setup.sh test -- sh -c '$(SUBMAKE) all $(TEST_DRIVER) units && $(PYTEST) tests/e2e -m quick'

test-real: ## Tests on real toolkits and their consumers (large downloads)
	@scripts/setup.sh real -- sh -c '$(SUBMAKE) all $(TEST_DRIVER) build/tsan/cudafetch && \
	    pytest -n 2 --dist loadgroup --no-loadscope-reorder tests/real'

test-gpu: ## Tests for a machine with a GPU
	@scripts/setup.sh test -- sh -c '$(SUBMAKE) all $(TEST_DRIVER) && pytest tests/gpu'

lint: ## Formatters, linters, type checks and the layering rules
	@scripts/setup.sh lint -- $(SUBMAKE) check-style

clean: ## Remove all that was built
	rm -rf build dist

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' Makefile $(wildcard scripts/mk/*.mk)

# What follows serves the targets above, once scripts/setup.sh has provided the tools.

check: all $(TEST_DRIVER) build/asan/cudafetch build/tsan/cudafetch
	+$(SUBMAKE) BUILD=build/asan CFLAGS='$(ASAN)' units
	CUDAFETCH_BINARY=$(CURDIR)/build/asan/cudafetch $(PYTEST) tests/e2e
	$(PYTEST) tests/e2e -m memory_cap
	CUDAFETCH_BINARY=$(CURDIR)/build/tsan/cudafetch pytest tests/e2e/network/test_ranged_downloads.py -k cuts_and_refusals

units: $(UNITS)
	@set -e; for unit in $(UNITS); do $(EMULATOR) $$unit; done

$(UNITS): %: %.o $(BUILD)/libcudafetch.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBS) $(shell $(PKG_CONFIG) --libs cmocka)

$(sort $(TEST_DRIVER) $(BUILD)/test-driver/libcuda.so.1): $(wildcard tests/driver/*.[ch])
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -Wall -Wextra -O1 -g -shared -fPIC -Wl,-soname,libcuda.so.1 -o $@ $(filter %.c,$^)

ifeq ($(BUILD),build)
build/asan/cudafetch: FORCE
	@$(MAKE) --no-print-directory BUILD=build/asan CFLAGS='$(ASAN)' $@

# With the plain build's engine, so that the stress tests can compare the two builds' prefixes.
build/tsan/cudafetch: FORCE
	@$(MAKE) --no-print-directory BUILD=build/tsan CFLAGS='$(TSAN)' ENGINE_CFLAGS='$(ENGINE_CFLAGS)' $@
endif

C_FILES = $(shell find src tests -name '*.[ch]' -o -name '*.cu' -o -name '*.cpp' -o -name '*.c.in')
SHELL_FILES = .ci/run $(shell find src scripts tests $(wildcard recipes) -name '*.sh')

check-style: $(patsubst %,$(BUILD)/lint/%.ok,$(filter %.c,$(C_FILES)))
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck $(SHELL_FILES)
	ruff check --quiet
	ruff format --quiet --diff
	mypy --no-error-summary
	python3 scripts/lint/layers.py

$(BUILD)/lint/%.ok: % .clang-tidy
	@mkdir -p $(@D)
	$(if $(filter src/%,$<),$(COMPILE) -Werror -MMD -MP -MT $@ -MF $@.d -S -o /dev/null $<)
	clang-tidy --quiet $< -- $(LANGUAGE) $(INCLUDES) $(TIDY_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

include $(wildcard scripts/mk/*.mk)
-include $(OBJECTS:.o=.d) $(ENGINE_OBJECTS:.o=.d) $(UNITS:=.d) $(SOURCES:%=$(BUILD)/lint/%.ok.d)

.PHONY: all libraries install demo test test-quick test-real test-gpu lint clean help check units check-style FORCE
