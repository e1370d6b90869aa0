/*
 * Components are what users name; parts are what sources hold. A component has one name in every
 * release and source, and stands for its parts and for all that they need.
 */
#pragma once

#include "solver/standalone.h"

#define DEFAULT_COMPONENTS "nvcc,cublas"

/* The one name for a component that has several, such as cublasLt and libcublas. */
const char *component_canonical(struct arena *arena, const char *name);
/* The names in the table. Any other name stands for the part of that name. */
struct strings component_names(struct arena *arena);
/* The part that holds a component itself, or null for a set. */
const char *component_part(const char *name);
/* Whether it is released apart from the toolkit, with versions of its own: cuDNN and NCCL. */
bool component_is_standalone(const char *name);
/* Whether it is known to hold no shared library, only programs or headers. */
bool component_has_no_library(const char *name);

/* The name that a part has in every release. */
const char *part_canonical(const char *name);
/* Whether a part is a driver, a compat library or a system service, which no set includes. */
bool part_is_system(const char *part);
/* Whether NVIDIA's archive of it has the large static libraries that only --static keeps. */
bool part_has_static_libraries(const char *part);

/* The parts that a source should look up for these specs. Empty means all that it has. */
struct strings components_parts(struct arena *arena, const struct specs *specs,
                                struct release release);

/*
 * Adds the toolkit's archives that a component needs to `chosen`, each once. Returns null, or the
 * name of a component that is needed and that the catalog lacks.
 */
const char *component_select(struct arena *arena, const struct spec *spec,
                             const struct catalog *catalog, struct packages *chosen);

/* The libraries that a set such as `runtime` has in every release, and that the catalog lacks. */
struct strings component_absent_members(struct arena *arena, const char *name,
                                        const struct catalog *catalog);
