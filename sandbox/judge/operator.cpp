#include "sandbox/judge/operator.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/error.hpp"
#include "base/hash.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kMaxFileBytes = 16 * base::kMiB;

std::optional<int> id_in(const std::string& name) {
  int id = 0;
  const auto [rest, failure] = std::from_chars(name.data(), name.data() + name.size(), id);
  return failure == std::errc() && name[0] != '-' && *rest == '_' ? std::optional(id) : std::nullopt;
}

}  // namespace

std::vector<fs::path> Operator::files() const {
  const fs::path cases = fs::path(file).replace_extension(".json");
  std::vector<fs::path> own{file};
  if (fs::exists(cases)) own.push_back(cases);
  static const RE2 kImport(R"((?m)^\s*(?:from|import)\s+(\w+))", RE2::Latin1);
  for (size_t i = 0; i < own.size(); ++i) {
    const std::string source = own[i].extension() == ".py" ? base::read_file(own[i], kMaxFileBytes) : "";
    re2::StringPiece rest = source;
    for (std::string module; RE2::FindAndConsume(&rest, kImport, &module);) {
      const fs::path neighbour = file.parent_path() / (module + ".py");
      if (std::find(own.begin(), own.end(), neighbour) == own.end() && fs::is_regular_file(neighbour))
        own.push_back(neighbour);
    }
  }
  return own;
}

std::vector<fs::path> Operator::sources() const {
  std::vector<fs::path> paths{file.parent_path()};
  for (const fs::path& own : files()) paths.push_back(fs::canonical(own));
  return paths;
}

std::string Operator::fingerprint() const {
  std::string sum;
  for (const fs::path& path : files()) sum = base::digest({sum, base::read_file(path, kMaxFileBytes)});
  return sum;
}

std::vector<Operator> list_operators(const fs::path& level_folder) {
  std::vector<Operator> operators;
  for (const fs::directory_entry& entry : fs::directory_iterator(level_folder)) {
    if (entry.path().extension() == ".py" && id_in(entry.path().stem()) && entry.is_regular_file()) {
      operators.push_back(open_operator(entry.path()));
    }
  }
  std::sort(operators.begin(), operators.end(),
            [](const Operator& a, const Operator& b) { return std::tie(a.id, a.name) < std::tie(b.id, b.name); });
  return operators;
}

Operator open_operator(const fs::path& file) {
  if (file.extension() != ".py" || !fs::is_regular_file(file)) {
    throw base::Error("{} is not an operator; name a .py file such as level1/3_Add.py", file.native());
  }
  const std::string name = file.stem();
  return {id_in(name).value_or(0), name, fs::canonical(fs::absolute(file).parent_path()) / file.filename()};
}

}  // namespace opsmith::sandbox
