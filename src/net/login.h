/* Decides which login goes with a request. util/secret.h keeps them all out of the output. */
#pragma once

#include "net/net.h"

/* Reads the netrc file, and makes its passwords and those of the proxies known as secrets. */
void login_load(struct arena *arena, struct net *net);
/*
 * Takes any user, password, query and leading token out of a source's URL, and keeps them for
 * requests to that scheme, host and port alone.
 */
MUST_CHECK bool login_take(struct arena *arena, struct net *net, const char **url,
                           struct error *err);
/* The login that was given with a source on the URL's server, or null. */
const struct login *login_find(const struct net *net, const char *url);
/* The settings for an address that no source vouches for: they have none of the sources' logins. */
struct net login_withhold(const struct net *net);

struct credentials {
    const char *url;             /* with any token and query */
    const char *user, *password; /* null for none */
    bool withheld;               /* netrc has a login that this server may not be given */
};

struct credentials login_for_request(struct arena *arena, const struct net *net, const char *url);
