#include "io/image/npy.hpp"

#include <algorithm>
#include <cstring>
#include <regex>
#include <vrecon/camera/lens.hpp>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

/// Returns the array's description, a Python dictionary, and takes it off the front of `bytes`.
std::string pop_header(std::string_view& bytes) {
  constexpr std::size_t kLongestHeaderBytes = 1024;
  const bool is_version_1 = bytes.substr(kNpyOpening.size()).starts_with('\1');
  const std::size_t header_at = is_version_1 ? 10 : 12;
  const std::size_t end = bytes.substr(0, kLongestHeaderBytes).find('\n', header_at);
  if (end == std::string_view::npos) throw FrameError("its header is cut off or damaged");
  std::string header(bytes.substr(header_at, end - header_at));
  bytes.remove_prefix(end + 1);
  return header;
}

template <class Stored>
cv::Mat to_doubles(const std::string& values, int rows, int columns) {
  cv::Mat_<double> result(rows, columns);
  const char* next = values.data();
  for (double& value : result) {
    Stored stored{};
    std::memcpy(&stored, next, sizeof(Stored));
    value = double(stored);
    next += sizeof(Stored);
  }
  return result;
}

/// A NumPy type, by its code in the header, and the OpenCV type that it is converted to.
struct NumberType {
  std::string_view code;
  cv::Mat (*read)(const std::string& values, int rows, int columns);
  int result_type;
};

constexpr std::array<NumberType, 11> kNumberTypes = {{{"b1", to_doubles<std::uint8_t>, CV_8U},
                                                      {"u1", to_doubles<std::uint8_t>, CV_8U},
                                                      {"u2", to_doubles<std::uint16_t>, CV_16U},
                                                      {"i2", to_doubles<std::int16_t>, CV_16U},
                                                      {"u4", to_doubles<std::uint32_t>, CV_16U},
                                                      {"i4", to_doubles<std::int32_t>, CV_16U},
                                                      {"u8", to_doubles<std::uint64_t>, CV_16U},
                                                      {"i8", to_doubles<std::int64_t>, CV_16U},
                                                      {"f2", to_doubles<Eigen::half>, CV_32F},
                                                      {"f4", to_doubles<float>, CV_32F},
                                                      {"f8", to_doubles<double>, CV_32F}}};

}  // namespace

cv::Mat decode_npy(std::string_view bytes, bool as_doubles) {
  static const std::regex type_pattern(R"('descr': *'([<>|=])(\w\d)')");
  static const std::regex shape_pattern(R"('shape': *\((?:1, *)?(\d{1,6}), *(\d{1,6})(?:, *1)?,? *\))");
  const std::string header = pop_header(bytes);
  std::smatch type_match, shape;
  regex_search(header, type_match, type_pattern);
  const std::string code = type_match.str(2);
  const auto* type = std::ranges::find(kNumberTypes, code, &NumberType::code);
  if (type == kNumberTypes.end() || !regex_search(header, shape, shape_pattern)) {
    throw Error("it holds {:.100?}; expected numbers in the shape (height, width)",
                header.substr(0, header.find('}') + 1));
  }
  const int height = std::stoi(shape.str(1)), width = std::stoi(shape.str(2));
  if (std::max(width, height) > kMaxImageSide || std::min(width, height) == 0)
    throw Error("it is {} x {}; expected 1 to {} pixels a side", width, height, kMaxImageSide);

  const int number_bytes = code[1] - '0';
  const std::size_t expected_bytes = std::size_t(number_bytes) * width * height;
  if (bytes.size() < expected_bytes)
    throw FrameError("it is cut off, with {} of its {} bytes", bytes.size(), expected_bytes);
  std::string values(bytes.substr(0, expected_bytes));
  if (type_match.str(1) == ">") {
    for (auto number = values.begin(); number != values.end(); number += number_bytes)
      std::reverse(number, number + number_bytes);
  }
  const bool by_columns = header.find("'fortran_order': True") != std::string::npos;
  cv::Mat numbers = by_columns ? cv::Mat(type->read(values, width, height).t()) : type->read(values, height, width);
  if (as_doubles) return numbers;
  cv::Mat image;
  numbers.convertTo(image, type->result_type);
  if (type->result_type == CV_16U) image.setTo(0, numbers > std::numeric_limits<std::uint16_t>::max());
  return image;
}

}  // namespace vrecon
