/* The platforms that NVIDIA builds for, and what each source calls them. */
#pragma once

#include "util/version.h"

enum platform {
    PLATFORM_X86_64,
    PLATFORM_ARM_SERVER,
    PLATFORM_JETSON,
    PLATFORM_PPC64LE
};

/* "x86-64", "arm-server", "jetson" or "ppc64le", as host files and lock files have it. */
const char *platform_name(enum platform platform);
MUST_CHECK bool platform_parse(const char *name, enum platform *platform);
/* NVIDIA's name for the platform in this release, such as "linux-sbsa". */
const char *platform_redist_name(enum platform platform, struct release release);
/* The processor as `uname -m` names it. */
const char *platform_machine(enum platform platform);

/* The folder of a conda channel that has the platform's packages: "linux-64". */
const char *platform_conda_subdir(enum platform platform);
