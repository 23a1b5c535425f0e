// TPC-C's five transactions on plain memory, with no log and no lock.
#include <algorithm>

#include "bench/tpcc/rules.hpp"
#include "bench/tpcc/tables.hpp"

namespace txlane::app::tpcc {
namespace {

u64 new_order(tables& db, const request& r) {
  // With no log to undo from, it looks for an unknown item first.
  for (const wanted_line& line : std::span(r.lines).first(r.line_count)) {
    if (line.item > db.size.items) return rolled_back;
    __builtin_prefetch(&db.stock[db.size.stock_at(line.supplier, line.item)], 1);
    __builtin_prefetch(&db.items[line.item - 1]);
  }
  district_row& district = db.districts[r.district];
  const u32 number = district.next_order++;
  const u32 buyer = db.fixed().customer_of(r);
  order_draft draft(r, buyer);
  draft.head.number = number;
  for (u32 i = 0; i < r.line_count; ++i) {
    stock_row& row = db.stock[db.size.stock_at(r.lines[i].supplier, r.lines[i].item)];
    draft.add_line(r, i, db.items[r.lines[i].item - 1],
                   row.district_info[r.district % districts_per_warehouse], row.data);
    draft.take_line(r, i, row.counts);
  }
  const std::size_t at = db.size.order_at(r.district, number);
  order_row& order = db.orders[at];
  order.head = draft.head;
  order.items = draft.items;
  order.terms = draft.terms;
  order.infos = draft.infos;
  db.new_orders[at] = {number, r.district};
  db.customers[buyer].last_order = number;
  return draft.result(db.customers[buyer].terms, db.warehouses[r.warehouse()].tax + district.tax);
}

u64 payment(tables& db, const request& r) {
  warehouse_row& warehouse = db.warehouses[r.warehouse()];
  district_row& district = db.districts[r.district];
  warehouse.year_to_date += r.amount;
  district.year_to_date += r.amount;
  const u32 payer = db.fixed().customer_of(r);
  customer_row& customer = db.customers[payer];
  pay(customer.account, r.amount);
  u64 screen = shown(warehouse.site.address) + shown(district.site.address) +
               shown(customer.terms) + shown(customer.contact);
  if (customer.terms.credit.words[0] == bad_credit) {
    note_payment(customer.data, r, payer);
    screen += shown(customer.data);
  }
  db.history[db.size.history_at(r.district, r.history_place)] =
      history_of(r, payer, warehouse.site.name, district.site.name);
  return screen + static_cast<u64>(customer.account.balance);
}

u64 delivery(tables& db, const request& r) {
  u64 screen = 0;
  for (u32 i = 0; i < districts_per_warehouse; ++i) {
    const u32 number = (r.warehouse() * districts_per_warehouse) + i;
    district_row& district = db.districts[number];
    if (district.next_delivery == district.next_order) continue;
    const std::size_t at = db.size.order_at(number, district.next_delivery++);
    db.new_orders[at] = {};
    order_row& order = db.orders[at];
    order.delivery = delivery_of(r, order.head.line_count);
    charge(db.customers[order.head.customer].account, order.terms);
    screen += order.head.number;
  }
  return screen;
}

u64 order_status(const tables& db, const request& r) {
  const customer_row& customer = db.customers[db.fixed().customer_of(r)];
  const order_row& order =
      db.orders[db.size.order_at(r.district, static_cast<u32>(customer.last_order))];
  return shown(customer.terms) + shown(customer.contact) +
         static_cast<u64>(customer.account.balance) +
         shown(order.head, order.items, order.terms, order.delivery);
}

u64 stock_level(const tables& db, const request& r) {
  const u32 end = db.districts[r.district].next_order;
  item_set low;
  for (u32 number = end - recent_orders; number != end; ++number) {
    for (const u32 item : db.orders[db.size.order_at(r.district, number)].items.of) {
      if (item == 0) break;
      if (db.stock[db.size.stock_at(r.warehouse(), item)].counts.quantity < r.amount)
        low.insert(item);
    }
  }
  return low.size();
}

}  // namespace

void run_serially(tables& state, std::span<const request> batch, std::span<u64> results) {
  std::ranges::transform(batch, results.begin(), [&](const request& r) {
    if (r.what == kind::new_order) return new_order(state, r);
    if (r.what == kind::payment) return payment(state, r);
    if (r.what == kind::delivery) return delivery(state, r);
    return r.what == kind::order_status ? order_status(state, r) : stock_level(state, r);
  });
}

}  // namespace txlane::app::tpcc
