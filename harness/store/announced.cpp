// What a server's webhook has no more to say about.

#include "harness/store/store.hpp"

namespace torchgauge {

std::set<std::string> Store::announced() {
  std::set<std::string> marks;
  for (Statement row = database_.query("SELECT mark FROM announced"); row.next();)
    marks.insert(row.text(0));
  return marks;
}

void Store::add_announced(std::span<const std::string> marks) {
  Transaction transaction(database_, Transaction::Kind::kWrite);
  for (const std::string& mark : marks)
    database_.execute("INSERT OR IGNORE INTO announced VALUES (?)", mark);
  transaction.commit();
}

}  // namespace torchgauge
