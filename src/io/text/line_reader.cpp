#include "io/text/line_reader.hpp"

#include <charconv>
#include <cmath>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

}  // namespace

std::optional<double> parse_double(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, status] = std::from_chars(std::to_address(text.begin()), end, value);
  if (status != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

LineReader::LineReader(const Path& path) : file_(path, std::ios::binary) {
  if (!file_ || is_directory(path)) throw Error("cannot read {}", path.string());
}

bool LineReader::next_line() {
  while (std::getline(file_, line_)) {
    rest_ = line_;
    ++number_;
    if (number_ == 1 && rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
    if (rest_.find('\0') != std::string_view::npos) throw Error("it holds zero bytes; expected UTF-8 text, not UTF-16");
    rest_ = trimmed(rest_);
    if (rest_.find('\r') != std::string_view::npos)
      throw Error("its lines end in a carriage return alone; expected LF or CRLF");
    if (!rest_.empty() && !rest_.starts_with('#')) return true;
  }
  return false;
}

std::string_view LineReader::word() {
  const std::string_view text = rest_.substr(0, rest_.find_first_of(" \t"));
  rest_ = trimmed(rest_.substr(text.size()));
  return text;
}

double LineReader::number(const char* what) {
  const std::string_view text = word();
  if (const std::optional<double> value = parse_double(text)) return *value;
  throw Error("{} is {:.40?}; expected a finite number", what, text);
}

std::optional<int> LineReader::count_numbers() {
  const std::string_view whole = rest_;
  int count = 0;
  bool only_numbers = true;
  for (; only_numbers && !rest_.empty(); ++count) only_numbers = parse_double(word()).has_value();
  rest_ = whole;
  return only_numbers ? std::optional(count) : std::nullopt;
}

void for_each_line(const Path& path, const std::function<void(LineReader&)>& visit) {
  LineReader lines(path);
  try {
    while (lines.next_line()) visit(lines);
  } catch (const Error& error) {
    throw Error("{}, line {}: {}", path.string(), lines.line_number(), error.what());
  }
}

}  // namespace vrecon
