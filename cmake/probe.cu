// cuda.cmake builds this to learn whether nvcc works with the C++ compiler and its standard library.
#include <algorithm>
#include <cmath>
#include <span>
#include <string>

__global__ void take_root(float* values) { values[threadIdx.x] = std::sqrt(values[threadIdx.x]); }

int main() { take_root<<<1, 1>>>(nullptr); }
