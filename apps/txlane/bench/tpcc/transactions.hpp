// TPC-C's five transactions, on txlane's public interface. Clause numbers are the specification's.
//
// On several ranks an update runs at the home of its first row, and is replayed for each row of
// another rank. So each starts with a row of its own warehouse, and takes an order number last.
#pragma once

#include <txlane/txlane.hpp>

#include "bench/tpcc/rules.hpp"

namespace txlane::app::tpcc {

struct transactions {
  catalogue fixed;
  array_ref<warehouse_row> warehouses;
  array_ref<district_row> districts;
  array_ref<customer_row> customers;
  array_ref<stock_row> stock;
  array_ref<order_row> orders;
  array_ref<new_order_row> new_orders;
  array_ref<history_row> history;

  /// Clause 2.4.2.
  TXLANE_FN u64 new_order(transaction& tx, const request& r) const {
    const u32 buyer = fixed.customer_of(r);
    const customer_terms terms = tx.read(customers[buyer].field(&customer_row::terms));

    order_draft draft(r, buyer);
    u32 i = 0;
    TXLANE_DETAIL_NO_UNROLL
    for (; i < r.line_count && r.lines[i].item <= fixed.size.items; ++i) {
      const wanted_line line = r.lines[i];
      const auto row = stock[fixed.size.stock_at(line.supplier, line.item)];
      const text<24> info =
          tx.read(row.field(&stock_row::district_info)[r.district % districts_per_warehouse]);
      const text<50> data = tx.read(row.field(&stock_row::data));
      draft.add_line(r, i, fixed.items[line.item - 1], info, data);
    }

    const auto district = districts[r.district];
    const std::int64_t taxes = tx.read(warehouses[r.warehouse()].field(&warehouse_row::tax)) +
                               tx.read(district.field(&district_row::tax));
    const u32 number = tx.fetch_add(district.field(&district_row::next_order), 1);
    if (i != r.line_count) {  // That line names an unknown item.
      tx.cancel();
      return rolled_back;
    }

    draft.head.number = number;
    const std::size_t at = fixed.size.order_at(r.district, number);
    tx.write(orders[at].field(&order_row::head), draft.head);
    tx.write(orders[at].field(&order_row::items), draft.items);
    tx.write(orders[at].field(&order_row::terms), draft.terms);
    tx.write(orders[at].field(&order_row::infos), draft.infos);
    tx.write(new_orders[at], {number, r.district});
    tx.write(customers[buyer].field(&customer_row::last_order), number);

    // Other orders wait from here on for the counts of a popular item, so these come last.
    TXLANE_DETAIL_NO_UNROLL
    for (i = 0; i < r.line_count; ++i) {
      const auto row = stock[fixed.size.stock_at(r.lines[i].supplier, r.lines[i].item)];
      stock_counts counts = tx.read(row.field(&stock_row::counts));
      draft.take_line(r, i, counts);
      tx.write(row.field(&stock_row::counts), counts);
    }
    return draft.result(terms, taxes);
  }

  /// Clause 2.5.2.
  TXLANE_FN u64 payment(transaction& tx, const request& r) const {
    const u32 payer = fixed.customer_of(r);
    const auto entry = history[fixed.size.history_at(r.district, r.history_place)];
    tx.write(entry, {});  // Starting at the customer could move it to another rank.

    const auto customer = customers[payer];
    const customer_terms terms = tx.read(customer.field(&customer_row::terms));
    u64 screen = shown(terms) + shown(tx.read(customer.field(&customer_row::contact)));
    customer_account account = tx.read(customer.field(&customer_row::account));
    pay(account, r.amount);
    tx.write(customer.field(&customer_row::account), account);
    if (terms.credit.words[0] == bad_credit) {
      text<500> data = tx.read(customer.field(&customer_row::data));
      note_payment(data, r, payer);
      tx.write(customer.field(&customer_row::data), data);
      screen += shown(data);
    }

    const place warehouse = tx.read(warehouses[r.warehouse()].field(&warehouse_row::site));
    tx.add(warehouses[r.warehouse()].field(&warehouse_row::year_to_date), r.amount);
    const place district = tx.read(districts[r.district].field(&district_row::site));
    tx.add(districts[r.district].field(&district_row::year_to_date), r.amount);
    screen += shown(warehouse.address) + shown(district.address);
    tx.write(entry, history_of(r, payer, warehouse.name, district.name));
    return screen + static_cast<u64>(account.balance);
  }

  /// Clause 2.7.4. It finds a district's oldest new order without reading New-Order's counter.
  TXLANE_FN u64 delivery(transaction& tx, const request& r) const {
    u64 screen = 0;
    TXLANE_DETAIL_NO_UNROLL
    for (u32 i = 0; i < districts_per_warehouse; ++i) {
      const u32 district = (r.warehouse() * districts_per_warehouse) + i;
      const auto next = districts[district].field(&district_row::next_delivery);
      const u32 number = tx.fetch_add(next, 1);
      const std::size_t at = fixed.size.order_at(district, number);
      if (number > fixed.size.order_room || tx.read(new_orders[at]).number == 0) {
        tx.add(next, ~0U);  // There is none, so it gives the number back.
        continue;
      }
      tx.write(new_orders[at], {});
      const order_head head = tx.read(orders[at].field(&order_row::head));
      tx.write(orders[at].field(&order_row::delivery), delivery_of(r, head.line_count));
      const line_terms terms = tx.read(orders[at].field(&order_row::terms));
      const auto buyer = customers[head.customer].field(&customer_row::account);
      customer_account account = tx.read(buyer);
      charge(account, terms);
      tx.write(buyer, account);
      screen += number;
    }
    return screen;
  }

  /// Clause 2.6.2.
  TXLANE_FN u64 order_status(read_transaction& tx, const request& r) const {
    const auto customer = customers[fixed.customer_of(r)];
    const u64 screen = shown(tx.read(customer.field(&customer_row::terms))) +
                       shown(tx.read(customer.field(&customer_row::contact))) +
                       static_cast<u64>(tx.read(customer.field(&customer_row::account)).balance);
    const auto number = static_cast<u32>(tx.read(customer.field(&customer_row::last_order)));
    const auto order = orders[fixed.size.order_at(r.district, number)];
    return screen + shown(tx.read(order.field(&order_row::head)),
                          tx.read(order.field(&order_row::items)),
                          tx.read(order.field(&order_row::terms)),
                          tx.read(order.field(&order_row::delivery)));
  }

  /// Clause 2.8.2. An unordered batch runs reads outside its epochs, so there this read of the
  /// counter holds up no New-Order.
  TXLANE_FN u64 stock_level(read_transaction& tx, const request& r) const {
    const u32 end = tx.read(districts[r.district].field(&district_row::next_order));
    item_set low;
    TXLANE_DETAIL_NO_UNROLL
    for (u32 number = end - recent_orders; number != end; ++number) {
      const line_items items =
          tx.read(orders[fixed.size.order_at(r.district, number)].field(&order_row::items));
      TXLANE_DETAIL_NO_UNROLL
      for (const u32 item : items.of) {
        if (item == 0) break;
        const auto row = stock[fixed.size.stock_at(r.warehouse(), item)];
        if (tx.read(row.field(&stock_row::counts)).quantity < r.amount) low.insert(item);
      }
    }
    return low.size();
  }
};

}  // namespace txlane::app::tpcc
