#pragma once

#include <stdexcept>

namespace cudachunk {

/// An expression, a file or a kernel that the user gave cannot be served. The text says why.
class UserError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The input is not what it must be.
class InputError : public UserError {
 public:
  using UserError::UserError;
};

}  // namespace cudachunk
