// A Spin model of the queue's protocol: tickets.hpp, ring.hpp, and claim_together() in groups.hpp.
//
// A process is a group of one or two members that all push or all pop. Each step holds one access
// to the shared word or one visit to a slot, and memory is sequentially consistent. A loop that
// only waits is a guard, so a hang is an invalid end state. Closing is left out.
//
// A ghost sequential queue moves at the linearization points. It numbers the items as their pushes
// take effect, so two counters describe it. Every member's answer must be the ghost's.
//
// Each FAULT_ macro plants a mistake that the checks must find; model.cmake lists them.

#ifndef CAPACITY
#define CAPACITY 1
#endif
#ifndef RING
#define RING 1
#endif
#ifndef GROUPS
#define GROUPS 3
#endif
// The calls that the groups make between them.
#ifndef CALLS
#define CALLS 4
#endif

// Stands for 2^32. Turns repeat after half as many tickets, which no waiting member may span.
#define MODULUS 64
#define FIRST_TICKET (MODULUS - 2)
#define BATCH 2
#define MEMBERS (GROUPS * BATCH)

#define SMALLER(a, b) ((a) < (b) -> (a) : (b))
#define LARGER(a, b) ((a) > (b) -> (a) : (b))
#define WRAP(x) (((x) + 2 * MODULUS) % MODULUS)
#define SIGNED(x) (WRAP((x) + MODULUS / 2) - MODULUS / 2)

#define HEAD WRAP(tail - size)
#define HELD LARGER(0, SMALLER(size, CAPACITY))
#define SLOT(ticket) ((ticket) % RING)
#define VACANT(ticket) WRAP(((ticket) - SLOT(ticket)) * 2)
#define MEMBER(rank) (group * BATCH + (rank))
#define UNCHANGED (tail == seen_tail && size == seen_size)
#define AWAITED(m) (VACANT(number[m]) + (duty[m] == TAKE))

#ifdef FAULT_EXCESS_IGNORES_WRAP
#define EXCESS (end - HEAD - CAPACITY)
#else
#define EXCESS SIGNED(end - HEAD - CAPACITY)
#endif

#ifdef FAULT_TAKE_BACK_BURIED_CLAIM
#define TOPMOST true
#else
#define TOPMOST (tail == end)
#endif

#ifdef FAULT_TAKE_IGNORES_LAP
#define MAY_VISIT(m) (duty[m] == TAKE -> turn[SLOT(number[m])] % 2 : HAS_TURN(m))
#else
#define MAY_VISIT(m) HAS_TURN(m)
#endif
#define HAS_TURN(m) (duty[m] != 0 && turn[SLOT(number[m])] == AWAITED(m))

mtype = { PUT, TAKE, SKIP, PENDING, SUCCEEDED, REFUSED };
mtype = { CLAIM, ADD, PASS_VOIDS, SWAP_VOIDS, SETTLE, TAKE_BACK, UNDO, VISIT };

// The word, which steps read and write as a whole, and the ring.
byte tail = FIRST_TICKET;
short size;
byte turn[RING];
byte item[RING];

// Each member's ticket, and what it obliges the member to do at its slot.
byte number[MEMBERS];
mtype duty[MEMBERS];

// The ghost. `detail` is a pending member's ticket, or a successful member's item.
byte pushed, popped;
mtype fate[MEMBERS];
byte detail[MEMBERS];

byte calls;
byte busy;  // one bit for each group

// Scratch, which no step leaves for another.
hidden byte i, j, voided;

// The properties. They are variables so that a failed assertion prints a name.
hidden byte within_capacity, item_exists, full_is_exact, empty_is_exact;
hidden byte one_fate, answer_is_ghosts, first_in_first_out, turn_is_exclusive;

inline check(property, holds) {
  property = (holds);
  assert(property)
}

inline ghost_push(m) {
  check(within_capacity, pushed - popped < CAPACITY);
  check(one_fate, fate[m] == 0 || fate[m] == PENDING);
  pushed++;
  fate[m] = SUCCEEDED;
  detail[m] = pushed
}

// The pop of `ticket` makes room for the push that is pending one capacity further on.
inline ghost_pop(m, ticket) {
  check(item_exists, popped < pushed);
  check(one_fate, fate[m] == 0);
  popped++;
  fate[m] = SUCCEEDED;
  detail[m] = popped;
  for (j : 0 .. MEMBERS - 1) {
    if
    :: fate[j] == PENDING && detail[j] == WRAP(ticket + CAPACITY) -> ghost_push(j)
    :: else
    fi
  }
}

// The members from rank `from` on that have no answer yet find the queue full or empty now.
inline ghost_refuse(from) {
  for (j : from .. members - 1) {
    if
    :: fate[MEMBER(j)] == REFUSED
    :: else ->
      if
      :: pushing -> check(full_is_exact, pushed - popped == CAPACITY)
      :: else -> check(empty_is_exact, pushed == popped)
      fi;
      check(one_fate, fate[MEMBER(j)] != SUCCEEDED);
      fate[MEMBER(j)] = REFUSED;
      detail[MEMBER(j)] = 0
    fi
  }
}

// fit_to_supply(), and claim()'s refusal when that leaves nothing to ask for.
inline look() {
  wanted = SMALLER(wanted, (pushing -> CAPACITY - HELD : HELD));
#ifndef FAULT_LOOK_NEVER_REFUSES
  refused = (wanted == 0);
#endif
#ifdef FAULT_CUT_BATCH_FAILS_REST
  refused = (wanted < members - served);
#endif
  if
  :: refused -> ghost_refuse(served + wanted)
  :: else
  fi
}

inline claim_at_head() {
  first = HEAD;
  count = SMALLER(wanted, LARGER(size, 0));
  voids = wanted - count;
  refused = refused || size <= wanted;
  size = size - wanted;
  for (i : 0 .. wanted - 1) {
    if
    :: i < count -> ghost_pop(MEMBER(served + i), first + i)
    :: else
    fi
  }
  if
  :: refused -> ghost_refuse(served + count)
  :: else
  fi
}

// One addition of claim_at_tail(). It leaves `count` at 0 if every ticket was void.
inline add_at_tail() {
#ifdef FAULT_PUSH_USES_VOID
  voided = 0;
#else
  voided = SMALLER(wanted, LARGER(-size, 0));
#endif
  first = WRAP(tail + voided);
  count = wanted - voided;
  tail = WRAP(tail + wanted);
  size = size + wanted;
  end = tail;
  refused = refused || size >= CAPACITY;
#ifdef FAULT_CHECK_THEN_ADD
  pending = 0;
#else
  pending = SMALLER(count, LARGER(size - CAPACITY, 0));
#endif
  for (i : 1 .. count) {
    if
    :: i <= count - pending -> ghost_push(MEMBER(served + i - 1))
    :: else ->
      fate[MEMBER(served + i - 1)] = PENDING;
      detail[MEMBER(served + i - 1)] = WRAP(first + i - 1)
    fi
  }
  if
  :: refused -> ghost_refuse(served + count)
  :: else
  fi
}

inline return_if_done() {
  if
  :: duty[MEMBER(0)] == 0 && duty[MEMBER(1)] == 0 -> busy = busy ^ (1 << group); next = 0
  :: else -> next = VISIT
  fi
}

inline finish_claiming() {
  for (i : MEMBER(0) .. MEMBER(members - 1)) {
    check(answer_is_ghosts, fate[i] == (duty[i] == PUT || duty[i] == TAKE -> SUCCEEDED : REFUSED));
#ifdef FAULT_VOID_NOT_SKIPPED
    duty[i] = (duty[i] == SKIP -> 0 : duty[i]);
#endif
    fate[i] = 0
  }
  pushing = false; members = 0; served = 0;
  return_if_done()
}

// claim_once(), after the leader has shared its grant.
inline hand_out() {
  for (i : 1 .. count + voids) {
    number[MEMBER(served + i - 1)] = WRAP(first + i - 1);
    duty[MEMBER(served + i - 1)] = (pushing -> PUT : (i <= count -> TAKE : SKIP))
  }
  served = (refused -> members : served + count);
  wanted = 0; first = 0; count = 0; voids = 0; end = 0; refused = false;
  if
  :: served < members -> next = CLAIM
  :: else -> finish_claiming()
  fi
}

inline add() {
  if
  :: pushing -> add_at_tail()
  :: else -> claim_at_head()
  fi;
  if
  :: pushing && count == 0 -> first = 0; end = 0; next = PASS_VOIDS
  :: pending > 0 -> pending = 0; next = SETTLE
#ifdef FAULT_UNDO_BY_ADDING
  :: voids > 0 -> next = UNDO
#endif
  :: else -> hand_out()
  fi
}

inline view() { seen_tail = tail; seen_size = size }

// put(), take() or skip(). Seeing the turn and passing it on are one step, which loses nothing as
// long as no other member can see the same turn as its own.
inline visit(m) {
  i = SLOT(number[m]);
  for (j : 0 .. MEMBERS - 1) {
    check(turn_is_exclusive, j == m || SLOT(number[j]) != i || !(HAS_TURN(j) && HAS_TURN(m)))
  }
  check(first_in_first_out, duty[m] != TAKE || item[i] == detail[m]);
  item[i] = (duty[m] == PUT -> detail[m] : 0);
  turn[i] = (duty[m] == PUT -> VACANT(number[m]) + 1 : VACANT(number[m] + RING));
  number[m] = 0; duty[m] = 0; detail[m] = 0;
  return_if_done()
}

// The start of claim(). The wary flag is a hint, so any claim may look first or not.
inline begin_claim() {
  wanted = members - served;
  if
  :: d_step { look() }
    if
    :: wanted == 0 -> d_step { hand_out() }
    :: wanted > 0 -> next = ADD
    :: wanted > 1 && !pushing && !refused -> wanted = 1; next = ADD  // a share of the supply
    fi
#ifndef FAULT_CHECK_THEN_ADD
  :: d_step { add() }
#endif
  fi
}

proctype caller(byte group) {
  mtype next;  // 0 between calls
  bool pushing, refused;
  byte members, served, wanted, first, count, voids, end, pending, seen_tail;
  short seen_size;

  do
  // The groups are alike, so only the lowest idle one begins a call.
  :: atomic {
       next == 0 && calls < CALLS && (busy + 1) % (1 << group) == 0;
       calls++;
       busy = busy | (1 << group);
       if
       :: pushing = true
       :: pushing = false
       fi;
       if
       :: members = 1
       :: members = BATCH
       fi;
       begin_claim()
     }
  :: atomic { next == CLAIM; begin_claim() }
  :: d_step { next == ADD || next == PASS_VOIDS; add() }

  // pass_voids(), which may follow any number of additions.
  :: d_step { next == PASS_VOIDS && size < 0; view(); next = SWAP_VOIDS }
  :: d_step {
       next == SWAP_VOIDS;
       if
       :: UNCHANGED -> tail = HEAD; size = 0
       :: else
       fi;
       seen_tail = 0; seen_size = 0;
       next = PASS_VOIDS
     }

  // settle().
  :: d_step { next == SETTLE && EXCESS <= 0; hand_out() }
  :: d_step {
       next == SETTLE && EXCESS > 0 && TOPMOST;
       view();
       pending = SMALLER(EXCESS, wanted);
       next = TAKE_BACK
     }
  :: d_step {
       next == TAKE_BACK;
       if
       :: UNCHANGED ->
         tail = WRAP(tail - pending);
         size = size - pending;
         count = count - pending;
         ghost_refuse(served + count);
         hand_out()
       :: else -> next = SETTLE
       fi;
       pending = 0; seen_tail = 0; seen_size = 0
     }

#ifdef FAULT_UNDO_BY_ADDING
  :: d_step { next == UNDO; size = size + voids; voids = 0; hand_out() }
#endif

  // The members go to their slots independently, once the group has finished claiming.
  :: d_step { next == VISIT && MAY_VISIT(MEMBER(0)); visit(MEMBER(0)) }
  :: d_step { next == VISIT && MAY_VISIT(MEMBER(1)); visit(MEMBER(1)) }

  :: calls == CALLS && busy == 0 -> break
  od
}

// The queue starts just under the wrap, with any number of items.
init {
  byte n;
  atomic {
    for (n : FIRST_TICKET .. FIRST_TICKET + RING - 1) { turn[SLOT(n)] = VACANT(n) }
    do
    :: size < CAPACITY ->
      pushed++;
      item[SLOT(tail)] = pushed;
      turn[SLOT(tail)]++;
      tail = WRAP(tail + 1);
      size++
    :: break
    od;
    for (n : 0 .. GROUPS - 1) { run caller(n) }
  }
}
