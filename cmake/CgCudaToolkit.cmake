# Finds cuda.h, and the folder that holds libdevice and ptxas: a CUDA toolkit,
# or NVIDIA's wheels in the Python environment (see scripts/setup.sh).

set(roots $ENV{CUDA_HOME} /usr/local/cuda
    ${Python3_SITELIB}/nvidia/cuda_runtime ${Python3_SITELIB}/nvidia/cuda_nvcc)
find_path(CG_CUDA_INCLUDE_DIR cuda.h HINTS ${roots} PATH_SUFFIXES include REQUIRED)
find_path(CG_CUDA_TOOLKIT_DIR nvvm/libdevice/libdevice.10.bc HINTS ${roots})
