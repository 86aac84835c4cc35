#pragma once

#include <fstream>
#include <optional>
#include <vrecon/core/files.hpp>

namespace vrecon {

std::optional<double> parse_double(std::string_view text);

/// Reads a text file of words, line by line. Empty lines, and those that start with #, are passed over.
class LineReader {
 public:
  explicit LineReader(const Path& path);

  bool next_line();
  int line_number() const { return number_; }

  /// What is left of the line, without blanks at its ends.
  std::string_view rest() const { return rest_; }
  std::string_view word();
  double number(const char* what);  ///< Throws unless the next word is a finite number.

  /// How many numbers the rest of the line holds, if it holds nothing else.
  std::optional<int> count_numbers();

 private:
  std::ifstream file_;
  std::string line_;
  std::string_view rest_;
  int number_ = 0;
};

}  // namespace vrecon
