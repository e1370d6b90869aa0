#include "util/sha256.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    DIGEST_DIGITS = 64
};

bool digest_parse(const char *text, struct digest *digest)
{
    if (strspn(text, "0123456789abcdefABCDEF") != DIGEST_DIGITS || text[DIGEST_DIGITS])
        return false;
    for (size_t i = 0; i <= DIGEST_DIGITS; i++)
        digest->hex[i] = (char)tolower((unsigned char)text[i]);
    return true;
}

bool digest_equal(const struct digest *a, const struct digest *b)
{
    return strcmp(a->hex, b->hex) == 0;
}

struct digest digest_from_bytes(const unsigned char bytes[DIGEST_BYTES])
{
    struct digest digest;

    for (size_t i = 0; i < DIGEST_BYTES; i++)
        snprintf(digest.hex + 2 * i, 3, "%02x", bytes[i]);
    return digest;
}
