# Tests of how the library is compiled, linked and consumed.

set(nvcc "")
if(TXLANE_HAS_CUDA)
  set(nvcc ${CMAKE_CUDA_COMPILER})
  list(GET CMAKE_CUDA_ARCHITECTURES 0 architecture)

  add_library(other_architectures OBJECT packaging/architectures.cu)
  set_target_properties(other_architectures PROPERTIES CUDA_ARCHITECTURES "75-real;120-real")
  target_link_libraries(other_architectures PRIVATE txlane::txlane)
  txlane_own_target(other_architectures)
endif()

foreach(how installed fetched)
  add_test(NAME consumer:${how} COMMAND ${CMAKE_COMMAND} -DHOW=${how} -DSOURCE_DIR=${PROJECT_SOURCE_DIR}
    -DBINARY_DIR=${PROJECT_BINARY_DIR} -DNVCC=${nvcc} -DARCHITECTURE=${architecture}
    -DLAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER} -P ${CMAKE_CURRENT_LIST_DIR}/consume.cmake)
  set_tests_properties(consumer:${how} PROPERTIES TIMEOUT 600)
endforeach()
