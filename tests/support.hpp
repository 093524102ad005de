#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "base/files.hpp"

namespace opsmith {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// A fixture with an empty folder.
class InFolder : public testing::Test {
 protected:
  fs::path at(const fs::path& name) const { return scratch_.path() / name; }
  const fs::path& folder() const { return scratch_.path(); }

 private:
  base::ScratchDir scratch_{fs::canonical(fs::temp_directory_path()), "opsmith-test-"};
};

/// The message of what `action` throws.
template <typename Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const std::exception& failure) {
    return failure.what();
  }
  return "(nothing was thrown)";
}

}  // namespace opsmith
