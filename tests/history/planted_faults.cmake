# Builds the recorder against a copy of the protocol with one fault planted in it, so that the
# product has no switch that could turn a fault on.
function(plant_fault name sound faulty strict_symptom stale_symptom)
  set(header txlane/stm/attempt.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/${header})
  file(READ ${PROJECT_SOURCE_DIR}/include/${header} text)
  string(REPLACE "${sound}" "${faulty}" planted "${text}")
  if(planted STREQUAL text)
    message(FATAL_ERROR "${header} no longer contains '${sound}', where ${name} is planted")
  endif()
  file(CONFIGURE OUTPUT ${name}/${header} CONTENT "${planted}" @ONLY)

  add_test_program(test_${name} history/planted_fault_test.cpp history/recorder.cu)
  target_include_directories(test_${name} BEFORE PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_compile_definitions(test_${name} PRIVATE STRICT_SYMPTOM="${strict_symptom}" STALE_SYMPTOM="${stale_symptom}")
endfunction()

plant_fault(dropped_validation "valid = false" "valid = true" "cycle" "K bound")
plant_fault(early_release "owns_wide_ = owns_wide_ || wide"
  "release(entry_for(at, wide, seen), false), owns_wide_ = owns_wide_ || wide" "lost update" "lost update")
