# tests/fuzz/fuzz_NAME.c is a libFuzzer target. tests/fuzz/seeds/NAME holds its first inputs, and
# each input that once made it fail; `make test` replays those.

FUZZ ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 600

fuzz: ## Fuzz each parser for FUZZ_SECONDS (600), or those named in FUZZ
	@scripts/setup.sh fuzz -- $(SUBMAKE) BUILD=build/fuzz CC=clang \
	    CFLAGS='$(ASAN) -fsanitize=fuzzer-no-link' $(FUZZ:%=run-fuzzer-%)

$(BUILD)/fuzz_%: $(BUILD)/tests/fuzz/fuzz_%.o $(BUILD)/libcudafetch.a
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -pthread -o $@ $^ $(LIBS)

run-fuzzer-%: $(BUILD)/fuzz_%
	@mkdir -p $(BUILD)/corpus/$*
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=60 -artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$* \
	    $(wildcard tests/fuzz/seeds/$*) >$<.log 2>&1 || { tail -n 40 $<.log; exit 1; }
	@echo "$*: $$(tail -n 1 $<.log)"

$(BUILD)/replay_%: $(BUILD)/tests/fuzz/fuzz_%.o $(BUILD)/tests/fuzz/replay.o $(BUILD)/libcudafetch.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBS)

replay-%: $(BUILD)/replay_%
	@$(EMULATOR) $< tests/fuzz/seeds/$*/*

units: $(patsubst tests/fuzz/seeds/%,replay-%,$(wildcard tests/fuzz/seeds/*))

-include $(wildcard $(BUILD)/tests/fuzz/*.d)
.SECONDARY:
.PHONY: fuzz
