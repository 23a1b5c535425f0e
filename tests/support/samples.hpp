// Generated files for the commands, and the replay of a ledger's journal.
#pragma once

#include <sstream>

#include <fmt/format.h>

#include "support/bank.hpp"

namespace txlane::test {

/// It serves as a weighted graph too.
inline std::string as_csv(const std::vector<transfer>& transfers) {
  std::string text = "from,to,amount\n";
  for (const transfer& t : transfers) text += fmt::format("{},{},{}\n", t.from, t.to, t.amount);
  return text;
}

/// What the ledger prints after a serial run in the journal's order, if that run declines the same
/// rows. Every account must be in some transfer.
inline std::string replay(const std::string& journal, const std::vector<transfer>& transfers,
                          std::vector<std::int64_t> balances) {
  std::istringstream lines(journal.substr(journal.find('\n') + 1));
  for (std::string row, outcome; std::getline(lines, row, ',') && std::getline(lines, outcome);) {
    const auto [from, to, amount] = transfers.at(std::stoul(row) - 1);
    if (outcome != (balances[from] >= amount ? "applied" : "declined"))
      return "row " + row + " differs";
    if (outcome == "declined") continue;
    balances[from] -= amount;
    balances[to] += amount;
  }
  std::string text = "account,balance\n";
  for (std::size_t i = 0; i < balances.size(); ++i) text += fmt::format("{},{}\n", i, balances[i]);
  return text;
}

}  // namespace txlane::test
