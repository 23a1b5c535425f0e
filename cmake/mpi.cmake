# Decides whether to build the transport between processes (TXLANE_HAS_MPI).

set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Leave out MPI's old C++ bindings")
set(TXLANE_HAS_MPI OFF)
if(TXLANE_MPI STREQUAL "AUTO")
  find_package(MPI 3 QUIET COMPONENTS CXX)
elseif(TXLANE_MPI)
  find_package(MPI 3 REQUIRED COMPONENTS CXX)
endif()
if(TXLANE_MPI AND MPI_CXX_FOUND)
  set(TXLANE_HAS_MPI ON)
else()
  message(STATUS "txlane: building without MPI")
endif()
