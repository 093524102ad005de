#include "sandbox/compare/tensor.hpp"

#include <sys/mman.h>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace opsmith::sandbox {

size_t TensorSpec::elements() const {
  size_t count = 1;
  for (const int64_t length : shape) count *= static_cast<size_t>(length);
  return count;
}

std::vector<TensorSpec> parse_outputs(const Json& record) {
  std::vector<TensorSpec> outputs;
  for (const Json& output : base::array_member(record, "outputs")) {
    TensorSpec& spec = outputs.emplace_back(TensorSpec{base::headline(base::text_member(output, "dtype"), 40),
                                                       {},
                                                       base::member(output, "tensor") == true,
                                                       base::member(output, "strided") == true});
    for (const Json& length : base::array_member(output, "shape")) {
      spec.shape.push_back(length.is_number_integer() ? length.get<int64_t>() : -1);
    }
  }
  return outputs;
}

SavedBytes::SavedBytes(const fs::path& folder, const std::string& name) {
  const base::Fd file = base::open_beneath(folder, name);
  size_ = base::size_of(file);
  if (size_ == 0) return;
  start_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start_ == MAP_FAILED) base::throw_errno("map", name);
}

SavedBytes::~SavedBytes() {
  if (start_ != nullptr) ::munmap(start_, size_);
}

}  // namespace opsmith::sandbox
