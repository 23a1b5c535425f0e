# Programs built without optimisation, where nothing is inlined and warps diverge as written.
string(TOUPPER "${CMAKE_BUILD_TYPE}" configuration)
set(CMAKE_CXX_FLAGS_${configuration} -O0)
set(CMAKE_CUDA_FLAGS_${configuration} "-O0 -G")

add_test_program(test_unoptimised ../queue/kernel_test.cu ../runtime/kernel_test.cu)

add_library(host_file OBJECT two_compilers_test.cpp)
add_library(cuda_file OBJECT two_compilers_cuda.cu)
foreach(half host_file cuda_file)
  target_link_libraries(${half} PRIVATE test_support)
  txlane_own_target(${half})
endforeach()
add_test_program(test_host_file_first $<TARGET_OBJECTS:host_file> $<TARGET_OBJECTS:cuda_file>)
add_test_program(test_cuda_file_first $<TARGET_OBJECTS:cuda_file> $<TARGET_OBJECTS:host_file>)
