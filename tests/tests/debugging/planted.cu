__global__ void shift(int *out) {
    __shared__ int tile[64];
    tile[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&tile[threadIdx.x + 1], 1); //! out-of-bounds write: byte 256 of local 'tile'
    __syncthreads();
    volatile int *sums = tile;
    for (int step = 16; step > 0; step /= 2)
        if (threadIdx.x < step)
            sums[threadIdx.x] += sums[threadIdx.x + step];
    __syncthreads();
    out[blockIdx.x * blockDim.x + threadIdx.x] = tile[0];
}
