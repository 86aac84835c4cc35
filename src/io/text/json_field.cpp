#include "io/text/json_field.hpp"

#include <set>

namespace vrecon {

Json parse_json(const std::string& text, const JsonLimits& limits) {
  std::vector<std::set<std::string>> keys;  // One set for each object that is still open.
  int objects = 0;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > kMaxNesting) throw Error("it nests more than {} levels deep", kMaxNesting);
    if (event == Json::parse_event_t::object_start) {
      if (++objects > limits.objects) throw Error("it holds more than {} objects", limits.objects);
      keys.emplace_back();
    } else if (event == Json::parse_event_t::object_end) {
      keys.pop_back();
    } else if (event == Json::parse_event_t::key) {
      if (!keys.back().insert(parsed.get<std::string>()).second) {
        throw Error("the key {} stands twice in one object; expected it once", parsed.dump());
      }
      if (std::ssize(keys.back()) > limits.keys) throw Error("one of its objects has more than {} keys", limits.keys);
    }
    return true;
  };
  try {
    return Json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    // The parser's messages start with a tag such as "[json.exception.parse_error.101] ", which is left out.
    const std::string_view reason = error.what();
    throw Error("it is not JSON in UTF-8: {:.300}", reason.substr(reason.find("] ") + 2));
  }
}

void read_json(const Path& path, const JsonLimits& limits, const std::function<void(const JsonField&)>& use,
               Json (*parse)(const std::string&, const JsonLimits&)) {
  const std::string text = read_file(path, limits.bytes);
  try {
    use({.value = parse(text, limits), .name = "the file", .prefix = ""});
  } catch (const Error& error) {
    throw error.within(path.string());
  }
}

void JsonField::refuse(std::string_view expected) const {
  constexpr std::size_t kLongestQuote = 60;
  std::string found = value.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
  if (found.size() > kLongestQuote) found = found.substr(0, kLongestQuote) + "...";
  throw Error("{} is {}; expected {}", name, found, expected);
}

std::optional<JsonField> JsonField::find(std::string_view key) const {
  if (!value.is_object()) refuse("an object");
  const auto found = value.find(key);
  if (found == value.end() || found->is_null()) return std::nullopt;
  const std::string member = prefix + std::string(key);
  return JsonField{.value = *found, .name = member, .prefix = member + "."};
}

JsonField JsonField::at(std::string_view key, std::string_view expected) const {
  if (const std::optional<JsonField> member = find(key)) return *member;
  throw Error("{}{} is missing; expected {}", prefix, key, expected);
}

JsonField JsonField::item(std::size_t index) const {
  const std::string place = fmt::format("{}[{}]", name, index);
  return {.value = value[index], .name = place, .prefix = place + "."};
}

std::vector<JsonField> JsonField::items() const {
  if (!value.is_array()) refuse("a list");
  std::vector<JsonField> all;
  all.reserve(value.size());
  for (std::size_t i = 0; i < value.size(); ++i) all.push_back(item(i));
  return all;
}

int JsonField::whole_number() const {
  constexpr float kLargest = 1e9f;  // Anything up to this fits an int.
  const float x = number();
  if (x != std::floor(x) || std::abs(x) > kLargest) refuse("a whole number");
  return static_cast<int>(x);
}

}  // namespace vrecon
