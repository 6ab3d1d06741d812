// Smooths a signal, and sums the result.

constexpr int RADIUS = 2;
__constant__ float weights[2 * RADIUS + 1];

__global__ void smooth(float *out, float *total, const float *in, int n) {
    extern __shared__ float tile[];
    int start = blockIdx.x * blockDim.x, i = start + threadIdx.x;
    for (int k = threadIdx.x; k < blockDim.x + 2 * RADIUS; k += blockDim.x) {
        int from = start + k - RADIUS;
        tile[k] = 0 <= from && from < n ? in[from] : 0;
    }
    __syncthreads();

    float value = 0;
    if (i < n) {
        for (int k = 0; k <= 2 * RADIUS; k++)
            value += weights[k] * tile[threadIdx.x + k];
        out[i] = value;
    }
    for (int offset = warpSize / 2; offset > 0; offset /= 2)
        value += __shfl_down_sync(0xffffffff, value, offset);
    if (threadIdx.x % warpSize == 0)
        atomicAdd(total, value);
}
