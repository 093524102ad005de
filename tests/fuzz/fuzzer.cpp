// libFuzzer's entry. An input's first byte chooses the parser.

#include "base/files.hpp"
#include "tests/fuzz/parsers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using opsmith::fuzz::kTargets;
  if (size > 0 && !kTargets.at(static_cast<unsigned char>(data[0]) % kTargets.size()).holds({data + 1, size - 1}))
    std::abort();
  return 0;
}

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const char* corpus = std::getenv("OPSMITH_CORPUS");
  for (char index = 0; const auto& target : opsmith::fuzz::kTargets)
    opsmith::base::write_file(opsmith::fs::path(corpus) / target.name, index++ + std::string(target.sample));
  return 0;
}
