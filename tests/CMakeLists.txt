find_package(GTest REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
include(GoogleTest)

set(TXLANE_DATA_DIR ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
  "Public data with known answers; the tests that need it skip without it")

# Of the command, the library's tests use two headers and no code.
add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE . ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/apps/txlane)
target_link_libraries(test_support INTERFACE txlane::txlane fmt::fmt GTest::gmock GTest::gtest_main)

# add_tests_of(PROGRAM PREFIX FILTER [PROPERTY VALUE]...): each test gets a time-out. It runs where the
# compiler did, since ccache makes __FILE__ relative to that folder.
function(add_tests_of program prefix filter)
  gtest_discover_tests(${program} TEST_PREFIX ${prefix}: TEST_FILTER ${filter} NO_PRETTY_VALUES
    DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
    PROPERTIES TIMEOUT 300 ${ARGN})
endfunction()

# These look for races, or wait for other processes by spinning, so no other test runs beside them.
set(solitary_tests "each/planted_fault.*:planted_late*:each/histories.of_*:each/queue_histories.of_a_million*:each/mpirun.*:mpirun_faults.*:launchers.*")

# add_test_program(NAME SOURCES...)
function(add_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support)
  txlane_own_target(${name})
  txlane_join_sources(${name})
  set(data ENVIRONMENT TXLANE_DATA_DIR=${TXLANE_DATA_DIR})
  add_tests_of(${name} ${name} *-${solitary_tests} ${data})
  add_tests_of(${name} ${name} ${solitary_tests} ${data} RUN_SERIAL ON)
endfunction()

add_subdirectory(checkpoint)
add_subdirectory(cluster)
add_subdirectory(command)
add_subdirectory(containers)
add_subdirectory(history)
add_subdirectory(queue)
add_subdirectory(runtime)
add_subdirectory(planned)
if(TXLANE_HAS_CUDA)
  add_subdirectory(unoptimised)
endif()
# The sanitizers have nothing to add to these, nor to the models and the planted faults.
if(NOT TXLANE_SANITIZE)
  add_subdirectory(adoption)
endif()
