#include "sandbox/candidates/elf_imports.hpp"

#include <elf.h>

#include <cstring>

#include "base/error.hpp"

namespace opsmith::sandbox {
namespace {

std::string_view part_of(std::string_view bytes, size_t offset, size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw base::Error("a built library is cut short");
  return bytes.substr(offset, size);
}

template <typename Record>
Record record_at(std::string_view bytes, size_t index) {
  Record record;
  part_of(bytes, index * sizeof(Record), sizeof(Record)).copy(reinterpret_cast<char*>(&record), sizeof(Record));
  return record;
}

}  // namespace

std::vector<std::string> elf_imports(std::string_view library) {
  const auto header = record_at<Elf64_Ehdr>(library, 0);
  if (!library.starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64)
    throw base::Error("a built library is not 64-bit ELF");
  const std::string_view sections = part_of(library, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  std::vector<std::string> imports;
  for (size_t i = 0; i < header.e_shnum; ++i) {
    const auto table = record_at<Elf64_Shdr>(sections, i);
    if (table.sh_type != SHT_DYNSYM) continue;
    const auto strings = record_at<Elf64_Shdr>(sections, table.sh_link);
    const std::string_view names = part_of(library, strings.sh_offset, strings.sh_size);
    const std::string_view symbols = part_of(library, table.sh_offset, table.sh_size);
    for (size_t j = 1; j < symbols.size() / sizeof(Elf64_Sym); ++j) {
      const auto symbol = record_at<Elf64_Sym>(symbols, j);
      if (symbol.st_shndx != SHN_UNDEF || symbol.st_name >= names.size()) continue;
      const std::string_view name = names.substr(symbol.st_name);
      imports.emplace_back(name.substr(0, name.find('\0')));
    }
  }
  return imports;
}

}  // namespace opsmith::sandbox
