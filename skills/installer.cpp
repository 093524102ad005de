#include "skills/installer.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "skills/diagnosis/pattern.hpp"

namespace opsmith::skills {
namespace {

constexpr const char* kReceipt = "opsmith-skills.json";

/// A skill's folder or a sub-agent's file, with all that it holds. Empty if nothing is there.
std::string digest_of_item(const fs::path& item) {
  if (fs::is_symlink(item)) return "a link";
  if (!fs::exists(item)) return "";
  if (!fs::is_directory(item)) return base::digest({base::read_file(item)});
  std::map<std::string, std::string> parts;
  for (const auto& entry : fs::directory_iterator(item)) {
    if (entry.path().filename() != "__pycache__") parts[entry.path().filename()] = digest_of_item(entry);
  }
  return base::digest({base::dump(Json(parts))});
}

/// The digest of each item as it was installed.
std::map<std::string, std::string> read_receipt(const fs::path& folder) {
  static const Pattern kItem(R"(^(?:skills|agents)/\w[\w.-]*$)");
  const fs::path file = folder / kReceipt;
  std::map<std::string, std::string> receipt;
  if (!fs::exists(file)) return receipt;
  const Json json = base::parse_json(base::read_file(file), file.native());
  for (const auto& [item, digest] : json.items()) {
    if (!kItem.is_in(item) || !digest.is_string())
      throw base::Error("{} is damaged; delete it, then run opsmith skills install --force", file.native());
    receipt[item] = digest;
  }
  return receipt;
}

void write_receipt(const fs::path& folder, const std::map<std::string, std::string>& receipt) {
  if (receipt.empty()) {
    fs::remove(folder / kReceipt);
  } else {
    base::write_atomically(folder / kReceipt, base::dump(Json(receipt), 1) + '\n');
  }
}

/// Returns false if it has been edited, and so stays.
bool remove_item(const fs::path& item, const std::string& as_installed) {
  const std::string now = digest_of_item(item);
  if (now == as_installed) fs::remove_all(item);
  return now == as_installed || now.empty();
}

}  // namespace

Changes install(const fs::path& shipped, const fs::path& folder, bool force) {
  std::map<std::string, fs::path> items;
  for (const auto& [from, to] : {std::pair("packs", "skills/"), std::pair("agents", "agents/")}) {
    for (const auto& entry : fs::directory_iterator(shipped / from))
      items[to + entry.path().filename().native()] = entry;
  }
  std::map<std::string, std::string> receipt = read_receipt(folder);
  std::erase_if(receipt, [&](const auto& row) {
    return !items.contains(row.first) && remove_item(folder / row.first, row.second);
  });
  Changes changes;
  for (const auto& [name, source] : items) {
    const fs::path target = folder / name;
    const std::string now = digest_of_item(target);
    const std::string wanted = digest_of_item(source);
    if (!force && !now.empty() && now != wanted && (!receipt.contains(name) || receipt[name] != now)) {
      changes.left.push_back(name);
      continue;
    }
    if (now != wanted) {
      fs::remove_all(target);
      fs::create_directories(target.parent_path());
      fs::copy(source, target, fs::copy_options::recursive);
    }
    receipt[name] = wanted;
    changes.done.push_back(name);
  }
  write_receipt(folder, receipt);
  return changes;
}

Changes uninstall(const fs::path& folder) {
  Changes changes;
  for (const auto& [name, digest] : read_receipt(folder))
    (remove_item(folder / name, digest) ? changes.done : changes.left).push_back(name);
  write_receipt(folder, {});
  return changes;
}

fs::path start_skill(const fs::path& shipped, const fs::path& folder, const std::string& name,
                     const std::string& description) {
  static const Pattern kName("^[a-z0-9][a-z0-9-]{0,63}$");
  if (!kName.is_in(name)) throw base::Error("'{}' cannot name a skill; use up to 64 of a-z, 0-9 and -", name);
  fs::path file = folder / "skills" / name / "SKILL.md";
  if (fs::exists(file)) throw base::Error("{} exists already", file.native());
  base::write_file(file, base::fill_template(base::read_file(shipped / "knowledge" / "frames" / "skill.txt"),
                                             {{"name", name}, {"description", base::dump(Json(description))}}));
  return file;
}

std::map<std::string, std::string> list_packs(const fs::path& shipped) {
  static const Pattern kDescription(R"(\ndescription: (.+))");
  std::map<std::string, std::string> packs;
  for (const auto& entry : fs::directory_iterator(shipped / "packs"))
    packs[entry.path().filename()] = kDescription.find_all(base::read_file(entry.path() / "SKILL.md")).at(0);
  return packs;
}

}  // namespace opsmith::skills
