/*
 * What doctor examines, and all that it has collected about that. The collectors fill a snapshot,
 * and the checks only read it. The files that it names are read as they are asked for.
 */
#pragma once

#include "builds/cmake_cache.h"
#include "builds/complaints.h"
#include "builds/probe.h"
#include "builds/toolkit.h"
#include "catalog/jit.h"
#include "catalog/soname.h"
#include "catalog/targets.h"
#include "loader/kind.h"
#include "loader/names.h"
#include "loader/symbol_cache.h"
#include "ops/session.h"
#include "os/process.h"
#include "prefix/prefix.h"
#include "python/distributions.h"
#include "python/site.h"
#include "trace/trace.h"
#include "util/path.h"

/* A remedy is tried by changing a copy of this, and taking a snapshot of that. */
struct subject {
    const struct session *session;
    const struct system *system;
    struct strings targets;   /* existing programs, libraries or folders; none: the environment */
    struct strings libraries; /* names to look up, as an error message has them */
    struct specs choices;     /* of those, the ones typed as NAME[=VERSION][@MAJOR] */
    struct complaints complaints; /* the errors of a build, from a pasted message */
    const char *program;          /* on Windows, the first among them or in one; or null */
    const char *launcher;         /* the zluda.exe that starts it, or null */
    const struct trace *trace;    /* a command that has run, in place of those; or null */
    bool trace_is_stale;        /* it ran in another environment, so its names are looked up anew */
    struct strings environment; /* as NAME=value */
    const char *prefix;         /* the one of ours that serves this environment, or null */
    const char *shunned_prefix; /* none of whose programs may run, or null */
    bool is_altered;            /* that one is the user's own, and not a stranger's */
    bool with_project;          /* the project's file has a say in the prefix */
    bool skips_toolkits;        /* the files of a prefix that lies in a target are not the user's */
    const char *fix_command;    /* that applies the automatic remedies */
    struct assumptions assumed;
    const char *focus; /* the one file or target that a finding came from; null for all */
};

/* The files to examine, and the CUDA libraries nearby, whether or not the loader finds them. */
struct scan {
    struct objects files;       /* each once, under the first of its names */
    struct strings copies;      /* the paths of CUDA libraries, the nearest first */
    struct strings sites;       /* the site-packages folders that were walked whole */
    struct consumers consumers; /* those that the files belong to */
    struct map names;           /* the name of every library that was seen */
    struct map programs;        /* a program of each folder that has any */
    struct map packages; /* for each Python package, the CUDA majors that suit all its files */
    struct distributions distributions; /* of the Python environment, and of those sites */
};

/* A dependency to judge, whether a file, a typed name or a trace has shown it. */
struct need {
    struct dependency dependency; /* its requester may be null */
    const struct load_map *process;
    const char *focus;
    bool is_idle; /* nothing was seen to use the requester, so it only has to load */
};

/* A file that is built for CUDA. */
struct module {
    const char *path;
    const char
        *group; /* its package or folder, of whose files one that works is enough; or itself */
    bool is_named, is_nvidias;
    uint32_t majors;        /* by what it links, if it is in use; or 0 */
    struct targets targets; /* all, if it is named or they do not serve each GPU; else some */
};

struct jit_file {
    const char *path;       /* null if there is none */
    struct release release; /* major 0 if unknown */
};

/* A compiler that will be used at run time. */
struct jit {
    const char *user;
    const struct consumer *consumer; /* null for a file of no known package */
    const struct jit_use *use;
    enum jit_output output;
    struct jit_file compiler, linker;
};

/* A process of the traced command. */
struct replayed {
    struct load_map map;
    struct {
        VEC(const struct traced_load *);
    } errors; /* the loads of CUDA's users that an error stopped */
};

/* How one target would be built. */
struct target_build {
    const char *target;
    struct source_tree tree;
    struct build_commands commands;
    struct toolkit toolkit; /* zero if the build finds no nvcc */
    struct build_probe probe;
    const char *bad_variable; /* without which the probe is built, or null */
    struct {
        VEC(struct cmake_cache);
    } caches;
};

/* What a real build compiled with. Any of it may be unknown, and zero. */
struct observed_build {
    struct toolkit toolkit;
    const char *host_compiler;
    struct runtime_headers headers;
    struct cmake_cache cache;
    bool by_cmake, by_python;
};

struct build_error {
    struct complaint complaint;
    struct observed_build build;
    bool was_seen; /* in a trace, and not pasted */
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

/* What is worth knowing, and is no fault. */
struct remarks {
    struct arena *arena;
    struct strings notes;
    struct {
        VEC(struct unchecked);
    } unchecked;
};

/* What has been read from inside the files. An examination's snapshots share it. */
struct memo {
    struct map binaries, majors, habits;
    struct symbol_cache symbols;
    struct prefix prefix; /* zero unless the subject has one that opens */
};

struct snapshot {
    struct arena *arena;
    const struct subject *subject;
    const struct system *system;
    struct memo *memo;

    const struct host *host;      /* with the compat library of an activated prefix as its driver */
    struct strings environment;   /* with what Python's hook adds */
    struct strings targets;       /* absolute; none means the whole environment */
    const struct object *program; /* the subject's */
    const char *prefix;           /* the subject's */
    const struct receipt *receipt; /* of that; zero if nothing is installed */
    struct python python;          /* the active environment, or else the Python on PATH */
    bool hooked;                   /* that Python runs the prefix's hook, and is judged with it */
    struct strings hidden;         /* the names that the hook keeps from cuda-pathfinder */
    struct loader loader, unhooked_loader;
    struct strings dead_entries; /* of LD_LIBRARY_PATH: folders that do not exist */
    struct scan scan;

    struct {
        VEC(struct need);
    } needs;
    struct objects users;       /* the files that are built for CUDA, and in use */
    struct consumers consumers; /* those whose needs are known */
    struct {
        VEC(const struct replayed *);
    } processes;
    struct {
        VEC(struct resolution);
    } resolutions; /* for what the user named, in the order of loading */
    struct {
        VEC(struct module);
    } modules;
    struct {
        VEC(struct jit);
    } jits;
    struct toolkits toolkits;
    struct {
        VEC(struct target_build);
    } builds;
    struct {
        VEC(struct observed_build);
    } compilers; /* of a traced command, that read CUDA's headers */
    struct {
        VEC(struct build_error);
    } build_errors;
    struct remarks remarks;

    struct map preloads; /* for each consumer's file, the libraries that it loads by path */
    struct map policies; /* for each Python package on Windows, its `struct dll_policy` */
};

/* The loader that the subject's programs get. */
struct loader subject_loader(const struct subject *subject);
/* Gives it the environment that activating the prefix does. */
MUST_CHECK bool subject_activate(struct subject *subject, const char *root, struct error *err);
/* Whether the user typed a name or an error message. */
bool subject_has_names(const struct subject *subject);
bool subject_is_in_focus(const struct subject *subject, const char *path);

/* A variable of the environment that is examined, or null if it is unset or empty. */
const char *snapshot_variable(const struct snapshot *snapshot, const char *name);
/* As site_find, in its Python. */
const char *snapshot_package_file(const struct snapshot *snapshot, const char *pattern);
/* As `struct target_build` has them, in any environment. */
struct build_commands snapshot_commands(const struct snapshot *snapshot, enum build_system system,
                                        const struct strings *environment);
/* The consumer that a file belongs to. Null also for a null file. */
const struct consumer *snapshot_consumer_of(const struct snapshot *snapshot,
                                            const struct object *file);
/* The CUDA majors that a file can be built for, by its needs and its package's. 0 if unknown. */
uint32_t snapshot_majors_of(const struct snapshot *snapshot, const struct object *file);
/* The same by the file alone. */
uint32_t object_majors(const struct object *file);
/* Whether it links one of CUDA's libraries, and is not one itself. */
bool object_uses_cuda(const struct object *file);
/* Whether it is Python itself or its ctypes, which open what a script names. */
bool object_is_python(const struct object *file);
struct resolution resolution_of(struct arena *arena, const char *file,
                                const struct dependency *dependency);

void remark_note(struct remarks *remarks, const char *format, ...) PRINTF(2, 3);
/* Lists a package or file as one that could not be judged, once, with the reason. */
void remark_unchecked(struct remarks *remarks, const char *name, const char *reason, ...)
    PRINTF(3, 4);
