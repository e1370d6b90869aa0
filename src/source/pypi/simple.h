/* A project's page in a wheel index: the "simple" API, in HTML (PEP 503) or JSON (PEP 691). */
#pragma once

#include "source/pypi/wheel.h"
#include "util/error.h"

#define SIMPLE_ACCEPT                                                                  \
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, " \
    "text/html;q=0.1"

/*
 * Adds the wheels on the page at `url`, whose text is terminated. Other files are passed over, and
 * so are links that lead nowhere. Fails with ERROR_SOURCE.
 */
MUST_CHECK bool simple_parse(struct arena *arena, const char *url, const char *text, size_t length,
                             struct wheels *wheels, struct error *err);
