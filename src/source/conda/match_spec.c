#include "source/conda/match_spec.h"

#include "util/text.h"

#include <string.h>

#define OPERATORS "<>=~!"

const char *match_spec_constraint(const char *spec, const char *name)
{
    const char *rest = text_after(spec, name);

    return rest && strchr(" " OPERATORS, *rest) ? rest + strspn(rest, " ") : NULL;
}

static void narrow_by_clause(const char *clause, struct release *first, struct release *beyond)
{
    struct version version;

    if (*clause == '!' || !version_scan(clause + strspn(clause, OPERATORS), &version))
        return;

    struct release named = {version.parts[0], version.parts[1]};
    struct release next = version.count == 1 || *clause == '~'
                              ? (struct release){named.major + 1}
                              : (struct release){named.major, named.minor + 1};
    struct release limit = *clause == '<' && clause[1] != '=' && !version.parts[2] ? named : next;

    if (*clause != '<' && release_compare(named, *first) > 0)
        *first = named;
    if (*clause != '>' && release_compare(limit, *beyond) < 0)
        *beyond = limit;
}

void match_spec_narrow(struct arena *arena, const char *constraint, struct release *first,
                       struct release *beyond)
{
    struct strings clauses =
        strings_split(arena, arena_strndup(arena, constraint, strcspn(constraint, "| ")), ",");

    vec_each (clause, &clauses)
        narrow_by_clause(*clause, first, beyond);
}
