/* The functions that are the same on every system. The rest are in posix/system.c. */
#include "os/system.h"

#include "util/text.h"

bool env_flag(const char *name)
{
    AUTO(arena) struct arena scratch = {0};
    const char *value = env_get(name);

    return value && !text_matches(text_lower(&scratch, value), "0 false no off");
}

static const char *value_if_named(const char *entry, const char *name)
{
    const char *rest = text_after(entry, name);

    return rest && *rest == '=' ? rest + 1 : NULL;
}

const char *env_lookup(const struct strings *environment, const char *name)
{
    vec_each (entry, environment)
        if (value_if_named(*entry, name))
            return value_if_named(*entry, name);
    return NULL;
}

struct strings env_with(struct arena *arena, const struct strings *environment, const char *name,
                        const char *value)
{
    struct strings result = {0};

    vec_each (entry, environment)
        if (!value_if_named(*entry, name))
            strings_push(arena, &result, *entry);
    if (value)
        strings_printf(arena, &result, "%s=%s", name, value);
    return result;
}

const char *random_name(struct arena *arena)
{
    unsigned long long number = 0;

    random_bytes(&number, sizeof number);
    return arena_printf(arena, "%0*llx", RANDOM_NAME_LENGTH, number);
}

bool interrupt_check(struct error *err)
{
    return !interrupt_pending() || error_set(err, ERROR_CANCELLED, "interrupted");
}
