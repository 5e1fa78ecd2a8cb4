#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <system_error>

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

/// The system cannot give what a file should hold.
class ReadError : public UserError {
 public:
  enum class Kind : std::uint8_t { kNotFound, kOpen, kRead };

  ReadError(Kind cause, const std::string& text) : UserError{text}, kind{cause} {}

  Kind kind;
};

/// The system does not take what a file should hold.
class WriteError : public UserError {
 public:
  WriteError(const std::string& path, int number)
      : UserError{'"' + path + "\" cannot be written: " + std::generic_category().message(number) +
                  "."},
        cause{number} {}

  int cause;  ///< An errno.
};

}  // namespace cudachunk
