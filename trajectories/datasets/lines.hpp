#pragma once

#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/files.hpp"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace opsmith::trajectories {

/// For one line, and for a JSON file that is not in lines.
inline constexpr size_t kMaxRecordBytes = 512 * base::kMiB;

/// Reads a file of any length, compressed with zstd or not, as UTF-8. Throws an Error that names it.
class LineReader {
 public:
  explicit LineReader(const fs::path& file);

  /// The next that is not blank, without its end. Valid until the next call.
  std::optional<std::string_view> next();
  /// All that follows that line.
  std::string_view rest();
  /// Of that line, from 1.
  size_t number() const { return number_; }
  /// Whether the file starts with a byte-order mark, which few JSON readers take.
  bool has_bom() const { return has_bom_; }

 private:
  bool fill();
  bool read_more();

  fs::path path_;
  std::ifstream file_;
  std::shared_ptr<ZSTD_DCtx_s> zstd_;
  std::string packed_;
  size_t unpacked_ = 0;
  bool is_inside_a_frame_ = false;
  std::string text_;
  size_t start_ = 0;
  size_t number_ = 0;
  bool has_bom_ = false;
};

/// Writes lines, with zstd if the name ends in `.zst`.
class LineWriter {
 public:
  explicit LineWriter(const fs::path& file);

  /// Returns its number, from 1.
  size_t add(std::string_view line);
  /// Until this has returned, the file is incomplete.
  void close();

 private:
  void put(std::string_view bytes, bool is_last);

  fs::path path_;
  std::ofstream file_;
  std::shared_ptr<ZSTD_CCtx_s> zstd_;
  std::string packed_;
  size_t count_ = 0;
};

}  // namespace opsmith::trajectories
