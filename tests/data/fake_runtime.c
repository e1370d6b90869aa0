/*
 * For LD_PRELOAD: the calls that the matrix product makes to the CUDA runtime and cuBLASLt, done on
 * the host, since NVIDIA's runtime does not start on the test driver. FAKE_BUSY_GPUS=N makes the
 * first N GPUs full.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    ERROR_MEMORY_ALLOCATION = 2
};

static int current_device;

int cudaSetDevice(int device)
{
    current_device = device;
    return 0;
}

int cudaMalloc(void **address, size_t size)
{
    const char *busy = getenv("FAKE_BUSY_GPUS");

    *address = busy && current_device < strtol(busy, NULL, 10) ? NULL : malloc(size);
    return *address ? 0 : ERROR_MEMORY_ALLOCATION;
}

int cudaMemcpy(void *to, const void *from, size_t size, int kind)
{
    (void)kind;
    memcpy(to, from, size);
    return 0;
}

int cublasLtCreate(void **handle)
{
    *handle = &current_device;
    return 0;
}

int cublasLtMatmulDescCreate(void **operation, int compute_type, int scale_type)
{
    (void)compute_type, (void)scale_type;
    *operation = &current_device;
    return 0;
}

/* Only for square, packed matrices, whose size stands for the layout. */
int cublasLtMatrixLayoutCreate(uint64_t *layout, int type, uint64_t rows)
{
    (void)type;
    *layout = rows;
    return 0;
}

/* D = alpha A B + beta C, column-major. The arguments after D are not needed. */
int cublasLtMatmul(void *handle, void *operation, const float *alpha, const float *a, uint64_t n,
                   const float *b, uint64_t b_layout, const float *beta, const float *c,
                   uint64_t c_layout, float *d)
{
    (void)handle, (void)operation, (void)b_layout, (void)c_layout;
    for (uint64_t i = 0; i < n * n; i++) {
        float sum = 0;

        for (uint64_t k = 0; k < n; k++)
            sum += a[i % n + k * n] * b[k + i / n * n];
        d[i] = *alpha * sum + *beta * c[i];
    }
    return 0;
}
