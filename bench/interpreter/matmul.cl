// The function `shared_memory` of scalar.mlir, in OpenCL.
kernel void matmul(global const float *a, global const float *b, global float *c) {
  local float left[16][16], right[16][16];
  size_t x = get_local_id(0), y = get_local_id(1);
  size_t row = get_global_id(1), column = get_global_id(0);
  float sum = 0;
  for (size_t start = 0; start < 256; start += 16) {
    float p = a[row * 256 + start + x];
    float q = b[(start + y) * 256 + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    left[y][x] = p;
    right[y][x] = q;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t k = 0; k < 16; ++k)
      sum += left[y][k] * right[k][x];
  }
  c[row * 256 + column] = sum;
}
