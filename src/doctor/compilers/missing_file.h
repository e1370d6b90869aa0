/* Why a build does not find a header or a library. */
#pragma once

#include "doctor/compilers/inquiry.h"

bool explain_header(const struct build_inquiry *inquiry);
/* A header's name alone asks where it is, and nvcc looks in its own folders. */
bool explain_header_name(const struct build_inquiry *inquiry);
bool explain_library(const struct build_inquiry *inquiry);
