#include "model/plan.h"

#include "util/text.h"

#include <stdlib.h>

bool plan_has_part(const struct plan *plan, const char *part)
{
    vec_each (artifact, &plan->artifacts)
        if (!artifact->companion && text_equal(artifact->part, part))
            return true;
    return false;
}

bool plan_has_toolkit(const struct plan *plan)
{
    vec_each (artifact, &plan->artifacts)
        if (!artifact->companion)
            return true;
    return false;
}

/* cuDNN 8 and 9 have different sonames, and live side by side. */
static bool is_same_library(const struct artifact *a, const struct artifact *b)
{
    return text_equal(a->part, b->part) && a->release.major == b->release.major &&
           (!text_equal(a->part, "cudnn") ||
            strtoul(a->version, NULL, 10) == strtoul(b->version, NULL, 10));
}

bool plan_holds(const struct plan *plan, const struct artifact *artifact)
{
    vec_each (old, &plan->artifacts)
        if (is_same_library(old, artifact) && (artifact->companion || !old->companion))
            return true;
    return false;
}

struct plan plan_extended(struct arena *arena, const struct plan *plan, const struct plan *more)
{
    bool leads = plan_has_toolkit(plan) || (plan->release.major && !plan_has_toolkit(more));
    struct plan whole = {leads ? plan->release : more->release, more->platform,
                         .keep_static = plan->keep_static, .warnings = more->warnings};

    vec_each (wish, &plan->components)
        wishes_add(arena, &whole.components, *wish);
    vec_each (wish, &more->components)
        wishes_add(arena, &whole.components, *wish);
    vec_each (artifact, &plan->artifacts)
        vec_push(arena, &whole.artifacts, *artifact);
    vec_each (artifact, &more->artifacts)
        if (!plan_holds(plan, artifact))
            vec_push(arena, &whole.artifacts, *artifact);
    return whole;
}

struct digest plan_key(const struct plan *plan)
{
    AUTO(arena) struct arena scratch = {0};
    struct strings lines = {0};
    struct buffer text = buffer_new(&scratch);

    vec_each (artifact, &plan->artifacts)
        strings_printf(&scratch, &lines, "%s %u", artifact->sha256.hex, artifact->companion);
    strings_sort(&lines);
    buffer_printf(&text, "%s %d\n%s", release_text(&scratch, plan->release), plan->keep_static,
                  strings_join(&scratch, &lines, "\n"));
    return digest_of(text.text, text.length);
}
