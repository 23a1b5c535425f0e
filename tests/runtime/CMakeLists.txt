add_test_program(test_library
  ../history/checker_test.cpp
  ../history/history_test.cpp
  ../history/recorder.cu
  alignment_test.cu
  allocator_test.cu
  array_test.cpp
  async_cpu_test.cpp
  async_test.cu
  batch_test.cu
  cpu_thread_test.cpp
  until_empty_cpu_test.cpp
  until_empty_test.cu
  small_blocks_test.cpp
  spreading_test.cpp
  ../locking/admission_test.cpp
  ../locking/object_test.cu
  ../locking/patience_test.cpp
  ../locking/progress_test.cu
  ../locking/property_test.cu
  ../locking/recent_test.cpp)
target_link_libraries(test_library PRIVATE history_checker)
if(TXLANE_HAS_CUDA)
  target_sources(test_library PRIVATE graph_test.cu kernel_test.cu)
endif()

file(STRINGS on_ranks.txt on_ranks REGEX "^[^#]")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS on_ranks.txt)
list(TRANSFORM on_ranks REPLACE ".+" "each/\\0.*")
list(JOIN on_ranks ":" on_ranks)
add_tests_of(test_library on_ranks ${on_ranks} ENVIRONMENT TXLANE_TEST_RANKS=1)

if(TXLANE_LIGHT)
  target_compile_definitions(test_library PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:TXLANE_LIGHT>)
endif()

if(NOT TXLANE_SANITIZE)
  include(../locking/model.cmake)
endif()
