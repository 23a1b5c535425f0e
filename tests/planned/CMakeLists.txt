add_test_program(test_planned
  chooser_test.cpp
  cpu_thread_test.cpp
  hot_key_test.cu
  member_test.cu
  order_test.cu
  real_values_test.cu
  sizing_test.cpp)
# One body recurses, on purpose.
target_compile_options(test_planned PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--suppress-stack-size-warning>)

if(NOT TXLANE_SANITIZE)
  include(model.cmake)
endif()
