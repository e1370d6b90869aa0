/* The checks. Each has a file of its name, reads what it needs, and adds to the exam's report. */
#pragma once

#include "doctor/context.h"
#include "doctor/scan.h"
#include "doctor/toolkit.h"

/* The driver, its kernel module, and whatever stands in front of it. */
void check_driver(struct exam *exam);
/* That our own prefix is as it was installed. */
void check_prefix(struct exam *exam);
/* That every surveyed file finds its CUDA libraries, and the right ones. */
void check_libraries(struct exam *exam, const struct survey *survey);
/* The bare name libcuda.so, for those who load or link it. */
void check_driver_name(struct exam *exam);
/* What LD_LIBRARY_PATH should not hold. */
void check_library_path(struct exam *exam);
/* Every nvcc in reach, with its headers and its host compiler, and the variables that name one. */
void check_toolkits(struct exam *exam, const struct toolkits *toolkits);
/* What needs a toolkit: CUDA sources, torch's extensions, conda's cudatoolkit-dev, and XLA. */
void check_builds(struct exam *exam, const struct survey *survey, const struct toolkits *toolkits);
/* That each Jupyter kernel finds the driver, as this terminal does. */
void check_kernels(struct exam *exam);

/* Reports that `user` needs libcuda.so, which is not to be found. Returns the finding. */
struct finding *report_driver_name(struct exam *exam, const char *user, const char *path);
/* Reports it if NVIDIA's library wins where ZLUDA has one of its own. */
void check_zluda_library(struct exam *exam, const char *name, const struct object *winner);
