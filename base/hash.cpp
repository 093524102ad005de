#include "base/hash.hpp"

#include <openssl/evp.h>
#include <sys/random.h>

#include <array>
#include <memory>
#include <random>

#include <fmt/format.h>
#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include "base/error.hpp"

namespace opsmith::base {

std::string digest(const std::vector<std::string_view>& parts) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (!context || EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) != 1) throw Error("SHA-256 is unavailable");
  for (const std::string_view part : parts) {
    const std::string length = std::to_string(part.size()) + ':';
    EVP_DigestUpdate(context.get(), length.data(), length.size());
    EVP_DigestUpdate(context.get(), part.data(), part.size());
  }
  std::array<unsigned char, 32> sum{};
  EVP_DigestFinal_ex(context.get(), sum.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(sum, ""));
}

std::string random_hex(size_t bytes) {
  std::vector<unsigned char> random(bytes);
  if (::getentropy(random.data(), random.size()) != 0) throw_errno("read", "random bytes");
  return fmt::format("{:02x}", fmt::join(random, ""));
}

uint32_t random_seed() {
  return std::random_device()();
}

std::string random_uuid() {
  return boost::uuids::to_string(boost::uuids::random_generator()());
}

}  // namespace opsmith::base
