#include "util/sha256.h"

#include "util/arena.h"

#define OPENSSL_SUPPRESS_DEPRECATED /* for digest_of */
#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

const char *sha256_library_version(void)
{
    return OpenSSL_version(OPENSSL_VERSION);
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

    require(EVP_DigestFinal_ex(context_of(hash), bytes, NULL));
    sha256_cleanup(hash);
    return digest_from_bytes(bytes);
}

void sha256_cleanup(struct sha256 *hash)
{
    EVP_MD_CTX_free(hash->context);
    hash->context = NULL;
}

/* Only these calls load no configuration, which takes a millisecond and may leave no SHA-256. */
struct digest digest_of(const void *bytes, size_t length)
{
    unsigned char sum[SHA256_DIGEST_LENGTH];
    SHA256_CTX context;

    require(SHA256_Init(&context) && SHA256_Update(&context, bytes, length) &&
            SHA256_Final(sum, &context));
    return digest_from_bytes(sum);
}
