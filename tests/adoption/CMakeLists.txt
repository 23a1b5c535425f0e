# Tests of what a user meets: packages, other compilers, profilers, error messages and the manual.

set(here ${CMAKE_CURRENT_LIST_DIR})
set(nvcc "")
if(TXLANE_HAS_CUDA)
  set(nvcc ${CMAKE_CUDA_COMPILER})
  list(GET CMAKE_CUDA_ARCHITECTURES 0 architecture)

  add_library(other_architectures OBJECT architectures.cu)
  set_target_properties(other_architectures PROPERTIES CUDA_ARCHITECTURES "75-real;120-real")
  target_link_libraries(other_architectures PRIVATE txlane::txlane)
  txlane_own_target(other_architectures)

  add_test_program(test_nvtx nvtx_test.cpp)
  target_link_libraries(test_nvtx PRIVATE CUDA::cudart_static)
  add_test_program(test_nvrtc nvrtc_test.cpp)
  target_link_libraries(test_nvrtc PRIVATE CUDA::cudart_static CUDA::nvrtc)
  target_compile_definitions(test_nvrtc PRIVATE TXLANE_INCLUDE_DIR="${PROJECT_SOURCE_DIR}/include"
    CUDA_INCLUDE_DIR="${CUDAToolkit_BIN_DIR}/../include")
endif()

set(cuda_flags "")
if(TXLANE_LIGHT)
  set(cuda_flags -Ofc=max)
endif()
# Each builds on all cores. The last two compile the library alike, so with ccache only the first of
# them takes long.
foreach(how TGZ DEB fetched subdirectory)
  add_test(NAME consumer:${how} COMMAND ${CMAKE_COMMAND} -DHOW=${how} -DSOURCE_DIR=${PROJECT_SOURCE_DIR}
    -DBINARY_DIR=${PROJECT_BINARY_DIR} -DNVCC=${nvcc} -DARCHITECTURE=${architecture}
    -DCUDA_FLAGS=${cuda_flags} "-DLAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}" -P ${here}/consume.cmake)
  set_tests_properties(consumer:${how} PROPERTIES TIMEOUT 900 RUN_SERIAL ON SKIP_REGULAR_EXPRESSION "Skipped: ")
endforeach()

# These commands only check a file.
set(flags -std=c++20 -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/tests)
set(check_with_host ${CMAKE_CXX_COMPILER} ${flags} -fsyntax-only -x c++)
set(check_with_nvcc ${nvcc} ${flags} --extended-lambda --expt-relaxed-constexpr -fdevice-syntax-only
  -Xcompiler=-fsyntax-only -c -o /dev/null)

if(nvcc)
  add_test(NAME registers:own_kernel COMMAND ${nvcc} ${flags} --expt-relaxed-constexpr -arch=sm_90 -Xptxas=-v
    -cubin -o /dev/null ${here}/registers.cu)
  set_tests_properties(registers:own_kernel PROPERTIES TIMEOUT 120
    PASS_REGULAR_EXPRESSION "Used ([1-5][0-9]|6[0-4]) registers")
  # A lambda that is left out of line has "ENKUl" in its name, and a call through a pointer a prototype.
  add_test(NAME inlining:large_lambda COMMAND ${nvcc} ${flags} --extended-lambda --expt-relaxed-constexpr
    -arch=sm_90 -ptx -o - ${here}/large_lambda.cu)
  set_tests_properties(inlining:large_lambda PROPERTIES TIMEOUT 300 PASS_REGULAR_EXPRESSION "execution_kernel"
    FAIL_REGULAR_EXPRESSION "ENKUl;callprototype")
endif()

file(STRINGS ${here}/wrong_uses.cu uses REGEX "^#(el)?if.*  // ")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${here}/wrong_uses.cu)
foreach(line IN LISTS uses)
  string(REGEX MATCH "([A-Z_]+)\\)? +// (.*)" found "${line}")
  set(use ${CMAKE_MATCH_1})
  set(text ${CMAKE_MATCH_2})
  foreach(compiler host nvcc)
    if(compiler STREQUAL "host" OR (nvcc AND use MATCHES "^(WRITE_IN|UPDATE_AS)_A_READ$|^OBJECTS"))
      add_test(NAME wrong_use:${use}:${compiler} COMMAND ${CMAKE_COMMAND} -DUSE=${use} -DTEXT=${text}
        "-DCOMPILE=${check_with_${compiler}};${here}/wrong_uses.cu" -P ${here}/wrong_use.cmake)
      set_tests_properties(wrong_use:${use}:${compiler} PROPERTIES TIMEOUT 120)
    endif()
  endforeach()
endforeach()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT snippets.cu COMMAND awk -f ${here}/snippets.awk ${pages} >snippets.cu
  DEPENDS ${here}/snippets.awk ${pages} COMMENT "Collecting the manual's snippets")
add_custom_target(snippets ALL DEPENDS snippets.cu)
set(with_mpi "")
if(TXLANE_HAS_MPI)
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE with_mpi)
  list(APPEND with_mpi -DTXLANE_HAS_MPI -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX)
endif()
foreach(compiler host nvcc)
  if(compiler STREQUAL "host" OR nvcc)
    add_test(NAME snippets:${compiler} COMMAND ${check_with_${compiler}} ${with_mpi} snippets.cu)
    set_tests_properties(snippets:${compiler} PROPERTIES TIMEOUT 300)
  endif()
endforeach()
