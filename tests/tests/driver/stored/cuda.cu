__constant__ int offsets[] = {10, 20, 30, 40};

__global__ void scale(int *values) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    values[id] = values[id] * 7 + offsets[id];
}

template <class T> __global__ void rotate(T *values) {
    extern __shared__ int tile[];
    tile[threadIdx.x] = __shfl_down_sync(~0u, values[threadIdx.x], 1) + __popc(__ballot_sync(~0u, values[0]));
    __syncthreads();
    atomicAdd(values, tile[0] + __expf(tile[1]));
}
template __global__ void rotate<int>(int *);
