#include "sandbox/jail/tree_copy.hpp"

#include <fcntl.h>
#include <pwd.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/jail/borrowed_uid.hpp"

namespace opsmith::sandbox {
namespace {

constexpr off_t kLongestScript = 256 * base::kKiB;
constexpr int kMostLinksInARow = 40;
/// These end a path in a command line, a list of folders or a script.
constexpr std::string_view kPathEnds = " \t\r\n:;,=\"'`()<>|&";

bool holds_a_home(const fs::path& folder) {
  passwd entry = {};
  passwd* user = nullptr;
  std::array<char, 4096> buffer{};
  ::getpwuid_r(::geteuid(), &entry, buffer.data(), buffer.size(), &user);
  const std::array<fs::path, 2> homes{base::environment_variable("HOME"), user != nullptr ? user->pw_dir : ""};
  return std::ranges::any_of(homes, [&](const fs::path& home) {
    std::error_code absent;
    return base::is_within(fs::canonical(home, absent) / ".local", folder);
  });
}

/// The entries of a folder that belong to the software in it.
std::set<fs::path> software_in(const fs::path& folder, std::set<fs::path> names) {
  static const std::set<fs::path> kPartsOfAPrefix{"bin", "include", "lib", "lib64", "libexec", "pyvenv.cfg"};
  if (names.contains("conda-meta")) {
    std::erase_if(names, [](const fs::path& name) { return name == "envs" || name == "pkgs" || name == ".condarc"; });
  } else if (names.contains("pyvenv.cfg") || (names.contains("bin") && holds_a_home(folder))) {
    std::erase_if(names, [](const fs::path& name) { return !kPartsOfAPrefix.contains(name); });
  }
  return names;
}

std::set<fs::path> entry_names(const fs::path& folder) {
  std::set<fs::path> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

void make_open_folder(const fs::path& folder) {
  if (fs::is_directory(fs::symlink_status(folder))) return;
  fs::remove(folder);
  fs::create_directory(folder);
  fs::permissions(folder, fs::perms(0755));
}

/// All may read it, and run it if its owner may, and no jail could change it.
bool is_fit_to_share(const struct stat& status) {
  const mode_t wanted = S_IROTH | ((status.st_mode & S_IXUSR) != 0 ? S_IXOTH : 0);
  return S_ISREG(status.st_mode) && (status.st_mode & (wanted | S_IWOTH)) == wanted;
}

fs::path partial_of(const fs::path& file) {
  fs::path partial = file.parent_path() / ".opsmith-partial";
  fs::remove(partial);
  return partial;
}

// By renaming, since what is there may be a hard link to the user's file, or be in use.
void put_in_place(const fs::path& partial, const fs::path& to) {
  if (fs::is_directory(fs::symlink_status(to))) base::remove_tree(to);
  fs::rename(partial, to);
}

void finish_copy(const fs::path& partial, const fs::path& to, const struct stat& original) {
  fs::permissions(partial, fs::perms((original.st_mode & S_IXUSR) != 0 ? 0755 : 0644));
  const std::array<timespec, 2> times{original.st_atim, original.st_mtim};
  if (::utimensat(AT_FDCWD, partial.c_str(), times.data(), 0) != 0) base::throw_errno("write", to.native());
  put_in_place(partial, to);
}

}  // namespace

bool is_closed_to_others(const fs::path& path) {
  std::error_code absent;
  const fs::path real = fs::canonical(path, absent);
  return !absent && (!find_obstacle(path).empty() || !find_obstacle(real).empty());
}

TreeCopy::TreeCopy(fs::path root, Content content, const std::vector<fs::path>& hidden)
    : root_(std::move(root)), content_(content), hidden_(hidden.begin(), hidden.end()), left_out_(hidden_) {}

void TreeCopy::hide(const std::vector<fs::path>& paths) {
  for (const fs::path& path : paths) {
    std::error_code absent;
    hidden_.insert({path, fs::canonical(path, absent)});  // A tree is copied under its real name.
  }
  left_out_.insert(hidden_.begin(), hidden_.end());
}

bool TreeCopy::lies_in_copy_of(const std::set<fs::path>& trees, const fs::path& path) const {
  for (fs::path above = path; above.has_relative_path() && !left_out_.contains(above);) {
    above = above.parent_path();
    if (trees.contains(above)) return true;
  }
  return false;
}

bool TreeCopy::has(const fs::path& path) const {
  std::error_code absent;
  return added_.contains(path) || (lies_in_copy_of(added_, path) && fs::exists(place_of(path), absent));
}

void TreeCopy::add(const std::vector<fs::path>& paths) {
  std::set<fs::path> wanted;  // Sorted, so that a folder comes before what lies in it.
  for (const fs::path& path : paths) {
    if (has(path)) continue;
    wanted.insert(path);
    if (const fs::path real = fs::canonical(path); is_closed_to_others(real)) wanted.insert(real);
  }
  const std::set<fs::path> before = added_;
  added_.insert(wanted.begin(), wanted.end());  // First, since one's scripts may name another.
  try {
    std::set<fs::path> copied;
    for (const fs::path& path : wanted) {
      const fs::path real = copy_way_to(path);
      if (!real.empty() && !lies_in_copy_of(copied, real) && copied.insert(real).second) copy_entry(real);
    }
  } catch (...) {
    added_ = before;
    throw;
  }
}

/// Repeats the folders and links that lead to `path`, and returns where they lead, unless that is open to all.
fs::path TreeCopy::copy_way_to(const fs::path& path) const {
  std::vector<fs::path> ahead(std::make_reverse_iterator(path.end()), std::make_reverse_iterator(path.begin()));
  fs::path here = "/";
  for (int links = 0; !ahead.empty();) {
    const fs::path part = std::move(ahead.back());
    ahead.pop_back();
    if (part.empty() || part == ".") continue;
    if (part == ".." || part == "/") {
      here = part == "/" ? part : here.parent_path();
    } else if (!fs::is_symlink(here / part)) {
      here /= part;
      if (fs::is_directory(here)) make_open_folder(place_of(here));
    } else {
      if (++links > kMostLinksInARow) throw base::Error("{} lies behind too many links", path.native());
      if (!copy_link(here / part)) return {};
      const fs::path target = fs::read_symlink(here / part);
      const std::vector<fs::path> parts(target.begin(), target.end());
      ahead.insert(ahead.end(), parts.rbegin(), parts.rend());
    }
  }
  return here;
}

void TreeCopy::copy_entry(const fs::path& from) {
  struct stat status = {};
  if (::lstat(from.c_str(), &status) != 0) return;
  if (S_ISDIR(status.st_mode)) copy_folder(from);
  if (S_ISLNK(status.st_mode)) copy_link(from);
  if (S_ISREG(status.st_mode) && !copy_translated(from, status)) copy_regular_file(from, status);
}

void TreeCopy::copy_folder(const fs::path& from) {
  const fs::path to = place_of(from);
  make_open_folder(to);
  std::set<fs::path> names = entry_names(from);
  std::erase_if(names, [&](const fs::path& name) { return hidden_.contains(from / name); });
  for (const fs::path& name : entry_names(to)) {
    if (!names.contains(name)) base::remove_tree(to / name);
  }
  const std::set<fs::path> wanted = content_ == Content::software ? software_in(from, names) : names;
  for (const fs::path& name : names)
    wanted.contains(name) ? copy_entry(from / name) : void(left_out_.insert(from / name));
}

/// Returns whether the new link leads to a copy.
bool TreeCopy::copy_link(const fs::path& from) const {
  fs::path target = (from.parent_path() / fs::read_symlink(from)).lexically_normal();
  const bool leads_to_a_copy = is_closed_to_others(target) || translate(target.native()) != target;
  if (leads_to_a_copy) target = place_of(target);
  const fs::path to = place_of(from);
  if (std::error_code is_no_link; fs::read_symlink(to, is_no_link) == target) return leads_to_a_copy;
  const fs::path partial = partial_of(to);
  fs::create_symlink(target, partial);
  put_in_place(partial, to);
  return leads_to_a_copy;
}

void TreeCopy::copy_regular_file(const fs::path& from, const struct stat& status) const {
  const fs::path to = place_of(from);
  struct stat copy = {};
  const bool is_there = ::lstat(to.c_str(), &copy) == 0;
  if (is_there && is_fit_to_share(copy) && copy.st_size == status.st_size &&
      (copy.st_mode & S_IXUSR) == (status.st_mode & S_IXUSR) && copy.st_mtim.tv_sec == status.st_mtim.tv_sec &&
      copy.st_mtim.tv_nsec == status.st_mtim.tv_nsec) {
    return;
  }
  if (!is_there && is_fit_to_share(status) && ::link(from.c_str(), to.c_str()) == 0) return;
  const fs::path partial = partial_of(to);
  if (is_fit_to_share(status) && ::link(from.c_str(), partial.c_str()) == 0) return put_in_place(partial, to);
  fs::copy_file(from, partial);
  finish_copy(partial, to, status);
}

/// Returns false unless it is a script or a setting that names one of the added paths.
bool TreeCopy::copy_translated(const fs::path& from, const struct stat& status) const {
  static const std::set<fs::path> kSettings{".bash", ".cfg", ".cmake", ".info", ".pth", ".sh"};
  const bool may_name_paths = kSettings.contains(from.extension()) || from.parent_path().filename() == "bin";
  if (content_ != Content::software || !may_name_paths || status.st_size > kLongestScript) return false;
  const std::string original = base::read_file(from);
  const std::string text = original.find('\0') == std::string::npos ? translate(original) : original;
  if (text == original) return false;
  const fs::path to = place_of(from);
  if (fs::is_regular_file(fs::symlink_status(to)) && base::read_file(to) == text) return true;
  const fs::path partial = partial_of(to);
  base::write_file(partial, text);
  finish_copy(partial, to, status);
  return true;
}

std::string TreeCopy::translate(std::string_view text) const {
  std::string translated;
  bool is_in_a_path = false;  // A path may start in a word, as in `-I/root`, but not in another path.
  for (size_t at = 0; at < text.size(); ++at) {
    const auto starts_here = [&](const fs::path& added) {
      const size_t end = at + added.native().size();
      return text.substr(at).starts_with(added.native()) &&
             (end == text.size() || text[end] == '/' || kPathEnds.find(text[end]) != std::string_view::npos);
    };
    if (text[at] == '/' && !is_in_a_path && std::ranges::any_of(added_, starts_here)) translated += root_.native();
    is_in_a_path = text[at] == '/' || (is_in_a_path && kPathEnds.find(text[at]) == std::string_view::npos);
    translated += text[at];
  }
  return translated;
}

}  // namespace opsmith::sandbox
