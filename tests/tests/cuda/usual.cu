// Kernels of the kinds that CUDA programs are made of, written as they usually are.

#include <cuda_runtime.h>

#define ALL_LANES 0xffffffffu

extern "C" __global__ void saxpy(float *y, const float *__restrict__ x, float a, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        y[i] += a * x[i];
}

template <unsigned TILE>
__global__ void gemm(float *c, const float *a, const float *b, int rows, int columns, int depth) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < depth; start += TILE) {
        left[y][x] = row < rows && start + x < depth ? a[row * depth + start + x] : 0;
        right[y][x] = column < columns && start + y < depth ? b[(start + y) * columns + column] : 0;
        __syncthreads();
#pragma unroll
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    if (row < rows && column < columns)
        c[row * columns + column] = sum;
}
template __global__ void gemm<32>(float *, const float *, const float *, int, int, int);

template <class T, class Combine> __device__ T across_warp(T value, Combine combine) {
    for (int offset = warpSize / 2; offset > 0; offset /= 2)
        value = combine(value, __shfl_xor_sync(ALL_LANES, value, offset));
    return value;
}

__global__ void __launch_bounds__(1024) warp_reduction(int *total, const int *in, int n) {
    __shared__ int partial[32];
    auto add = [](int a, int b) { return a + b; };
    int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
    int sum = across_warp(i < n ? in[i] : 0, add);
    if (lane == 0)
        partial[warp] = sum;
    __syncthreads();
    if (warp == 0) {
        sum = lane < blockDim.x / warpSize ? partial[lane] : 0;
        for (int offset = 16; offset > 0; offset >>= 1)
            sum += __shfl_down_sync(ALL_LANES, sum, offset);
        if (lane == 0)
            atomicAdd(total, sum);
    }
}

// The last steps count on a warp running in step.
__global__ void tree_reduction(int *sums, const int *in) {
    extern __shared__ int values[];
    unsigned id = threadIdx.x;
    values[id] = in[blockIdx.x * blockDim.x + id];
    __syncthreads();
    for (unsigned half = blockDim.x / 2; half > 32; half /= 2) {
        if (id < half)
            values[id] += values[id + half];
        __syncthreads();
    }
    if (id < 32) {
        volatile int *last = values;
        for (int half = 32; half > 0; half /= 2)
            last[id] += last[id + half];
    }
    if (id == 0)
        sums[blockIdx.x] = values[0];
}

__device__ int warp_scan(int value) {
    for (int reach = 1; reach < warpSize; reach *= 2) {
        int below = __shfl_up_sync(ALL_LANES, value, reach);
        if (threadIdx.x % warpSize >= reach)
            value += below;
    }
    return value;
}

__global__ void scan(int *out, const int *in) {
    __shared__ int ends[32];
    int i = blockIdx.x * blockDim.x + threadIdx.x, warp = threadIdx.x / 32, value = warp_scan(in[i]);
    if (threadIdx.x % 32 == 31)
        ends[warp] = value;
    __syncthreads();
    if (warp == 0)
        ends[threadIdx.x] = warp_scan(threadIdx.x < blockDim.x / 32 ? ends[threadIdx.x] : 0);
    __syncthreads();
    out[i] = value + (warp ? ends[warp - 1] : 0);
}

__global__ void histogram(unsigned *bins, const uchar4 *pixels, int n) {
    __shared__ unsigned own[256];
    for (int bin = threadIdx.x; bin < 256; bin += blockDim.x)
        own[bin] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
        uchar4 pixel = pixels[i];
        atomicAdd(&own[pixel.x], 1), atomicAdd(&own[pixel.y], 1);
        atomicAdd(&own[pixel.z], 1), atomicAdd(&own[pixel.w], 1);
    }
    __syncthreads();
    for (int bin = threadIdx.x; bin < 256; bin += blockDim.x)
        atomicAdd(bins + bin, own[bin]);
}

__constant__ float weights[3][3];

__global__ void stencil(float *out, const float *in, int width, int height) {
    __shared__ float tile[18][18];
    int left = blockIdx.x * 16 - 1, top = blockIdx.y * 16 - 1;
    for (int i = threadIdx.y * 16 + threadIdx.x; i < 18 * 18; i += 256)
        tile[i / 18][i % 18] =
            in[min(max(top + i / 18, 0), height - 1) * width + min(max(left + i % 18, 0), width - 1)];
    __syncthreads();
    int x = left + 1 + threadIdx.x, y = top + 1 + threadIdx.y;
    if (x >= width || y >= height)
        return;
    float sum = 0;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            sum += weights[row][column] * tile[threadIdx.y + row][threadIdx.x + column];
    out[y * width + x] = sum;
}

__global__ void __launch_bounds__(256, 2) transpose(float *out, const float *in, int width, int height) {
    __shared__ float tile[32][33];
    for (int row = threadIdx.y; row < 32; row += blockDim.y)
        if (int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + row; x < width && y < height)
            tile[row][threadIdx.x] = in[y * width + x];
    __syncthreads();
    for (int row = threadIdx.y; row < 32; row += blockDim.y)
        if (int x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + row; x < height && y < width)
            out[y * height + x] = tile[threadIdx.x][row];
}

// A warp for each row.
__global__ void softmax(float *out, const float *in, int width) {
    const float *row = in + (blockIdx.x * blockDim.y + threadIdx.y) * width;
    float most = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < width; i += 32)
        most = fmaxf(most, row[i]);
    most = across_warp(most, [](float a, float b) { return fmaxf(a, b); });
    for (int i = threadIdx.x; i < width; i += 32)
        sum += expf(row[i] - most);
    sum = across_warp(sum, [](float a, float b) { return a + b; });
    for (int i = threadIdx.x; i < width; i += 32)
        out[row - in + i] = __expf(row[i] - most) / sum;
}

__device__ float3 operator-(float3 a, float3 b) { return make_float3(a.x - b.x, a.y - b.y, a.z - b.z); }

__global__ void gravity(float3 *pulls, const float4 *bodies, int n) {
    extern __shared__ float4 tile[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float3 own = {bodies[i].x, bodies[i].y, bodies[i].z}, pull = {};
    for (int start = 0; start < n; start += blockDim.x) {
        tile[threadIdx.x] = bodies[start + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < blockDim.x; j++) {
            float3 d = make_float3(tile[j].x, tile[j].y, tile[j].z) - own;
            float nearness = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + 1), scale = tile[j].w * powf(nearness, 3);
            pull.x += d.x * scale, pull.y += d.y * scale, pull.z += d.z * scale;
        }
        __syncthreads();
    }
    pulls[i] = pull;
}

// One atomic for each warp, from within a branch.
__global__ void __launch_bounds__(128) keep_positive(int *out, int *count, const int *in) {
    int value = in[blockIdx.x * blockDim.x + threadIdx.x], lane = threadIdx.x % 32;
    unsigned keepers = __ballot_sync(ALL_LANES, value > 0);
    if (value > 0) {
        int leader = __ffs(keepers) - 1, start;
        if (lane == leader)
            start = atomicAdd(count, __popc(keepers));
        out[__shfl_sync(keepers, start, leader) + __popc(keepers & ((1u << lane) - 1))] = value;
    }
}

__global__ void bitonic_sort(int *data) {
    extern __shared__ int keys[];
    unsigned id = threadIdx.x;
    keys[id] = data[id];
    for (unsigned run = 2; run <= blockDim.x; run *= 2)
        for (unsigned gap = run / 2; gap > 0; gap /= 2) {
            __syncthreads();
            unsigned other = id ^ gap;
            if (other > id && (keys[id] > keys[other]) == !(id & run)) {
                int own = keys[id];
                keys[id] = keys[other], keys[other] = own;
            }
        }
    __syncthreads();
    data[id] = keys[id];
}
