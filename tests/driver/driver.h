/* A libcuda.so.1 for machines with no GPU. It keeps the documented rules of the Driver API and
 * interprets PTX, so a wrong kernel, argument or grid gives a wrong answer. docs/dev/testing.md
 * lists the TEST_DRIVER_* variables that set it up. It is for one thread at a time. */
#ifndef TEST_DRIVER_H
#define TEST_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

/* CUresult, as cuda.h numbers it. */
enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NO_BINARY_FOR_GPU = 209,
    INVALID_PTX = 218,
    UNSUPPORTED_PTX_VERSION = 222,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    ILLEGAL_ADDRESS = 700,
    LAUNCH_TIMEOUT = 702,
    MISALIGNED_ADDRESS = 716,
    NOT_SUPPORTED = 801,
    SYSTEM_DRIVER_MISMATCH = 803,
    COMPAT_NOT_SUPPORTED_ON_DEVICE = 804,
    UNKNOWN = 999,
};

/* CUcomputemode. */
enum {
    MODE_DEFAULT = 0,
    MODE_PROHIBITED = 2,
    MODE_EXCLUSIVE_PROCESS = 3,
};

/* A GPU and its primary context. */
struct gpu {
    char name[128];
    int sm;
    int index; /* in TEST_DRIVER_GPUS */
    int mode;
    int retained;
    int fault; /* A kernel's fault, which every later call in the context returns. */
};

struct module;

int cuInit(unsigned flags);
int cuDriverGetVersion(int *version);
int cuDeviceGetCount(int *count);
int cuDeviceGet(int *device, int ordinal);
int cuDeviceGetName(char *name, int size, int device);
int cuDeviceGetAttribute(int *value, int attribute, int device);
int cuDeviceTotalMem_v2(size_t *bytes, int device);
int cuDevicePrimaryCtxRetain(struct gpu **context, int device);
int cuDevicePrimaryCtxRelease_v2(int device);
int cuCtxSetCurrent(struct gpu *context);
int cuCtxSynchronize(void);
int cuModuleLoadData(struct module **module, const void *image);
int cuModuleGetFunction(struct module **function, struct module *module, const char *name);
int cuModuleUnload(struct module *module);
int cuMemAlloc_v2(uint64_t *address, size_t size);
int cuMemFree_v2(uint64_t address);
int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t size);
int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size);
int cuLaunchKernel(struct module *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **arguments, void **extra);

/* settings.c */

/* The value of a variable, or "" if it is not set. */
const char *setting(const char *name);
int setting_version(void);
bool setting_is_zluda(void);
/* Finds `key` in a variable of the form "a,b=1". Returns what follows the key, or NULL. */
const char *setting_find(const char *name, const char *key);
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Begins each API call: logs it, then is slow, hangs, crashes or returns an error if told to. */
int call_begin(const char *function);
/* The error that the call is to return on this GPU alone, or SUCCESS. */
int call_failure_on(const char *function, const struct gpu *gpu);

/* device.c */

/* As call_begin, for a call that needs a current context. */
int call_begin_in_context(const char *function, struct gpu **context);

/* memory.c */

/* The host's view of a range of device memory; NULL unless one allocation of `gpu` holds it all. */
void *memory_find(const struct gpu *gpu, uint64_t address, size_t size);

/* What cuDriverGetVersion says if this copy plays a compat library, or else 0. */
int compat_version(void);
/* What cuInit says then, by the kernel module's version and the GPUs that are visible. */
int compat_check(const struct gpu *visible, int count);

#endif
