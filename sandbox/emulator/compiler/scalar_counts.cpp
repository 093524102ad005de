#include "sandbox/emulator/compiler/scalar_counts.hpp"

#include <array>
#include <filesystem>
#include <optional>
#include <utility>

#include "sandbox/emulator/compiler/llvm_module.hpp"

namespace opsmith::emulator {
namespace {

// In the order of ScalarCode::operations.
enum class Work : uint8_t { integer, floating, division, branch };
using Counts = std::array<int, 4>;

// What an instruction would be on the chip. Loads of members and widenings count as nothing: they are there because
// the emulator's checks keep variables out of registers.
std::optional<Work> work_of(Text instruction) {
  const Text operation = operation_of(instruction);
  if (is_among(operation, "add sub mul shl lshr ashr and or xor icmp select")) return Work::integer;
  if (is_among(operation, "fadd fsub fmul fneg fcmp sitofp uitofp fptosi fptoui fpext fptrunc")) return Work::floating;
  if (is_among(operation, "udiv sdiv urem srem")) {
    // A constant divisor becomes a multiplication.
    return after(instruction, ", ", ",").starts_with('%') ? Work::division : Work::floating;
  }
  if (is_among(operation, "fdiv frem") || contains(instruction, "@llvm.sqrt.")) return Work::division;
  // A switch has its place on its last line.
  if (instruction.starts_with("  ]") || instruction.starts_with("  br i1 ")) return Work::branch;
  if (!contains(instruction, " = ") || !contains(instruction, " @llvm.")) return std::nullopt;
  return contains(instruction, " float @llvm.") ? Work::floating : Work::integer;
}

bool is_in_half_code(const Place& place) {
  return place.file.ends_with("opsmith/small_floats.hpp");
}

// A half is a class here, and each of its conversions has one shift by 16 among its instructions.
bool converts_a_half(Text instruction, const Place& place) {
  return is_in_half_code(place) && is_among(operation_of(instruction), "shl lshr") && contains(instruction, ", 16,");
}

// As in "float* %5", for a load or a store of a number. Otherwise it is empty.
Text pointer_of(Text instruction) {
  const Text operation = operation_of(instruction);
  if (!is_among(operation, "load store")) return "";
  const Text type = after(instruction,
                          contains(instruction, " volatile ") ? "volatile "
                          : operation == "load"               ? "load "
                                                              : "store ",
                          " ,");
  return is_among(type, "float i8 i16 i32 i64") ? after(instruction, ", ", ",") : "";
}

// Whether it steps through an array that may be a tensor, and is no member or local array.
bool walks_a_pointer(Text definition) {
  if (operation_of(definition) != "getelementptr") return false;
  const std::vector<Text> parts = split(definition, ',');
  const Text type = parts[0].substr(parts[0].rfind(' ') + 1);
  return parts.size() > 2 && (is_among(type, "float i16 i32 i64 %struct.half %struct.bfloat16_t") ||
                              (is_among(type, "i8 i8]") && contains(parts[2], "%")));
}

// The arguments of a call of memcpy, memmove or memset, unless it has the constant size of a small struct.
std::vector<Text> arguments_of_bulk_move(Text instruction) {
  constexpr int largest_struct = 256;
  const size_t name = instruction.find(" @llvm.mem");
  if (name == Text::npos) return {};
  const std::vector<Text> arguments = split(instruction.substr(instruction.find('(', name) + 1), ',');
  if (arguments.size() < 4 || !arguments[2].starts_with(" i64 ")) return {};
  return contains(arguments[2], "%") || number_in(arguments[2].substr(5)) > largest_struct ? arguments
                                                                                           : std::vector<Text>();
}

bool is_label(Text line) {
  return !line.empty() && !line.starts_with(' ');
}

std::string c_string(Text text) {
  std::string escaped = "c\"";
  for (const unsigned char byte : text) escaped += {'\\', "0123456789ABCDEF"[byte / 16], "0123456789ABCDEF"[byte % 16]};
  return escaped + "\\00\"";
}

// It writes typed pointers, which every version of LLVM reads.
class ScalarCounter {
 public:
  ScalarCounter(Text text, std::string headers) : module_(text), headers_(std::move(headers)) {}

  std::string rewrite() {
    const std::vector<Text>& lines = module_.lines();
    for (auto line = lines.begin(); line != lines.end(); ++line) {
      output_.append(*line) += '\n';
      if (!line->starts_with("define ")) continue;
      const auto end = std::find(line, lines.end(), "}");
      add_body({line + 1, end}, contains(*line, " !dbg !"));
      line = end - 1;
    }
    return output_ + sites_ +
           "declare <4 x i64>* @opsmith_scalar_code()\ndeclare void @opsmith_count_element(<4 x i64>*, i64)\n"
           "declare void @opsmith_count_bytes(<4 x i64>*, i64, i64)\n";
  }

 private:
  struct Block {
    std::span<const Text> lines;
    Counts counts{};
    std::set<const char*> raw_accesses;
    Place loop;  // that it closes
  };

  bool is_the_kernels(const Place& place) {
    if (place.file.empty()) return true;
    const auto [entry, is_new] = is_the_kernels_.try_emplace(place.file);
    if (is_new) entry->second = !std::filesystem::weakly_canonical(place.file).native().starts_with(headers_);
    return entry->second;
  }

  std::vector<Block> read_blocks(std::span<const Text> body, bool has_places) {
    std::vector<Block> blocks;
    std::map<Text, size_t> by_label;
    std::set<Text> raw_pointers;
    size_t after_latest_loop = 0;
    for (const Text& line : body) {
      if (blocks.empty() || is_label(line)) blocks.push_back({{&line, size_t{0}}});
      if (is_label(line)) by_label[line.substr(0, line.find(':'))] = blocks.size() - 1;
      Block& block = blocks.back();
      block.lines = {block.lines.data(), block.lines.size() + 1};
      // A typed pointer may be cast on its way.
      const bool is_cast =
          operation_of(line) == "bitcast" && contains(line, "* %") && raw_pointers.contains(after(line, "* %", " "));
      if (is_cast || operation_of(line) == "phi") raw_pointers.insert(after(line, "%", " "));
      // A function without places is marked `nodebug`, and must not hide its work by that.
      if (has_places ? !contains(line, ", !dbg !") : is_label(line) || line.empty()) continue;
      const Place place = has_places ? module_.place_of(line) : Place();
      if (converts_a_half(line, place)) ++block.counts[static_cast<size_t>(Work::floating)];
      if (!is_the_kernels(place) && !is_in_half_code(place)) continue;
      if (walks_a_pointer(line)) raw_pointers.insert(after(line, "%", " "));
      if (raw_pointers.contains(after(pointer_of(line), "%", " ")) || !arguments_of_bulk_move(line).empty())
        block.raw_accesses.insert(line.data());
      if (is_in_half_code(place)) continue;
      if (const auto work = work_of(line)) ++block.counts[static_cast<size_t>(*work)];
      if (!has_places || !contains(line, "!llvm.loop")) continue;
      size_t head = 0;
      for (const Text operand : split(line, ',')) {
        if (const auto target = by_label.find(after(operand, "label %", " ")); target != by_label.end())
          head = std::max(head, target->second);
      }
      if (head >= after_latest_loop) block.loop = module_.place_of_loop(line);
      after_latest_loop = blocks.size();
    }
    return blocks;
  }

  void add_body(std::span<const Text> body, bool has_places) {
    const std::vector<Block> blocks = read_blocks(body, has_places);
    bool needs_counts = std::ranges::any_of(
        blocks, [](const Block& block) { return block.counts != Counts() || !block.raw_accesses.empty(); });
    for (const Block& block : blocks) {
      bool is_counted = false;
      for (const Text line : block.lines) {
        // These must come first in their block.
        const bool opens =
            is_label(line) || line.starts_with("   ") || is_among(operation_of(line), "phi alloca landingpad");
        if (!opens && std::exchange(needs_counts, false))
          output_ += "  %opsmith.code = call <4 x i64>* @opsmith_scalar_code()\n";
        if (!opens && !std::exchange(is_counted, true) && block.counts != Counts()) add_counts(block);
        if (block.raw_accesses.contains(line.data())) add_access(line);
        output_.append(line) += '\n';
      }
    }
  }

  // Gives it as an integer. `pointer` has its type first and its name last.
  std::string add_address(Text pointer) {
    const std::string name = "%opsmith." + std::to_string(++names_);
    output_.append("  " + name + " = ptrtoint ").append(pointer.substr(0, pointer.find(' ', 1)));
    output_.append(pointer.substr(pointer.rfind(' '))) += " to i64\n";
    return name;
  }

  void add_access(Text instruction) {
    const std::vector<Text> move = arguments_of_bulk_move(instruction);
    if (move.empty()) {
      const std::string address = add_address(pointer_of(instruction));
      output_ += "  call void @opsmith_count_element(<4 x i64>* %opsmith.code, i64 " + address + ")\n";
      return;
    }
    for (const Text operand : {move[0], move[1]}) {
      if (!contains(operand, " %") || operand.starts_with(" i8 ")) continue;  // A constant, or memset's value.
      const std::string address = add_address(operand);
      output_.append("  call void @opsmith_count_bytes(<4 x i64>* %opsmith.code, i64 " + address + ',')
          .append(move[2]) += ")\n";
    }
  }

  void add_counts(const Block& block) {
    const std::string id = std::to_string(++names_);
    const std::string name = "%opsmith." + id;
    std::string counts;
    for (const int count : block.counts) counts += (counts.empty() ? "<i64 " : ", i64 ") + std::to_string(count);
    output_ += "  " + name + ".old = load <4 x i64>, <4 x i64>* %opsmith.code, align 32\n";
    output_ += "  " + name + ".new = add <4 x i64> " + name + ".old, " + counts + ">\n";
    output_ += "  store <4 x i64> " + name + ".new, <4 x i64>* %opsmith.code, align 32\n";
    if (block.loop.line == 0) return;

    const std::string file = '[' + std::to_string(block.loop.file.size() + 1) + " x i8]";
    const std::string site = '{' + file + "*, i32}";
    sites_ +=
        "@opsmith.file." + id + " = private unnamed_addr constant " + file + ' ' + c_string(block.loop.file) + '\n';
    sites_ += "@opsmith.site." + id + " = private constant " + site + " {" + file + "* @opsmith.file." + id + ", i32 " +
              std::to_string(block.loop.line) + "}\n";
    output_ += "  " + name + ".after = getelementptr <4 x i64>, <4 x i64>* %opsmith.code, i64 1\n";
    output_ += "  " + name + ".loop = bitcast <4 x i64>* " + name + ".after to " + site + "**\n";
    output_ += "  store " + site + "* @opsmith.site." + id + ", " + site + "** " + name + ".loop, align 8\n";
  }

  Module module_;
  std::string headers_;
  std::map<std::string, bool> is_the_kernels_;
  std::string output_;
  std::string sites_;
  int names_ = 0;
};

}  // namespace

std::string count_scalar_work(std::string_view module, const std::string& headers) {
  return ScalarCounter(module, headers).rewrite();
}

}  // namespace opsmith::emulator
