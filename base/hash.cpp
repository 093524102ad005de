#include "base/hash.hpp"

#include <openssl/evp.h>
#include <sys/random.h>

#include <array>
#include <memory>
#include <span>

#include "base/error.hpp"

namespace opsmith::base {
namespace {

std::string to_hex(std::span<const unsigned char> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  for (const unsigned char byte : bytes) hex.append({kDigits[byte >> 4], kDigits[byte & 15]});
  return hex;
}

}  // namespace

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
  return to_hex(sum);
}

std::string random_hex(size_t bytes) {
  std::vector<unsigned char> random(bytes);
  if (::getentropy(random.data(), random.size()) != 0) throw_errno("read", "random bytes");
  return to_hex(random);
}

uint32_t random_seed() {
  return static_cast<uint32_t>(std::stoul(random_hex(4), nullptr, 16));
}

std::string random_uuid() {
  const std::string hex = random_hex(15);
  return fmt::format("{}-{}-4{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 3), hex.substr(15, 3),
                     hex.substr(18));
}

}  // namespace opsmith::base
