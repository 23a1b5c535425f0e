# Decides whether to build for GPUs (TXLANE_HAS_CUDA), and for which.

set(TXLANE_HAS_CUDA OFF)
if(TXLANE_CUDA STREQUAL "AUTO")
  find_package(CUDAToolkit 13 QUIET)
  if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
    set(TXLANE_HAS_CUDA ON)
  endif()
elseif(TXLANE_CUDA)
  find_package(CUDAToolkit 13 REQUIRED)
  set(TXLANE_HAS_CUDA ON)
endif()

if(NOT TXLANE_HAS_CUDA)
  message(STATUS "txlane: building for CPU threads only")
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
# Unless told otherwise, carry code for every GPU generation, and PTX for those to come.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 86-real 89-real 90 100-real 120)
endif()
enable_language(CUDA)
message(STATUS "txlane: building for CPU threads and for GPUs (${CMAKE_CUDA_ARCHITECTURES})")
