# Checks tickets.pml with Spin: as it is, and with each planted fault.
include(${CMAKE_CURRENT_LIST_DIR}/../support/spin.cmake)

function(check_queue_model)
  check_model(queue_model ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/tickets.pml ${ARGV})
endfunction()

check_queue_model(capacity_1_ring_1 nothing CAPACITY=1 RING=1 CALLS=5)
check_queue_model(capacity_1_ring_4 nothing CAPACITY=1 RING=4 CALLS=5)
check_queue_model(capacity_2_ring_2 nothing CAPACITY=2 RING=2 CALLS=5)
check_queue_model(capacity_3_ring_4 nothing CAPACITY=3 RING=4 CALLS=5)
# The calls are finite and the model has no progress labels, so this rules out every cycle.
check_queue_model(no_livelock nothing CYCLES CAPACITY=2 RING=2 CALLS=4)

check_queue_model(finds_check_then_add within_capacity FAULT_CHECK_THEN_ADD)
check_queue_model(finds_undo_by_adding full_is_exact FAULT_UNDO_BY_ADDING)
check_queue_model(finds_take_back_of_buried_claim full_is_exact FAULT_TAKE_BACK_BURIED_CLAIM)
check_queue_model(finds_cut_batch_failing_rest empty_is_exact FAULT_CUT_BATCH_FAILS_REST)
check_queue_model(finds_push_using_void turn_is_exclusive FAULT_PUSH_USES_VOID)
check_queue_model(finds_excess_ignoring_wrap answer_is_ghosts FAULT_EXCESS_IGNORES_WRAP)
check_queue_model(finds_take_ignoring_lap first_in_first_out FAULT_TAKE_IGNORES_LAP)
check_queue_model(finds_void_not_skipped deadlock FAULT_VOID_NOT_SKIPPED)
check_queue_model(finds_look_never_refusing livelock FAULT_LOOK_NEVER_REFUSES)
