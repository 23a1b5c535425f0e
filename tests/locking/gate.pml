// A Spin model of the gate: gate.hpp, and its callers in atomically.hpp, read_at_rest.hpp,
// discovery.hpp, planning.cu and anchor.cu.
//
// Two users' threads run transactions, while the host starts reads at rest, epochs and swaps of a
// table, one at a time. Each goes on any number of times and may then stop, so that whoever is left
// waiting shows as a deadlock.
//
// Every commit adds one to both of two objects, so they are equal in every serial state. Each load,
// store or atomic of the gate is one step, and memory is sequentially consistent. A warp is one
// thread, and users own both objects at once. There is no clock: any look at it may find that a
// deadline has passed, or that it has not.
//
// Each FAULT_ macro plants a mistake that the checks must find; model.cmake lists them.

#define OBJECTS 2
#define WARPS 2

// Values wrap, which keeps the model finite.
#define NEXT(value) (((value) + 1) % 3)

// The state word. With two deadlines, one that a user has loaded may or may not be the current one.
#define OPEN 0
#define WATCHED 1
#define INSTALLING 2
#define DEADLINE 3
#define OTHER_DEADLINE 4

#ifdef FAULT_INSTALL_FROM_OPEN
#define MAY_INSTALL (now != INSTALLING)
#else
#define MAY_INSTALL (now != OPEN && now != INSTALLING)
#endif

#ifdef FAULT_LAST_CLAIM_ENDS_INSTALL
#define ENDS_INSTALL (object == OBJECTS - 1)
#else
#define ENDS_INSTALL (installed == OBJECTS)
#endif

// The gate.
byte state;
byte visitors[2];

byte objects[OBJECTS];
bit owned;

// What the batch has loaded, and the progress of its install kernel.
byte loaded[OBJECTS];
byte warps_to_start, warps_running, claimed, installed;

// The ghost: the objects' value in the latest serial state, the users' transactions that are under
// way, and the stores that an install has yet to make after its first.
byte serial, transactions, stores_left;

// The properties. They are variables so that a failed assertion prints a name.
hidden byte reads_one_state, rests_on_latest_state, installs_alone;

inline check(property, holds) {
  property = (holds);
  assert(property)
}

// gate.hpp

// A compare_exchange. Here and elsewhere a spent variable is cleared, so that fewer states differ.
inline replace_state(expected, value) {
  d_step { state = (state == expected -> value : state); expected = 0 }
}

// The wait between its two steps may end at any time.
inline stand_aside() {
  d_step { visitors[counter]--; now = 0 }
  visitors[counter]++
}

inline enter() {
#ifndef FAULT_ENTER_COUNTS_LAST
  visitors[counter]++;
#endif
  do
  :: d_step { state != INSTALLING; now = state }  // The loads that find an install change nothing.
    if
    :: now == OPEN -> break
#ifdef FAULT_OPEN_BY_STORE
    :: d_step { now != OPEN; state = OPEN; now = 0 }
#else
    :: now != OPEN -> replace_state(now, OPEN)
#endif
    :: now >= DEADLINE ->
      stand_aside()
#ifdef FAULT_ASIDE_ENTERS_UNCHECKED
      break
#endif
    fi
  od
#ifdef FAULT_ENTER_COUNTS_LAST
  visitors[counter]++
#endif
}

inline leave() {
  visitors[counter]--
}

inline watch(until) {
#ifndef FAULT_WATCH_STORES_LAST
  state = until;
#endif
  do
  :: found = visitors[0] != 0;
    found = found || visitors[1] != 0;
    if
    :: found && until != WATCHED  // It has patience left.
    :: break
    fi
  od;
#ifdef FAULT_WATCH_STORES_LAST
  state = until;
#endif
#ifndef FAULT_WATCH_IGNORES_VISITORS
  atomic { state = (found -> OPEN : state); found = false }
#endif
}

inline undisturbed() {
  sound = state == WATCHED
}

inline begin_install() {
  now = state;
  if
#ifdef FAULT_INSTALL_BY_STORE
  :: MAY_INSTALL -> d_step { state = INSTALLING; now = 0 }
#else
  :: MAY_INSTALL -> replace_state(now, INSTALLING)
#endif
  :: else -> now = 0
  fi;
  alone = state == INSTALLING
}

inline end_install() {
  state = OPEN
}

// atomically.hpp

proctype user(byte counter) {
  byte now;

  do
  :: enter();
    atomic { transactions++; check(installs_alone, stores_left == 0) }
    d_step { !owned; owned = true; serial = NEXT(serial); objects[0] = NEXT(objects[0]) }
    d_step { objects[1] = NEXT(objects[1]); owned = false; transactions-- }
    leave()
  :: break
  od
}

// read_at_rest.hpp and discovery.hpp

inline load_and_confirm(object) {
#ifdef FAULT_CONFIRM_BEFORE_LOAD
  undisturbed();
  loaded[object] = objects[object]
#else
  loaded[object] = objects[object];
  undisturbed()
#endif
}

// The body is left at the first value that is not confirmed.
inline run_body() {
  load_and_confirm(0);
  if
  :: sound ->
    load_and_confirm(1);
    d_step { check(reads_one_state, !sound || loaded[0] == loaded[1]) }
  :: else
  fi
}

// planning.cu

inline check_install() {
  check(rests_on_latest_state, loaded[0] == serial && loaded[1] == serial);
  check(installs_alone, transactions == 0)
}

inline install_entry() {
  if
  :: stores_left == 0 -> check_install(); serial = NEXT(serial); stores_left = OBJECTS
  :: else
  fi;
  objects[object] = NEXT(loaded[object]);
  stores_left--
}

// A warp of install_behind_gate. It may start after the other has ended the install.
proctype installer() {
  byte now, object;
  bit alone, last;

end:
  do
  :: d_step { warps_to_start != 0; warps_to_start-- }
    begin_install();
    do
    :: d_step { alone && claimed < OBJECTS; object = claimed; claimed++ }
      d_step { install_entry() }
      d_step { installed++; last = ENDS_INSTALL; object = 0 }
      if
      :: d_step { last; end_install(); last = false }
      :: else
      fi
    :: atomic { !alone || claimed == OBJECTS; alone = false; warps_running--; break }
    od
  od
}

// The next kernel starts when this one has ended.
inline install() {
  d_step { warps_to_start = WARPS; warps_running = WARPS }
  d_step { warps_running == 0; claimed = 0; installed = 0 }
}

// anchor.cu

// A map's growth and a checkpoint confirm no load, and rely on begin_install() alone.
inline swap_alone() {
  if
  :: watch(DEADLINE)
  :: watch(OTHER_DEADLINE)
  fi;
  loaded[0] = objects[0];
#ifdef FAULT_WATCH_NESTED
  watch(WATCHED);
#endif
  loaded[1] = objects[1];
  begin_install();
  if
  :: alone ->
    d_step { check_install(); alone = false }
    end_install()
  :: else
  fi
}

init {
  byte now;
  bit found, sound, alone;

  atomic {
    run user(0);
    if  // The users may share a counter.
    :: run user(0)
    :: run user(1)
    fi;
    run installer();
    run installer()
  }

  do
  :: if
    :: watch(WATCHED);
      run_body();
      if
      :: true  // It was a read at rest, or an epoch that wrote nothing or was given up.
      :: sound -> install()
      fi
    :: swap_alone()
    fi;
    atomic { loaded[0] = 0; loaded[1] = 0; sound = false }
  :: break
  od
}
