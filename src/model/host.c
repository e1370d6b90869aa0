#include "model/host.h"

const char *compiler_family_name(enum compiler_family family)
{
    return family == COMPILER_GCC ? "gcc" : "clang";
}
