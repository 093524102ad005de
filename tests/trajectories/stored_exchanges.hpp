#pragma once

#include "trajectories/recording/packing.hpp"
#include "trajectories/recording/recording.hpp"

namespace opsmith::trajectories {

/// Every exchange in a recording's file, rebuilt whole from its tables, in the order in which they were added.
inline std::vector<Exchange> stored_exchanges(const fs::path& file) {
  base::Database database = base::Database::read_only(file);
  const auto value = [&](int64_t id) {
    base::Statement row = database.query("SELECT zstd_json FROM value WHERE id = ?", id);
    return row.next() ? Json::parse(unpack(row.bytes(0))) : Json();
  };
  std::vector<Exchange> exchanges;
  base::Statement row = database.query(
      "SELECT parameters, system, tools, history, reply, envelope, error, protocol, model FROM exchange ORDER BY id");
  while (row.next()) {
    Json request = value(row.integer(0));
    request.merge_patch({{"system", value(row.integer(1))}, {"tools", value(row.integer(2))}});
    Json& messages = request["messages"] = Json::array();
    for (int64_t at = row.integer(3); at != 0;) {
      base::Statement step = database.query("SELECT previous, message FROM history WHERE id = ?", at);
      step.next();
      messages.insert(messages.begin(), value(step.integer(1)));
      at = step.integer(0);
    }
    Json reply = value(row.integer(4));
    if (!reply.is_null()) reply.update(Json::parse(unpack(row.bytes(5))));
    exchanges.push_back({.request = std::move(request),
                         .reply = std::move(reply),
                         .error = row.text(6),
                         .protocol = row.text(7) == "openai" ? Protocol::openai : Protocol::anthropic,
                         .model = row.text(8)});
  }
  return exchanges;
}

}  // namespace opsmith::trajectories
