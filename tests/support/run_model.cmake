# Builds Spin's verifier for one configuration of a model, runs it and judges what it prints.
#   SPIN, COMPILER, MODEL   the two programs and the model's file
#   DIRECTORY               where to build; a failed search leaves its trail there
#   MACROS                  the model's -D options, with spaces between them
#   EXPECT                  "nothing", "deadlock", "livelock", or the property that must fail
#   CYCLES                  if true, it also looks for cycles
cmake_minimum_required(VERSION 3.25)

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${DIRECTORY}
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL 0)
    list(JOIN ARGN " " command)
    message(FATAL_ERROR "${command} failed (${status}):\n${output}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

# A search for a fault ignores the other kinds of error, and is too short to repay optimising.
set(optimise -O0)
if(EXPECT STREQUAL "nothing")
  set(optimise -O1)
  set(symptom "errors: 0\n")
elseif(EXPECT STREQUAL "deadlock")
  set(ignore -A)
  set(symptom "pan:1: invalid end state")
elseif(EXPECT STREQUAL "livelock")
  set(CYCLES TRUE)
  set(symptom "pan:1: non-progress cycle")
else()
  set(ignore -E)
  set(symptom "pan:1: assertion violated ${EXPECT} ")
endif()

if(CYCLES)
  set(search_kind -DNP)
  set(find_cycles -l)
else()
  set(search_kind -DSAFETY)
endif()

separate_arguments(MACROS UNIX_COMMAND "${MACROS}")
file(REMOVE_RECURSE ${DIRECTORY})
file(COPY ${MODEL} DESTINATION ${DIRECTORY})
cmake_path(GET MODEL FILENAME model_name)
run(${SPIN} "-P${COMPILER} -E -x c" ${MACROS} -a ${model_name})
run(${COMPILER} -w ${optimise} ${search_kind} -DNOREDUCE -DMEMLIM=1024 -o pan pan.c)
run(${DIRECTORY}/pan -n -w22 -m100000 ${ignore} ${find_cycles})
message("${output}")

# The verifier exits with 0 whatever it finds, and also when it runs out of depth or memory.
if(NOT output MATCHES "${symptom}")
  message(FATAL_ERROR "The search should have found: ${EXPECT}")
endif()
if(EXPECT STREQUAL "nothing" AND output MATCHES "too small|not completed|out of memory|MEMLIM")
  message(FATAL_ERROR "The search was cut short")
endif()
