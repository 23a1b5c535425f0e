# Makes tests of Spin models. They skip where Spin or a C compiler is missing.
include_guard(GLOBAL)

find_program(TXLANE_SPIN spin)
find_program(TXLANE_SPIN_COMPILER NAMES gcc cc clang)
if(NOT TXLANE_SPIN OR NOT TXLANE_SPIN_COMPILER)
  message(STATUS "The models need spin and a C compiler: their tests will be skipped")
endif()

# check_model(SUITE MODEL NAME EXPECT [CYCLES] MACROS...) adds the test SUITE:NAME.
# run_model.cmake describes the rest.
function(check_model suite model name expect)
  cmake_parse_arguments(PARSE_ARGV 4 search CYCLES "" "")
  list(TRANSFORM search_UNPARSED_ARGUMENTS PREPEND -D OUTPUT_VARIABLE macros)
  list(JOIN macros " " macros)
  set(test ${suite}:${name})
  if(TXLANE_SPIN AND TXLANE_SPIN_COMPILER)
    add_test(NAME ${test} COMMAND ${CMAKE_COMMAND}
      -DSPIN=${TXLANE_SPIN} -DCOMPILER=${TXLANE_SPIN_COMPILER} -DMODEL=${model}
      -DDIRECTORY=${CMAKE_CURRENT_BINARY_DIR}/${suite}/${name}
      -DMACROS=${macros} -DEXPECT=${expect} -DCYCLES=${search_CYCLES}
      -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/run_model.cmake)
  else()
    add_test(NAME ${test} COMMAND ${CMAKE_COMMAND} -E echo "Needs spin and a C compiler")
    set_tests_properties(${test} PROPERTIES SKIP_REGULAR_EXPRESSION "Needs spin")
  endif()
  set_tests_properties(${test} PROPERTIES TIMEOUT 120)
endfunction()
