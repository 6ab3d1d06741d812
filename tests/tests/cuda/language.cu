#include <algorithm>
#include <cassert>
#include <cmath>
#include <cuda.h>
#include <device_launch_parameters.h>
#include <iostream>
#include <vector>

static_assert(sizeof(float3) == 12 && alignof(float3) == 4 && alignof(float2) == 8 && alignof(uchar4) == 4);
static_assert(sizeof(char3) == 3 && alignof(short4) == 8 && sizeof(double4) == 32 && alignof(double4) == 16);

// These have the symbols of OpenCL C's functions.
__device__ float clamp(float x, float, float) { return x + 100; }
__device__ size_t get_local_id(unsigned) { return 7; }

struct Ray {
    char tag;
    float3 direction;
    double length;
};

struct Scale {
    float factor;
    __host__ __device__ explicit Scale(float factor) : factor(factor) {}
    __device__ float operator()(float x) const { return factor * x; }
};

namespace shapes {
template <class F> __global__ void by_value(float *out, Ray ray, bool flag, F scale, short2 pair) {
    float values[] = {float(ray.tag), ray.direction.z, float(ray.length), float(flag), Scale(3)(scale(pair.y)),
                      clamp(1, 0, 0), float(get_local_id(0))};
    out[threadIdx.x] = values[std::min(threadIdx.x, 6u)];
}
__device__ int launches = 40;
}

__global__ void overloaded(int *out) { *out = 1; }
__global__ void overloaded(float *out) { *out = 2; }

static __constant__ int table[4] = {1, 2, 3, 4};
static __global__ void look_up(int *out) { out[threadIdx.x] = table[threadIdx.x], atomicAdd(&shapes::launches, 1); }

__global__ void indices(uint3 *out) {
    dim3 grid = gridDim;
    out[((blockIdx.y * grid.x + blockIdx.x) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x] =
        make_uint3(threadIdx.x + 10 * threadIdx.y, blockIdx.x + 10 * blockIdx.y, grid.y + 10 * grid.z);
}

__noinline__ __device__ int *as_words() {
    extern __shared__ int words[];
    return words;
}

__global__ void two_views(int *out) {
    __shared__ char fixed[3];
    extern __shared__ unsigned char bytes[];
    fixed[threadIdx.x % 3] = 9;
    bytes[threadIdx.x] = threadIdx.x + 1;
    __syncthreads();
    out[threadIdx.x] = as_words()[threadIdx.x / 4] + fixed[out[threadIdx.x]];
}

__global__ void __launch_bounds__(64) warps(long long *out) {
    int id = threadIdx.x;
    long long wide = id * 0x100000001ll;
    out += 9 * id;
    *out++ = __shfl_sync(~0u, wide, 11, 8);
    *out++ = __shfl_up_sync(~0u, id, 3, 16);
    *out++ = __shfl_down_sync(~0u, double(id), 5, 16);
    *out++ = __shfl_xor_sync(~0u, id, 9, 8);
    *out++ = __all_sync(~0u, id < 40) + 2 * __any_sync(~0u, id == 40);
    *out++ = id % 3 ? 0 : __activemask();
    *out++ = __syncthreads_count(id % 5 == 0);
    *out++ = __syncthreads_or(id == 63) + 2 * __syncthreads_and(id < 63);
    __syncwarp();
    *out++ = warpSize;
}

__global__ void atomics(unsigned *cells) {
    int id = threadIdx.x;
    atomicInc(cells, 9), atomicDec(cells + 1, 9), atomicSub(cells + 2, 1), atomicXor(cells + 3, id);
    atomicMin((int *)cells + 4, -id), atomicMax(cells + 5, id), atomicOr_block(cells + 6, 1u << id % 8);
    atomicAdd((float *)cells + 7, 0.5f);
    atomicAdd(cells + 9, atomicCAS(cells + 8, 0, 5) == 0);
#ifdef WIDE
    atomicAdd((unsigned long long *)cells + 5, 1ull << 31), atomicAdd((double *)cells + 6, 0.25);
#endif
}

// A barrier does not wait for the threads that have returned.
template <int BOUND> __global__ void __launch_bounds__(BOUND) early_return(int *data, int n) {
    __shared__ int ring[256];
    int id = threadIdx.x;
    if (id >= n)
        return;
    for (int turn = 0; turn < 3; turn++) {
        ring[id] = data[id];
        __syncthreads();
        data[id] = ring[(id + 1) % n];
        __syncthreads();
    }
}

template __global__ void early_return<256>(int *, int);
template __global__ void early_return<512>(int *, int);

template <class T> __device__ T checked(T x) {
#line 500
    assert(x != 700);
    return x;
}

__global__ void talk(int *out) {
    if (threadIdx.x == 3)
        printf("<%s%s %lld %zu %.2f>\n", "lane", "", -(1ll << 40), sizeof(Ray), threadIdx.x / 2.0f);
    int id = checked(threadIdx.x);
    __syncthreads();
    out[id] = 1;
}

int main() {
    std::vector<float> host(7);
    float *out;
    dim3 blockDim(7), gridDim;
    if (cudaError_t error = cudaMalloc(&out, 28))
        std::cerr << cudaGetErrorString(error) << std::sqrt(2.0) << max(1, 2);
    shapes::by_value<<<gridDim, blockDim>>>(out, Ray{}, true, Scale(2), short2{});
    cudaMemcpyToSymbol(table, host.data(), 16);
    assert(cudaMemcpy(host.data(), out, 28, cudaMemcpyDeviceToHost) == cudaSuccess);
}
