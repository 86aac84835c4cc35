#include <algorithm>
#include <bit>
#include <charconv>
#include <limits>
#include <numeric>

#include "core/binary_file.hpp"
#include "io/ply/ply_format.hpp"

namespace vrecon {
namespace {

template <class T>
double decode_number(std::string_view bytes, bool big_endian) {
  auto digits = ByteReader{bytes}.get<std::array<char, sizeof(T)>>();
  if (big_endian) std::ranges::reverse(digits);
  return double(std::bit_cast<T>(digits));
}

struct NumberType {
  std::string_view name, other_name;
  std::size_t bytes;
  double (*decode)(std::string_view bytes, bool big_endian);
  double white;  ///< A colour's full level.
};

constexpr std::array<NumberType, 10> kNumberTypes = {{{"char", "int8", 1, decode_number<std::int8_t>, 127},
                                                      {"uchar", "uint8", 1, decode_number<std::uint8_t>, 255},
                                                      {"short", "int16", 2, decode_number<std::int16_t>, 32767},
                                                      {"ushort", "uint16", 2, decode_number<std::uint16_t>, 65535},
                                                      {"int", "int32", 4, decode_number<std::int32_t>, 255},
                                                      {"uint", "uint32", 4, decode_number<std::uint32_t>, 255},
                                                      {"long", "int64", 8, decode_number<std::int64_t>, 255},
                                                      {"ulong", "uint64", 8, decode_number<std::uint64_t>, 255},
                                                      {"float", "float32", 4, decode_number<float>, 1},
                                                      {"double", "float64", 8, decode_number<double>, 1}}};

const NumberType* type_named(std::string_view name) {
  for (const NumberType& type : kNumberTypes) {
    if (name == type.name || name == type.other_name) return &type;
  }
  throw Error("a property has the type {:.40?}; expected one such as float or uchar", name);
}

constexpr std::string_view kBlanks = " \t\r\n";

std::string_view pop_word(std::string_view& text) {
  const auto is_blank = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  const auto* begin = std::ranges::find_if_not(text, is_blank);
  const auto* end = std::find_if(begin, text.end(), is_blank);
  text = {end, text.end()};
  return {begin, end};
}

std::string_view pop_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

double parse_number(std::string_view word) {
  if (word.empty()) throw Error("it is cut off");
  double value = 0;
  const auto [stop, status] = std::from_chars(word.begin() + int(word[0] == '+'), word.end(), value);
  if (status != std::errc() || stop != word.end()) throw Error("it has {:.40?}; expected a number", word);
  return value;
}

/// Returns a count or an index, which must be below `end`.
int whole_number(double value, std::size_t end, const char* what) {
  end = std::min<std::size_t>(end, std::numeric_limits<int>::max());
  if (value >= 0 && value < double(end) && value == int(value)) return int(value);
  throw Error("it is cut off or damaged: {} is {}; expected a whole number below {}", what, value, end);
}

struct Property {
  std::string_view name;
  const NumberType* type = nullptr;
  const NumberType* length_type = nullptr;  ///< Only a list has one.
  std::vector<double> values;               ///< Of the row that was read last.

  float value() const { return float(values[0]); }
};

struct Element {
  std::string_view name;
  double count = 0;
  std::vector<Property> properties;

  /// Returns the property that has one of these names, or null.
  const Property* find(std::initializer_list<std::string_view> names, bool is_list = false) const {
    for (const Property& property : properties) {
      if (std::ranges::count(names, property.name) > 0 && (property.length_type != nullptr) == is_list)
        return &property;
    }
    return nullptr;
  }
};

class PlyParser {
 public:
  std::vector<Element> elements;
  std::vector<std::string> images;

  explicit PlyParser(std::string_view bytes) : bytes_{bytes} {
    constexpr std::size_t kLongestHeaderBytes = 1 << 20;
    if (const std::string_view first = pop_line(bytes_.rest); !first.starts_with("ply") && !first.starts_with("PLY"))
      throw Error("it does not begin with \"ply\"");
    while (true) {
      std::string_view line = pop_line(bytes_.rest);
      const std::string_view key = pop_word(line);
      if (key == "end_header") break;
      if (bytes_.rest.empty() || bytes.size() - bytes_.rest.size() > kLongestHeaderBytes)
        throw Error("its header has no end");
      parse_header_line(key, line);
    }
    is_ascii_ = format_ == "ascii";
    is_big_endian_ = format_ == "binary_big_endian";
    if (!is_ascii_ && !is_big_endian_ && format_ != "binary_little_endian")
      throw Error("its format is {:.40?}; expected ascii, binary_little_endian or binary_big_endian", format_);
  }

  /// Reads the rows of the element that comes next, and calls `visit` after each.
  template <class Visit>
  void read_rows(Element& element, const Visit& visit) {
    if (element.properties.empty()) return;
    const std::size_t most_rows = bytes_.rest.size() / element.properties.size();
    for (int left = whole_number(element.count, most_rows + 1, "an element's count"); left > 0; --left) {
      for (Property& property : element.properties) {
        const int length = property.length_type == nullptr
                               ? 1
                               : whole_number(read(*property.length_type), bytes_.rest.size() + 1, "a list's length");
        property.values.clear();
        for (int i = 0; i < length; ++i) property.values.push_back(read(*property.type));
      }
      if (is_ascii_) pop_line(bytes_.rest);
      visit();
    }
  }

 private:
  void parse_header_line(std::string_view key, std::string_view line) {
    const std::string_view word = pop_word(line);
    if (key == "format") format_ = word;
    if (key == "element") elements.push_back({.name = word, .count = parse_number(pop_word(line))});
    if (const std::size_t first = line.find_first_not_of(kBlanks);
        key == "comment" && word == "TextureFile" && first != std::string_view::npos)
      images.emplace_back(line.substr(first, line.find_last_not_of(kBlanks) + 1 - first));
    if (key != "property") return;
    if (elements.empty()) throw Error("a property comes before any element");
    Property& property = elements.back().properties.emplace_back();
    if (word == "list") property.length_type = type_named(pop_word(line));
    property.type = type_named(word == "list" ? pop_word(line) : word);
    property.name = pop_word(line);
  }

  double read(const NumberType& type) {
    if (is_ascii_) return parse_number(pop_word(bytes_.rest));
    if (bytes_.rest.size() < type.bytes) throw Error("it is cut off");
    return type.decode(bytes_.read(type.bytes), is_big_endian_);
  }

  ByteReader bytes_;
  std::string_view format_;
  bool is_ascii_ = false, is_big_endian_ = false;
};

/// Returns the vertices' own texture coordinates, if they have any.
std::vector<Vec2> read_vertices(PlyParser& parser, Element& element, Mesh& mesh) {
  const Property *x = element.find({"x"}), *y = element.find({"y"}), *z = element.find({"z"});
  const Property *red = element.find({"red", "r", "diffuse_red"}),
                 *green = element.find({"green", "g", "diffuse_green"}),
                 *blue = element.find({"blue", "b", "diffuse_blue"});
  const Property *u = element.find({"s", "u", "texture_u", "texture_s"}),
                 *v = element.find({"t", "v", "texture_v", "texture_t"});
  const Property* confidence = element.find({"confidence"});
  if (x == nullptr || y == nullptr || z == nullptr) throw Error("its vertices lack x, y or z");
  const auto level = [](const Property* channel) { return float(255 * channel->values[0] / channel->type->white); };
  std::vector<Vec2> uvs;
  parser.read_rows(element, [&] {
    mesh.vertices.emplace_back(x->value(), y->value(), z->value());
    if (red && green && blue) mesh.colors.push_back(to_rgb({level(red), level(green), level(blue)}));
    if (confidence && confidence->type->white == 1) mesh.confidence.push_back(confidence->value());
    if (u && v) uvs.emplace_back(u->value(), v->value());
  });
  return uvs;
}

/// The faces as the file has them. They may come before the vertices, without which they cannot be split.
struct Polygons {
  std::vector<int> corners, sizes, materials;
  std::vector<Vec2> uvs;  ///< One for each corner, or none.
};

void read_faces(PlyParser& parser, Element& element, Polygons& polygons) {
  const Property* indices = element.find({"vertex_indices", "vertex_index"}, /*is_list=*/true);
  const Property *uvs = element.find({"texcoord"}, /*is_list=*/true), *image = element.find({"texnumber"});
  if (indices == nullptr && element.count > 0) throw Error("its faces lack the list vertex_indices");
  const auto add_corner = [&](std::size_t i) {
    polygons.corners.push_back(whole_number(indices->values[i], std::numeric_limits<int>::max(), "a vertex index"));
  };
  const auto add_strips = [&] {
    // An index of -1 ends a strip, and every other triangle of one runs clockwise.
    for (std::size_t i = 0, length = 0; i < indices->values.size(); ++i) {
      length = indices->values[i] < 0 ? 0 : length + 1;
      if (length < 3) continue;
      for (const std::size_t corner : {i - 1 - length % 2, i - 2 + length % 2, i}) add_corner(corner);
      polygons.sizes.push_back(3);
      polygons.materials.push_back(0);
    }
  };
  if (element.name == "tristrips") return parser.read_rows(element, add_strips);
  parser.read_rows(element, [&] {
    const std::size_t size = indices->values.size();
    const bool is_mapped = uvs != nullptr && uvs->values.size() == 2 * size;
    for (std::size_t i = 0; i < size; ++i) {
      add_corner(i);
      if (uvs) polygons.uvs.push_back(is_mapped ? Vec2(uvs->values[2 * i], uvs->values[2 * i + 1]) : Vec2::Zero());
    }
    const double material = image == nullptr ? 0 : image->values[0];
    const bool has_image = material >= 0 && material < double(parser.images.size()) && (is_mapped || uvs == nullptr);
    polygons.sizes.push_back(int(size));
    polygons.materials.push_back(has_image ? int(material) : -1);
  });
}

/// Splits a polygon by clipping ears, and calls `add` with each triangle's positions in `corners`. A convex polygon
/// becomes a fan, and so does one that crosses itself or is too large to search.
template <class Add>
void triangulate(std::span<const Vec3> vertices, std::span<const int> corners, const Add& add) {
  constexpr std::size_t kMostSearchedCorners = 255;
  if (corners.size() == 3) return add(Vec3i(0, 1, 2));
  std::vector<int> left(corners.size());
  std::iota(left.begin(), left.end(), 0);
  const auto area = [&](int a, int b, int c) -> Vec3 {
    return (vertices[corners[b]] - vertices[corners[a]]).cross(vertices[corners[c]] - vertices[corners[a]]);
  };
  Vec3 normal = Vec3::Zero();
  for (int i = 2; i < std::ssize(corners); ++i) normal += area(0, i - 1, i);
  const auto turn = [&](int a, int b, int c) { return area(a, b, c).dot(normal); };
  for (std::size_t tip = 1, misses = 0;
       left.size() > 3 && left.size() <= kMostSearchedCorners && misses < left.size();) {
    tip %= left.size();
    const int a = left[(tip + left.size() - 1) % left.size()], b = left[tip], c = left[(tip + 1) % left.size()];
    const auto is_inside = [&](int p) {
      return p != a && p != b && p != c && turn(a, b, p) > 0 && turn(b, c, p) > 0 && turn(c, a, p) >= 0;
    };
    if (turn(a, b, c) > 0 && std::ranges::none_of(left, is_inside)) {
      add(Vec3i(a, b, c));
      left.erase(left.begin() + std::ptrdiff_t(tip));
      misses = 0;
    } else {
      ++tip;
      ++misses;
    }
  }
  for (std::size_t i = 2; i < left.size(); ++i) add(Vec3i(left[0], left[i - 1], left[i]));
}

}  // namespace

PlyMesh decode_ply(std::string_view bytes) {
  PlyParser parser(bytes);
  PlyMesh ply{.images = parser.images};
  Polygons polygons;
  std::vector<Vec2> vertex_uvs;
  for (Element& element : parser.elements) {
    if (element.name == "vertex" && ply.mesh.vertices.empty()) {
      vertex_uvs = read_vertices(parser, element, ply.mesh);
    } else if ((element.name == "face" || element.name == "tristrips") && polygons.sizes.empty()) {
      read_faces(parser, element, polygons);
    } else {
      parser.read_rows(element, [] {});
    }
  }
  for (const int v : polygons.corners) whole_number(v, ply.mesh.vertices.size(), "a vertex index");

  ply.has_vertex_uvs = polygons.uvs.empty() && !vertex_uvs.empty();
  for (std::size_t p = 0, first = 0; p < polygons.sizes.size(); first += polygons.sizes[p++]) {
    const auto corners = std::span(polygons.corners).subspan(first, polygons.sizes[p]);
    triangulate(ply.mesh.vertices, corners, [&](const Vec3i& at) {
      ply.mesh.faces.emplace_back(corners[at[0]], corners[at[1]], corners[at[2]]);
      if (ply.images.empty() || (polygons.uvs.empty() && vertex_uvs.empty())) return;
      const auto uv = [&](int k) {
        return ply.has_vertex_uvs ? vertex_uvs[corners[at[k]]] : polygons.uvs[first + at[k]];
      };
      ply.mappings.push_back({.uvs = {uv(0), uv(1), uv(2)}, .material = polygons.materials[p]});
    });
  }
  return ply;
}

}  // namespace vrecon
