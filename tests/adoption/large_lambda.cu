// A lambda that nvcc would leave out of line, with every engine's code in it, if it saw its
// accesses.
#include <array>

#include <txlane/txlane.hpp>

namespace {

struct row {
  long first;
  long second;
};

using map_ref = txlane::hash_map<int, row>::ref_type;

template <int Count>
TXLANE_FN inline void stir(txlane::transaction& tx, txlane::array_ref<row> rows, map_ref map,
                           int key) {
  const row old = tx.read(rows[key]);
  tx.write(rows[key], {.first = old.second, .second = map.find(tx, key).value.first});
  tx.add(rows[key + 1].field(&row::first), old.first);
  if constexpr (Count > 1) stir<Count - 1>(tx, rows, map, static_cast<int>(old.second));
}

}  // namespace

int main() {
  txlane::runtime rt;
  const txlane::array<row> all_rows(rt, 4);
  const txlane::hash_map<int, row> whole_map(rt);
  const auto rows = all_rows.ref();
  const map_ref map = whole_map.ref();
  rt.update(std::array{1, 2},
            [=] TXLANE_FN(txlane::transaction & tx, int key) { stir<24>(tx, rows, map, key); });
}
