/* What doctor found, as plain data. */
#pragma once

#include "catalog/soname.h"
#include "model/request.h"
#include "prefix/exposed.h"
#include "util/json.h"

/* Worst first, which is the order of a report. docs/reference/doctor.md describes each. */
enum fault {
    FAULT_DRIVER_MISSING,
    FAULT_DRIVER_MISMATCH,
    FAULT_DRIVER_UVM,
    FAULT_DRIVER_BROKEN,
    FAULT_DRIVER_STUB,
    FAULT_DRIVER_DAMAGED,
    FAULT_DRIVER_COMPAT,
    FAULT_DRIVER_WSL,
    FAULT_DRIVER_UNREACHABLE,
    FAULT_DRIVER_INCOMPLETE,
    FAULT_NO_GPU,
    FAULT_DRIVER_TOO_OLD,
    FAULT_GPU_UNSUPPORTED,
    FAULT_ZLUDA_SHADOWED,
    FAULT_FILE_DAMAGED,
    FAULT_PROJECT,
    FAULT_PREFIX_DAMAGED,
    FAULT_LIBRARY_MISSING,
    FAULT_LIBRARY_UNREACHABLE,
    FAULT_LIBRARY_SONAME,
    FAULT_LIBRARY_SHADOWED,
    FAULT_LIBRARY_TOO_OLD,
    FAULT_DEPENDENCY_MISSING,
    FAULT_DRIVER_NAME,
    FAULT_NVCC_MISSING,
    FAULT_NVCC_LINK,
    FAULT_TOOLKIT_UNSUITABLE,
    FAULT_TOOLKIT_INCOMPLETE,
    FAULT_HOST_COMPILER,
    FAULT_GLIBC,
    FAULT_TORCH_BUILD,
    FAULT_BUILD,
    FAULT_LIBDEVICE,
    FAULT_HEADERS_MISSING,
    /* From here on they are warnings: only some uses fail. */
    FAULT_LIBRARY_MAJOR,
    FAULT_LIBRARY_MIXED,
    FAULT_PREFIX_MODES,
    FAULT_STUBS_ON_PATH,
    FAULT_DRIVER_LINK,
    FAULT_JUPYTER_KERNEL,
    FAULT_TOOLKIT_NEWER_MINOR,
    FAULT_CUDA_HOME,
    FAULT_ENVIRONMENT_ON_PATH,
    FAULT_GPU_ATTRIBUTE,
};

struct finding {
    struct arena *arena;
    enum fault fault;
    const char *summary;     /* one line on what is wrong */
    struct strings evidence; /* lines */
    struct strings paths;
    const char *fix;     /* one command */
    const char *by_hand; /* one that does as much in the user's own folder, or null */
};

/* A CUDA library that is needed, and that the loader would not find. */
struct missing_library {
    const char *name;       /* such as "libcublasLt.so.11" */
    const char *component;  /* that has it */
    struct version version; /* as in `struct soname` */
    uint32_t majors;        /* the CUDA majors that would do, a bit for each */
    bool published;         /* the newest release of such a major has a file of this name */
    const char *refusal;    /* why this host cannot have it, or null */
    const char *candidate;  /* a copy that lies out of the loader's reach, or null */
    bool restricted;        /* Python on Windows loads what needs it, so PATH is of no use */
    struct strings users;   /* the files that need it */
};

struct missing_libraries {
    VEC(struct missing_library);
};

/* Where the loader would find one library, as ldd would say. */
struct resolution {
    const char *file; /* that was examined */
    const char *name;
    const char *path, *route; /* null if it is not found */
};

/* A CUDA package or file that doctor could not judge. */
struct unchecked {
    const char *name, *reason;
};

/* See doctor/overlay.h. */
struct overlay {
    const char *name;   /* in EXPOSED_FOLDER; null if none is needed */
    const char *folder; /* of the program */
    struct exposures files;
};

struct report {
    struct {
        VEC(struct finding *);
    } findings;
    struct {
        VEC(struct unchecked);
    } unchecked;
    struct strings notes; /* what is worth knowing, and is no fault */
    size_t files;         /* how many were read */
    struct {
        VEC(struct resolution);
    } resolutions; /* for the files that the user named, in the order of loading */

    /* What --fix can do. */
    struct missing_libraries missing_libraries;
    struct missing_libraries replacements; /* the loader finds a copy that will not do */
    struct specs components; /* to install whole; `other_major` is the major wanted, or 0 */
    struct strings links;    /* libraries that should come into the loader's reach */
    struct overlay overlay;
    bool needs_driver_name; /* libcuda.so, to load or to link against */
    bool prefix_is_damaged;
};

/* Adds a finding in its place. One that the report has already is returned to be discarded. */
struct finding *report_add(struct arena *arena, struct report *report, enum fault fault,
                           const char *summary);

/* Whether --fix has anything to go on. */
bool report_is_fixable(const struct report *report);

/* Adds a line of evidence, about `path` unless that is null. */
void finding_say(struct finding *finding, const char *path, const char *format, ...) PRINTF(3, 4);
void finding_fix(struct finding *finding, const char *format, ...) PRINTF(2, 3);

/* These names are promised to scripts. */
const char *fault_id(enum fault fault);
const char *fault_severity(enum fault fault);

json_t *report_to_json(const struct report *report);
