# Part of `make lint`: outside os/posix/ and binary/, src/ uses only ISO C and its libraries.

WINDOWS_CC ?= x86_64-w64-mingw32-gcc

check-style: check-portable

check-portable:
	scripts/lint/portable.sh $(BUILD)/lint/portable '$(CC) $(INCLUDES)' \
	    $(WINDOWS_CC) $(filter-out -D_GNU_SOURCE,$(LANGUAGE))

.PHONY: check-portable
