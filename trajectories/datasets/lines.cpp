#include "trajectories/datasets/lines.hpp"

#include <zstd.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::trajectories {
namespace {

constexpr size_t kChunkBytes = 128 * base::kKiB;

}  // namespace

LineReader::LineReader(const fs::path& file) : path_(file) {
  if (!fs::is_regular_file(file)) throw base::Error("{} is not a regular file", file.native());
  file_.open(file, std::ios::binary);
  if (!file_) base::throw_errno("read", file.native());
  read_more();
  if (packed_.starts_with("\x28\xB5\x2F\xFD") ||
      std::string_view(packed_).substr(!packed_.empty()).starts_with("\x2A\x4D\x18"))
    zstd_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (packed_.starts_with("version https://git-lfs"))
    throw base::Error("{} is a Git LFS pointer; run git lfs pull", file.native());
  if (packed_.starts_with("\x1F\x8B")) throw base::Error("{} is compressed with gzip; run gunzip", file.native());
  fill();
  has_bom_ = text_.starts_with("\ufeff");
}

bool LineReader::read_more() {
  packed_.resize(kChunkBytes);
  file_.read(packed_.data(), kChunkBytes);
  if (file_.bad()) base::throw_errno("read", path_.native());
  packed_.resize(file_.gcount());
  unpacked_ = 0;
  return !packed_.empty();
}

bool LineReader::fill() {
  text_.erase(0, std::exchange(start_, 0));
  if (text_.size() > kMaxRecordBytes) {
    throw base::Error("{} has a record of more than {} MiB; write one sample a line", path_.native(),
                      kMaxRecordBytes / base::kMiB);
  }
  const bool has_input = unpacked_ < packed_.size() || read_more();
  if (!has_input && !is_inside_a_frame_) return false;
  if (!zstd_) {
    text_ += packed_;
    unpacked_ = packed_.size();
    return true;
  }
  const size_t before = text_.size();
  text_.resize(before + kChunkBytes);
  ZSTD_inBuffer in{packed_.data(), packed_.size(), unpacked_};
  ZSTD_outBuffer out{text_.data(), text_.size(), before};
  const size_t left = ZSTD_decompressStream(zstd_.get(), &out, &in);
  if (ZSTD_isError(left) != 0) throw base::Error("{} is damaged: {}", path_.native(), ZSTD_getErrorName(left));
  if (!has_input && out.pos == before) throw base::Error("{} is cut short", path_.native());
  is_inside_a_frame_ = left != 0;
  unpacked_ = in.pos;
  text_.resize(out.pos);
  return true;
}

std::optional<std::string_view> LineReader::next() {
  for (size_t searched = 0;;) {
    size_t end = text_.find('\n', start_ + searched);
    if (end == std::string::npos) {
      searched = text_.size() - start_;
      if (fill()) continue;
      if (text_.empty()) return std::nullopt;
      end = text_.size();
    }
    // Files that were joined end to end have a mark at each seam.
    const std::string_view line = base::trim(base::without_bom(std::string_view(text_).substr(start_, end - start_)));
    start_ = std::min(end + 1, text_.size());
    searched = 0;
    ++number_;
    if (!line.empty()) return line;
  }
}

std::string_view LineReader::rest() {
  for (bool has_more = true; has_more;) has_more = fill();
  start_ = text_.size();
  return text_;
}

LineWriter::LineWriter(const fs::path& file) : path_(file) {
  fs::create_directories(file.parent_path());
  file_.open(file, std::ios::binary);
  if (!file_) base::throw_errno("write", file.native());
  if (file.extension() != ".zst") return;
  zstd_.reset(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_nbWorkers, 1);  // Beside the caller, where zstd was built with threads.
  packed_.resize(ZSTD_CStreamOutSize());
}

size_t LineWriter::add(std::string_view line) {
  put(line, false);
  put("\n", false);
  return ++count_;
}

void LineWriter::close() {
  put("", true);
  file_.close();
  if (!file_) base::throw_errno("write", path_.native());
}

void LineWriter::put(std::string_view bytes, bool is_last) {
  if (!zstd_) file_ << bytes;
  ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
  for (size_t left = 1; zstd_ && (is_last ? left > 0 : in.pos < in.size);) {
    ZSTD_outBuffer out{packed_.data(), packed_.size(), 0};
    left = ZSTD_compressStream2(zstd_.get(), &out, &in, is_last ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(left) != 0) throw base::Error("cannot compress {}: {}", path_.native(), ZSTD_getErrorName(left));
    file_ << std::string_view(packed_.data(), out.pos);
  }
  if (!file_) base::throw_errno("write", path_.native());
}

}  // namespace opsmith::trajectories
