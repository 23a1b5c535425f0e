// What a body is handed: the verbs of a transaction, which go to one engine's attempt.
#pragma once

#include <txlane/platform/late_binder.hpp>
#include <txlane/runtime/any_attempt.hpp>

namespace txlane {

namespace detail {

struct a_read_only_transaction_cannot_write;

struct transaction_reader;

/// An attempt's members as plain functions, for `late_binder`.
struct typed_access {
  template <class T, verb Doing, bool Updating>
  static TXLANE_DETAIL_INLINE bits<T> load(const any_attempt& on, const location& where) {
    return on.load<T, Doing, Updating>(where);
  }
  template <class T, verb Doing>
  static TXLANE_DETAIL_INLINE void store(const any_attempt& on, const location& where,
                                         const bits<T>& value) {
    on.store<T, Doing>(where, value);
  }
  template <class T>
  static TXLANE_DETAIL_INLINE bits<T> load_member(const any_attempt& on, const member_request& to) {
    return on.load_member<T>(to);
  }
  template <class T>
  static TXLANE_DETAIL_INLINE void store_member(const any_attempt& on, const member_request& to,
                                                const bits<T>& value) {
    on.store_member<T>(to, value);
  }
};

}  // namespace detail

/// A transaction that can only read. A `transaction` converts to it, so a function that takes one
/// composes into both kinds.
class read_transaction {
 public:
  TXLANE_DETAIL_INLINE explicit read_transaction(detail::any_attempt current) : attempt_(current) {}
  read_transaction(const read_transaction&) = delete;
  read_transaction(read_transaction&&) = delete;
  read_transaction& operator=(const read_transaction&) = delete;
  read_transaction& operator=(read_transaction&&) = delete;
  ~read_transaction() = default;

  /// The object's value, with this transaction's own writes.
  template <class T, template <class> class Ref>
  TXLANE_DETAIL_INLINE T read(Ref<T> object) {
    return load<detail::verb::read>(object);
  }

  /// A whole value that was once committed, with no ownership and no other promise.
  template <class T, template <class> class Ref>
  TXLANE_DETAIL_INLINE T peek(Ref<T> object) {
    return load<detail::verb::peek>(object);
  }

  /// A peek for searching a linked structure: it sees this transaction's own writes, and it becomes
  /// a read when the transaction runs strict.
  template <class T, template <class> class Ref>
  TXLANE_DETAIL_INLINE T scout(Ref<T> object) {
    return load<detail::verb::scout>(object);
  }

  /// A hint that the object will be used: starts fetching it, from memory or from another rank.
  template <class T>
  TXLANE_DETAIL_INLINE void prefetch(object_ref<T> object) {
    if (!detail::leaving_body())
      attempt_.prefetch({detail::locator::of(object), detail::words_of<T>, detail::verb::read});
  }
  template <class T>
  TXLANE_DETAIL_INLINE void prefetch(member_ref<T> member) {
    if (!detail::leaving_body())
      attempt_.prefetch(request_for(member, detail::verb::read).whole(detail::verb::read));
  }

  /// Says that what was scouted or read does not hold together. The attempt ends, and the body will
  /// run again; after a few times it runs strict, and there this fails it as `inconsistent`.
  TXLANE_DETAIL_INLINE void restart() {
    if (!detail::leaving_body()) attempt_.restart();
  }

  /// False after cancel(), and in a user's own GPU kernel once the attempt has lost or failed.
  TXLANE_DETAIL_INLINE bool alive() const { return is_open() && attempt_.sound(); }

  /// Drops the writes, earlier and later, with no retry. The body still runs to its end.
  TXLANE_DETAIL_INLINE void cancel() {
    if (is_open()) attempt_.drop_writes();
    ++changes_;
    cancelled_ = true;
  }

  // Every compiler's message shows the last template argument.
  template <class Object, class Value, class Why = detail::a_read_only_transaction_cannot_write>
  TXLANE_FN void write(Object, const Value&) = delete;
  template <class Object, class Value, class Why = detail::a_read_only_transaction_cannot_write>
  TXLANE_FN void add(Object, const Value&) = delete;
  template <class Object, class Value, class Why = detail::a_read_only_transaction_cannot_write>
  TXLANE_FN void fetch_add(Object, const Value&) = delete;
  template <class Object, class Value, class Why = detail::a_read_only_transaction_cannot_write>
  TXLANE_FN void try_subtract(Object, const Value&) = delete;

 private:
  friend class transaction;
  friend struct detail::transaction_reader;

  /// A destructor may write while its body is being left.
  TXLANE_DETAIL_INLINE bool is_open() const { return !cancelled_ && !detail::leaving_body(); }

  template <detail::verb Doing, bool Updating = false, class T>
  TXLANE_DETAIL_INLINE T load(object_ref<T> object) {
    if (detail::leaving_body()) detail::leave_body();  // A handler has swallowed the first try.
    return from_bits(
        late_.call<&detail::typed_access::load<T, Doing, Updating>, !detail::fits_registers<T>>(
            attempt_, detail::locator::of(object)));
  }

  template <detail::verb Doing, class T>
  TXLANE_DETAIL_INLINE void store(object_ref<T> object, const T& value) {
    ++changes_;
    late_.call<&detail::typed_access::store<T, Doing>, !detail::fits_registers<T>>(
        attempt_, detail::locator::of(object), detail::to_bits(value));
  }

  template <class T>
  static TXLANE_DETAIL_INLINE detail::member_request request_for(member_ref<T> member,
                                                                 detail::verb doing) {
    const detail::member_location where = detail::locator::of(member);
    return {where.object, where.object_size, {where.offset, sizeof(T)}, doing};
  }

  template <detail::verb Doing, bool Updating = false, class T>
  TXLANE_DETAIL_INLINE T load(member_ref<T> member) {
    if (detail::leaving_body()) detail::leave_body();
    return from_bits(
        late_.call<&detail::typed_access::load_member<T>>(attempt_, request_for(member, Doing)));
  }

  template <detail::verb Doing, class T>
  TXLANE_DETAIL_INLINE void store(member_ref<T> member, const T& value) {
    late_.call<&detail::typed_access::store_member<T>>(attempt_, request_for(member, Doing),
                                                       detail::to_bits(value));
  }

  detail::any_attempt attempt_;
  detail::u32 changes_ = 0;
  bool cancelled_ = false;
  detail::late_binder late_;
};

class transaction : public read_transaction {
 public:
  using read_transaction::read_transaction;

  // These two differ from a reader's only in what is compiled.

  template <class T, template <class> class Ref>
  TXLANE_DETAIL_INLINE T read(Ref<T> object) {
    return load<detail::verb::read, true>(object);
  }

  template <class T, template <class> class Ref>
  TXLANE_DETAIL_INLINE T scout(Ref<T> object) {
    return load<detail::verb::scout, true>(object);
  }

  /// Gives the object a new value, which others see when the transaction commits.
  template <class T, template <class> class Ref>
  TXLANE_DETAIL_INLINE void write(Ref<T> object, const detail::stdx::type_identity_t<T>& value) {
    if (is_open()) store<detail::verb::write>(object, value);
  }

  // The next three commute on integers, which wrap: their callers need not wait for each other.

  template <class T, template <class> class Ref>
  TXLANE_DETAIL_INLINE void add(Ref<T> object, detail::stdx::type_identity_t<T> delta) {
    if (is_open()) change(object, load_number<detail::verb::add>(object), delta, false);
  }

  /// Adds, and returns the old value.
  template <class T, template <class> class Ref>
  TXLANE_DETAIL_INLINE T fetch_add(Ref<T> object, detail::stdx::type_identity_t<T> delta) {
    const T before = load_number<detail::verb::ask>(object);
    if constexpr (commutes<T>) attempt_.tolerate({}, sizeof(T));
    if (is_open()) change(object, before, delta, false);
    return before;
  }

  /// Subtracts unless that would go below zero.
  template <class T, template <class> class Ref>
  TXLANE_DETAIL_INLINE bool try_subtract(Ref<T> object, detail::stdx::type_identity_t<T> amount) {
    const T before = load_number<detail::verb::ask>(object);
    const bool enough = before >= amount;
    if constexpr (commutes<T>) attempt_.tolerate(leeway_of(before, amount), sizeof(T));
    if (enough && is_open()) change(object, before, amount, true);
    return enough;
  }

 private:
  template <class T>
  static constexpr bool commutes = detail::stdx::is_integral_v<T> && !detail::is_wide<T>;

  template <detail::verb Doing, class T, template <class> class Ref>
  TXLANE_DETAIL_INLINE T load_number(Ref<T> object) {
    static_assert(detail::stdx::is_arithmetic_v<T> && !detail::stdx::is_same_v<T, bool>,
                  "txlane: add(), fetch_add() and try_subtract() take an object that is an integer "
                  "or a floating-point number");
    return load<commutes<T> ? Doing : detail::verb::read, true>(object);
  }

  template <class T, template <class> class Ref>
  TXLANE_DETAIL_INLINE void change(Ref<T> object, T before, T by, bool downwards) {
    if constexpr (commutes<T>) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): it is a number, and keeps its sign
      const auto step = static_cast<detail::word>(by);
      store<detail::verb::add>(object, static_cast<T>(static_cast<detail::word>(before) +
                                                      (downwards ? 0 - step : step)));
    } else {
      store<detail::verb::write>(object, downwards ? before - by : before + by);
    }
  }

  /// How far `have` can move within its type and stay on its side of `amount`.
  template <class T>
  static TXLANE_DETAIL_INLINE detail::leeway leeway_of(T have, T amount) {
    using detail::word;
    const word all = detail::byte_mask(0, sizeof(T));
    const word sign = detail::stdx::is_signed_v<T> ? (all / 2) + 1 : 0;
    const word at = (static_cast<word>(have) & all) ^ sign;
    const word edge = (static_cast<word>(amount) & all) ^ sign;
    return at >= edge ? detail::leeway{at - edge, all - at} : detail::leeway{at, edge - 1 - at};
  }
};

namespace detail {

struct transaction_reader {
  /// For containers, and for bodies whose types are known only when they run.
  static TXLANE_DETAIL_INLINE const any_attempt& attempt_of(const read_transaction& tx) {
    if (leaving_body()) leave_body();
    return tx.attempt_;
  }

  template <auto Operation, class... Arguments>
  static TXLANE_DETAIL_INLINE auto call(const read_transaction& tx, const Arguments&... arguments) {
    return tx.late_.call<Operation>(attempt_of(tx), arguments...);
  }

  /// `Operation(container, tx, arguments...)`, bound late as a whole.
  template <auto Operation, class Container, class Tx, class... Arguments>
  static TXLANE_DETAIL_INLINE auto operate(const Container& container, Tx& tx,
                                           const Arguments&... arguments) {
    if constexpr (TXLANE_DETAIL_BINDS_LATE) {
      using borrower = borrowed<Operation, Tx, Container, Arguments...>;
      return tx.late_.template call<&borrower::run>(borrower{tx.attempt_, tx.cancelled_}, container,
                                                    arguments...);
    } else {
      return Operation(container, tx, arguments...);
    }
  }
  /// The same for one that may write.
  template <auto Operation, class Container, class... Arguments>
  static TXLANE_DETAIL_INLINE auto change(const Container& container, transaction& tx,
                                          const Arguments&... arguments) {
    ++tx.changes_;
    return operate<Operation>(container, tx, arguments...);
  }

  /// While this stays the same, the body has changed nothing that it has read.
  static TXLANE_DETAIL_INLINE u32 changes(const read_transaction& tx) { return tx.changes_; }

  /// For a call that makes a transaction of its own from it; `tx` must be alive. Passing `tx` would
  /// keep the compiler from knowing its kind of attempt in the rest of the body.
  static TXLANE_DETAIL_INLINE any_attempt lend(transaction& tx) {
    ++tx.changes_;
    return tx.attempt_;
  }

  static TXLANE_DETAIL_INLINE body_outcome outcome(const read_transaction& tx, body_end ended) {
    const status returned = tx.cancelled_ ? status::cancelled : status::committed;
    return {.left = ended == body_end::left,
            .ending = ended == body_end::threw ? status::threw : returned};
  }

 private:
  /// A hidden call that was given the transaction itself would keep that out of registers.
  template <auto Operation, class Tx, class Container, class... Arguments>
  struct borrowed {
    any_attempt attempt;
    bool cancelled;

    static TXLANE_DETAIL_INLINE auto run(const borrowed& from, const Container& container,
                                         const Arguments&... arguments) {
      Tx tx(from.attempt);
      tx.cancelled_ = from.cancelled;
      return Operation(container, tx, arguments...);
    }
  };
};

template <class Body, class... Arguments>
using result_of = stdx::remove_cvref_t<stdx::invoke_result_t<Body, Arguments...>>;

}  // namespace detail
}  // namespace txlane
