#pragma once

#include <functional>
#include <map>
#include <vrecon/camera/frame.hpp>
#include <vrecon/core/settings.hpp>

/// @file
/// A job lists its options once, in `option_table()`. The programs' flags, Python's keywords, the report and the
/// identity of a run are all made from that list.
namespace vrecon {

/// The first alternative stands for an option that is not set. The array is a box's low corner and then its high one.
using OptionValue = std::variant<std::monostate, bool, int, double, std::string, std::vector<std::string>, Path,
                                 std::vector<Path>, std::array<double, 6>, std::map<std::string, double>, FrameRange>;

struct Option {
  std::string name;  ///< As Python and the report spell it.
  std::string flag;  ///< As a program does. That of a bool gives it the opposite of its default.
  std::string help, placeholder;
  OptionValue type;  ///< Any value of the alternative that `set` takes.
  bool may_be_unset = false;
  bool decides_output = false;                  ///< Runs that differ in it must not share a folder.
  std::function<OptionValue()> get;             ///< Empty for an option that only sets others.
  std::function<void(const OptionValue&)> set;  ///< Throws an Error for a word or a name that is not known.
};

}  // namespace vrecon
