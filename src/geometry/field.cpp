#include <vrecon/core/error.hpp>
#include <vrecon/geometry/field.hpp>

namespace vrecon {

Field make_field(DistanceFunction function, std::vector<Box> region_m, std::function<bool(const Vec3&)> is_open) {
  const auto evaluate = [function = std::move(function), is_open = std::move(is_open)](std::span<const Vec3> points_m,
                                                                                       std::span<float> distances_m) {
    std::vector<std::size_t> indices;
    std::vector<Vec3> open_m;
    for (std::size_t i = 0; i < points_m.size(); ++i) {
      distances_m[i] = kDistanceLimitM;
      if (!is_open(points_m[i])) continue;
      indices.push_back(i);
      open_m.push_back(points_m[i]);
    }
    std::vector<float> answers_m(open_m.size());
    if (!open_m.empty()) function(open_m, answers_m);
    for (std::size_t k = 0; k < indices.size(); ++k) {
      if (std::isnan(answers_m[k])) {
        throw Error("the field's function gave NaN at ({:g}, {:g}, {:g}); expected a signed distance in metres",
                    open_m[k].x(), open_m[k].y(), open_m[k].z());
      }
      distances_m[indices[k]] = std::clamp(answers_m[k], -kDistanceLimitM, kDistanceLimitM);
    }
  };
  return {.region_m = std::move(region_m), .evaluate = evaluate, .is_thread_safe = false};
}

Field make_field(DistanceFunction function, const Box& box_m) {
  if (box_m.isEmpty() || !box_m.sizes().allFinite())
    throw Error("the field's box is empty or not finite; expected its low corner, and then its high one");
  return make_field(std::move(function), {box_m}, [box_m](const Vec3& point_m) { return box_m.contains(point_m); });
}

}  // namespace vrecon
