/* SHA-256. Each system's folder in os/ has the hash itself, from OpenSSL or from Windows. */
#pragma once

#include "util/error.h"
#include "util/macros.h"

/* 64 lower-case hexadecimal digits, and so safe as a file name. Empty means unknown. */
struct digest {
    char hex[65];
};

const char *sha256_library_version(void);
/* Fails if that library's configuration leaves it no SHA-256. Call it before any sha256_add. */
MUST_CHECK bool sha256_check(struct error *err);

#define DIGEST_BYTES 32
struct digest digest_from_bytes(const unsigned char bytes[DIGEST_BYTES]);
MUST_CHECK bool digest_parse(const char *text, struct digest *digest);
bool digest_equal(const struct digest *a, const struct digest *b);
/* It needs no sha256_check, so `run` and `env` may use it. */
struct digest digest_of(const void *bytes, size_t length);

/* A hash in progress. A zeroed one is ready for use. */
struct sha256 {
    void *context;
};

void sha256_add(struct sha256 *hash, const void *bytes, size_t length);
/* Returns the digest, and leaves the hash ready for new input. */
struct digest sha256_finish(struct sha256 *hash);
void sha256_cleanup(struct sha256 *hash);
