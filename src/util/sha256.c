#include "util/sha256.h"

#include "util/arena.h"

#include <ctype.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>

enum {
    DIGEST_BYTES = 32,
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

struct digest digest_of(const void *bytes, size_t length)
{
    struct sha256 hash = {0};

    sha256_add(&hash, bytes, length);
    return sha256_finish(&hash);
}

bool sha256_check(struct error *err)
{
    unsigned char bytes[EVP_MAX_MD_SIZE];
    char cause[256];

    if (EVP_Digest("", 0, bytes, NULL, EVP_sha256(), NULL))
        return true;
    ERR_error_string_n(ERR_get_error(), cause, sizeof cause);
    error_set(err, ERROR_FAILED, "OpenSSL, as it is configured, has no SHA-256\n%s", cause);
    error_detail(err, "OPENSSL_CONF or openssl.cnf may ask for a FIPS provider that is absent");
    return error_hint(err, "openssl list -providers\tshows those that it loads\n"
                           "OPENSSL_CONF=/dev/null\tits defaults, where your site allows them");
}

/* After sha256_check, OpenSSL can fail only in allocating. */
static void require(bool succeeded)
{
    if (!succeeded)
        out_of_memory();
}

static EVP_MD_CTX *context_of(struct sha256 *hash)
{
    if (!hash->context) {
        hash->context = EVP_MD_CTX_new();
        require(hash->context && EVP_DigestInit_ex(hash->context, EVP_sha256(), NULL));
    }
    return hash->context;
}

void sha256_add(struct sha256 *hash, const void *bytes, size_t length)
{
    require(EVP_DigestUpdate(context_of(hash), bytes, length));
}

struct digest sha256_finish(struct sha256 *hash)
{
    unsigned char bytes[EVP_MAX_MD_SIZE];
    struct digest digest;

    require(EVP_DigestFinal_ex(context_of(hash), bytes, NULL));
    sha256_cleanup(hash);
    for (size_t i = 0; i < DIGEST_BYTES; i++)
        snprintf(digest.hex + 2 * i, 3, "%02x", bytes[i]);
    return digest;
}

void sha256_cleanup(struct sha256 *hash)
{
    EVP_MD_CTX_free(hash->context);
    hash->context = NULL;
}
