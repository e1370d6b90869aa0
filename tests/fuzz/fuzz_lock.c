/*
 * The readers of lock files and of a prefix's receipt. What they accept must survive being written.
 */
#include "fuzz.h"

#include "model/lock.h"
#include "prefix/receipt.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO(arena) struct arena arena = {0};
    AUTO(json) json_t *document = NULL;
    struct receipt receipt;
    struct plan plan;
    struct plan again;
    struct error err;

    if (json_parse((const char *)bytes, size, ERROR_USAGE, &document, &err) &&
        receipt_from_json(&arena, document, &receipt, &err))
        receipt_digest(&receipt);
    if (!lock_parse(&arena, (const char *)bytes, size, &plan, &err))
        return 0;

    AUTO(json) json_t *written = lock_to_json(&plan);
    const char *text = json_format(&arena, written);
    fuzz_require(lock_parse(&arena, text, strlen(text), &again, &err));

    struct digest keys[] = {plan_key(&plan), plan_key(&again)};
    fuzz_require(digest_equal(&keys[0], &keys[1]));
    return 0;
}
