// What TPC-C's transactions compute from the columns that they have read, on every engine.
//
// A transaction's result is the sum of what its terminal would show, so no read can be left out.
#pragma once

#include "bench/tpcc/schema.hpp"

namespace txlane::app::tpcc {

inline constexpr u64 rolled_back = ~u64{0};
inline constexpr u64 bad_credit = 0x4342;             // "BC"
inline constexpr u64 original = 0x4c414e494749524fU;  // "ORIGINAL"
/// How many of a district's orders Stock-Level examines.
inline constexpr u32 recent_orders = 20;

template <u32 Length>
TXLANE_FN inline u64 shown(const text<Length>& column) {
  u64 sum = 0;
  for (const u64 word : column.words) sum += word;
  return sum;
}

TXLANE_FN inline u64 shown(const customer_terms& terms) {
  return static_cast<u64>(terms.discount) + shown(terms.credit) + shown(terms.last_name);
}

TXLANE_FN inline u64 shown(const customer_contact& contact) {
  return shown(contact.first_name) + shown(contact.middle_name) + shown(contact.address) +
         shown(contact.phone) + contact.since + static_cast<u64>(contact.credit_limit);
}

TXLANE_FN inline u64 shown(const order_head& head, const line_items& items, const line_terms& terms,
                           const order_delivery& delivery) {
  u64 sum = head.number + head.date + delivery.carrier;
  for (u32 i = 0; i < head.line_count; ++i) {
    sum += delivery.line_dates[i] + items.of[i] + terms.suppliers[i] + terms.quantities[i] +
           terms.amounts[i];
  }
  return sum;
}

TXLANE_FN inline bool is_original(const text<50>& data) {
  bool found = false;
  for (u32 i = 0; i + 1 < text<50>::word_count; ++i) {
    for (u32 bits = 0; bits < 64; bits += 8)
      found |= ((data.words[i] >> bits) | (data.words[i + 1] << 1U << (63 - bits))) == original;
  }
  return found;
}

/// An order as New-Order builds it. It has no number at first.
struct order_draft {
  order_head head;
  line_items items{};
  line_terms terms{};
  line_infos infos{};
  money total = 0;
  u64 screen = 0;

  TXLANE_FN order_draft(const request& r, u32 customer)
      : head{0, customer, r.line_count, 1, r.date} {}

  TXLANE_FN void add_line(const request& r, u32 i, const item_row& item, const text<24>& info,
                          const text<50>& stock_data) {
    const wanted_line line = r.lines[i];
    if (line.supplier != r.warehouse()) head.all_local = 0;
    items.of[i] = line.item;
    terms.suppliers[i] = line.supplier;
    terms.quantities[i] = line.quantity;
    terms.amounts[i] = static_cast<u32>(line.quantity * item.price);
    infos.of[i] = info;
    total += terms.amounts[i];
    const bool brand = is_original(item.data) && is_original(stock_data);
    screen += shown(item.name) + (brand ? 1 : 0);
  }

  /// Takes line `i` from the stock.
  TXLANE_FN void take_line(const request& r, u32 i, stock_counts& stock) {
    const wanted_line line = r.lines[i];
    stock.quantity += (stock.quantity >= line.quantity + 10U ? 0U : 91U) - line.quantity;
    stock.year_to_date += line.quantity;
    stock.orders += 1;
    stock.remote_orders += line.supplier != r.warehouse() ? 1 : 0;
    screen += stock.quantity;
  }

  TXLANE_FN u64 result(const customer_terms& buyer, std::int64_t taxes) const {
    const money due = total * (10'000 - buyer.discount) * (10'000 + taxes) / 100'000'000;
    return screen + head.number + shown(buyer) + static_cast<u64>(due);
  }
};

TXLANE_FN inline void pay(customer_account& account, money amount) {
  account.balance -= amount;
  account.year_to_date += amount;
  account.payments += 1;
}

/// Puts the payment at the front of a customer's data, and shifts the rest.
TXLANE_FN inline void note_payment(text<500>& data, const request& r, u32 customer) {
  for (u32 i = text<500>::word_count - 1; i >= 2; --i) data.words[i] = data.words[i - 2];
  data.words[0] = (u64{r.district} << 32U) | customer;
  data.words[1] = r.amount;
}

/// Its data is the two names, with four spaces between.
TXLANE_FN inline history_row history_of(const request& r, u32 customer, const text<10>& warehouse,
                                        const text<10>& district) {
  constexpr u64 spaces = 0x2020'2020'0000;
  return {customer,
          r.district,
          r.date,
          r.amount,
          {{warehouse.words[0], warehouse.words[1] | spaces | (district.words[0] << 48U),
            (district.words[0] >> 16U) | (district.words[1] << 48U)}}};
}

TXLANE_FN inline order_delivery delivery_of(const request& r, u32 line_count) {
  order_delivery made{r.amount, {}};
  for (u32 i = 0; i < most_lines; ++i) made.line_dates[i] = i < line_count ? r.date : 0;
  return made;
}

TXLANE_FN inline void charge(customer_account& account, const line_terms& delivered) {
  for (const u32 amount : delivered.amounts) account.balance += amount;
  account.deliveries += 1;
}

/// Counts the different items that Stock-Level finds low.
class item_set {
 public:
  TXLANE_FN void insert(u32 item) {
    for (u32 i = 0; i < size_; ++i) {
      if (items_[i] == item) return;
    }
    items_[size_++] = item;
  }
  TXLANE_FN u32 size() const { return size_; }

 private:
  u32 size_ = 0;
  u32 items_[recent_orders * most_lines];
};

}  // namespace txlane::app::tpcc
