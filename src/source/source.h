/* A place that has toolkits. Every kind of source answers the same few questions. */
#pragma once

#include "catalog/product.h"
#include "source/metadata.h"

struct source {
    struct arena *arena; /* holds all that the source returns */
    struct metadata_cache *metadata_cache;
    const char *url;                /* ends in a slash */
    const struct source_kind *kind; /* null until it is recognised */
    void *state;                    /* the kind's own */
    bool unreachable;               /* source_find has failed, and does not try again */
};

struct catalog_query {
    struct release release;
    enum platform platform;
    struct strings parts; /* those that are wanted; empty means all. A source may return more. */
    bool keep_static;     /* also the archives that hold nothing but large static libraries */
};

bool catalog_query_wants(const struct catalog_query *query, const char *part);

struct source_kind {
    const char *scheme; /* "redist" forces it in redist+URL */
    MUST_CHECK bool (*recognise)(struct source *source, bool *yes, struct error *err);
    /* Fails with ERROR_NOT_FOUND if the source cannot list them. */
    MUST_CHECK bool (*releases)(struct source *source, enum platform platform,
                                struct releases *releases, struct error *err);
    /* Fails with ERROR_NOT_FOUND if it has no such release. */
    MUST_CHECK bool (*catalog)(struct source *source, const struct catalog_query *query,
                               struct packages *packages, struct error *err);
    /* Adds the archives of the newest build that the query accepts; none if there is none. */
    MUST_CHECK bool (*standalone)(struct source *source, const struct standalone_query *query,
                                  struct packages *packages, struct error *err);
    /* Sets `url` if it has an archive that was chosen earlier. Null if all lie at their `path`. */
    MUST_CHECK bool (*find)(struct source *source, enum platform platform,
                            const struct package *package, const char **url, struct error *err);
};

/* Reads what --from gave; null means NVIDIA's server. Makes no request. */
MUST_CHECK bool source_locate(struct arena *arena, struct net *net,
                              struct metadata_cache *metadata_cache, const char *text,
                              struct source *source, struct error *err);

/* As in `struct source_kind`; each recognises the source first, if need be. */
MUST_CHECK bool source_releases(struct source *source, enum platform platform,
                                struct releases *releases, struct error *err);
MUST_CHECK bool source_catalog(struct source *source, const struct catalog_query *query,
                               struct catalog *catalog, struct error *err);
MUST_CHECK bool source_standalone(struct source *source, const struct standalone_query *query,
                                  struct packages *packages, struct error *err);

/* Keeps those of the guesses that a source with no listing has, by asking for each. */
MUST_CHECK bool source_confirm(struct source *source, enum platform platform,
                               struct releases *guesses, struct error *err);

/* Where the source has a locked archive, if only its index can tell; else null. */
const char *source_find(struct source *source, enum platform platform,
                        const struct package *package);

/* Fails for a link that its index has no right to give: a server's, to this machine's files. */
MUST_CHECK bool source_may_link(const struct source *source, const char *url, struct error *err);
/*
 * For kinds whose index may give no digest. A local archive is then taken as it is now, and pinned
 * from here on; a remote one is refused.
 */
MUST_CHECK bool source_add_package(struct source *source, struct package package,
                                   struct packages *packages, struct error *err);
/* The release that a version of nvcc belongs to. */
struct release source_release_of_nvcc(struct version version);
