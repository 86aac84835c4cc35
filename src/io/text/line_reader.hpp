#pragma once

#include <fstream>
#include <functional>
#include <optional>
#include <vrecon/core/files.hpp>

namespace vrecon {

/// Returns the finite number that the whole text spells, in any locale, or nothing.
std::optional<double> parse_double(std::string_view text);

/// Reads a text file of words, line by line. Empty lines, and those that start with #, are passed over.
class LineReader {
 public:
  explicit LineReader(const Path& path);

  /// Moves on to the next line, and returns false at the end of the file.
  bool next_line();
  int line_number() const { return number_; }

  /// Returns what is left of the line, without blanks at its ends.
  std::string_view rest() const { return rest_; }

  /// Takes the next word off the line. It is empty if there is none.
  std::string_view word();

  /// Takes the next word off the line, and throws an Error that calls it `what` unless it is a finite number.
  double number(const char* what);

  /// Returns how many numbers the rest of the line holds, or nothing if it holds other words too. It takes none off.
  std::optional<int> count_numbers();

 private:
  std::ifstream file_;
  std::string line_;
  std::string_view rest_;
  int number_ = 0;
};

/// Calls `visit` for each line of a file that LineReader gives. Any Error is made to name the file and the line.
void for_each_line(const Path& path, const std::function<void(LineReader&)>& visit);

}  // namespace vrecon
