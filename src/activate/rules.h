/*
 * The one list of what activating a prefix does. Each generation keeps it as a file, which this
 * program and scripts/apply.sh both read. It is in sh's syntax, since `read` makes a system call
 * for each byte. After a comment with the format and one with the prefix, each line is
 *
 *     rule ACTION VARIABLE VALUE TERM...
 *
 * An @ in the value stands for the prefix. The rule applies if each term holds: +FACT if that fact
 * is true of the place where the prefix is being activated, -FACT if it is not.
 */
#pragma once

#include "activate/edits.h"
#include "activate/libraries.h"
#include "util/error.h"

/* Paths in a prefix. */
#define RULES_FILE "activation/rules"
#define ENGINE_FILE "activation/apply.sh"
#define LINK_FOLDER "activation/link"     /* the driver's stub under both names, for Triton */
#define TRITON_FOLDER "activation/triton" /* an ldconfig */
#define JULIA_FOLDER "activation/julia"   /* a julia */
#define DRIVER_FOLDER "driver" /* a libcuda.so that leads to whichever driver the loader finds */
#define GROUPS_FOLDER "libraries"
#define EXPOSED_FOLDER ".cudafetch/exposed" /* links that `doctor --fix` made */

/* One more folder that may hold the driver. It is tried before the usual ones. */
#define DRIVER_VARIABLE "CUDAFETCH_DRIVER_FOLDER"
/* Where container runtimes that leave the loader's cache alone mount the driver. */
#define CONTAINER_DRIVER_FOLDER "/usr/local/nvidia/lib64"

/* Programs that get the driver alone: CUDA.jl brings a toolkit, which ours would shadow. */
#define JULIA_PROGRAMS "julia julia-[0-9]*"

#define FACT_PYTHON "python"         /* a Python environment is in use */
#define FACT_BRINGS "brings:"        /* and a soname: Python's packages have that library */
#define FACT_REPLACES "replaces:"    /* and a soname: the driver has its own, as ZLUDA does */
#define FACT_OLD_TRITON "triton-2.1" /* that version is installed */
#define FACT_TRITON_SET "triton-set" /* the user has set TRITON_LIBCUDA_PATH */
#define FACT_XLA "xla"               /* JAX or TensorFlow is there, and has no libdevice */
#define FACT_JULIA "julia"           /* it is on PATH */
#define FACT_EXPOSED "mended"        /* EXPOSED_FOLDER exists */
#define FACT_SPACE "space"           /* the prefix's path has one */
#define FACT_DRIVER_IN "driver-in:"  /* and a folder: the loader would miss the driver there */
#define FACT_CHOSEN "chosen:"        /* and VARIABLE=VALUE: that earlier rule applied */

struct edit_rule {
    struct edit edit;
    struct strings terms;
};

/* Within a variable, in the order in which the entries will stand. */
struct rules {
    const char *root; /* where the prefix was installed */
    VEC(struct edit_rule);
};

/* What a generation holds, as far as activation cares. */
struct contents {
    bool compiler, headers, libdevice;
    struct groups groups;
};

struct rules rules_for(struct arena *arena, const char *root, const struct contents *contents);
const char *rules_format(struct arena *arena, const struct rules *rules);
MUST_CHECK bool rules_parse(struct arena *arena, const char *text, struct rules *rules,
                            struct error *err);

/* The folders that FACT_DRIVER_IN may be true of, best first. */
struct strings rules_driver_folders(struct arena *arena, const struct rules *rules);
/* Those that give a program the driver, and nothing of the toolkit. */
struct rules rules_driver_only(struct arena *arena, const struct rules *rules);
/* The edits for a prefix that lies at `root` now. Neighbours that add to one list are merged. */
struct edits rules_select(struct arena *arena, const struct rules *rules, const char *root,
                          const struct strings *facts);
