#include <embree4/rtcore.h>

#include <limits>
#include <vrecon/core/error.hpp>
#include <vrecon/synth/ray_scene.hpp>

namespace vrecon {
namespace {

RTCDevice device() {
  // One thread: callers work on several scenes at once.
  static const std::unique_ptr<RTCDeviceTy, decltype(&rtcReleaseDevice)> shared(rtcNewDevice("threads=1"),
                                                                                rtcReleaseDevice);
  if (!shared) throw Error("Embree cannot start on this processor");
  return shared.get();
}

RTCRay make_ray(const Vec3& origin, const Vec3& direction, float near) {
  return {origin.x(),
          origin.y(),
          origin.z(),
          near,
          direction.x(),
          direction.y(),
          direction.z(),
          0,
          std::numeric_limits<float>::infinity(),
          ~0U,
          0,
          0};
}

/// Spread evenly, in an order in which neighbours point far apart.
const std::array<Vec3, 24>& escape_directions() {
  static const auto directions = [] {
    std::array<Vec3, 24> result;
    for (int i = 0; i < 24; ++i) {
      const float y = 1 - 1.6f * (float(i) + 0.5f) / 24, angle = float(i) * kPi * (3 - std::sqrt(5.0f)),
                  level = std::sqrt(1 - y * y);
      result[(i * 7) % 24] = {level * std::cos(angle), y, level * std::sin(angle)};
    }
    return result;
  }();
  return directions;
}

}  // namespace

struct RayScene::Handles {
  std::unique_ptr<RTCSceneTy, decltype(&rtcReleaseScene)> scene{rtcNewScene(device()), rtcReleaseScene};
};

RayScene::RayScene(const Mesh& mesh) : handles_(std::make_unique<Handles>()) {
  RTCScene scene = handles_->scene.get();
  rtcSetSceneFlags(scene, RTC_SCENE_FLAG_ROBUST);
  if (!mesh.faces.empty()) {
    RTCGeometry geometry = rtcNewGeometry(device(), RTC_GEOMETRY_TYPE_TRIANGLE);
    std::ranges::copy(mesh.vertices,
                      static_cast<Vec3*>(rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                                                                 sizeof(Vec3), mesh.vertices.size())));
    std::ranges::copy(mesh.faces,
                      static_cast<Vec3i*>(rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                                                                  sizeof(Vec3i), mesh.faces.size())));
    rtcCommitGeometry(geometry);
    rtcAttachGeometry(scene, geometry);
    rtcReleaseGeometry(geometry);
  }
  rtcCommitScene(scene);
  if (const RTCError status = rtcGetDeviceError(device()); status != RTC_ERROR_NONE) {
    throw Error("Embree cannot hold a mesh of {} faces (error {})", mesh.faces.size(), static_cast<int>(status));
  }
}

RayScene::~RayScene() = default;

std::optional<RayScene::Hit> RayScene::cast(const Vec3& origin, const Vec3& direction) const {
  RTCRayHit query{make_ray(origin, direction, 0), {}};
  query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
  rtcIntersect1(handles_->scene.get(), &query);
  if (query.hit.geomID == RTC_INVALID_GEOMETRY_ID) return std::nullopt;
  return Hit{
      query.ray.tfar, static_cast<int>(query.hit.primID), {1 - query.hit.u - query.hit.v, query.hit.u, query.hit.v}};
}

bool RayScene::is_outside(const Vec3& point_m) const {
  int escaped = 0;
  for (const Vec3& direction : escape_directions()) {
    RTCRay ray = make_ray(point_m, direction, 2e-5f);
    rtcOccluded1(handles_->scene.get(), &ray);
    if (ray.tfar > 0 && ++escaped == 2) return true;
  }
  return false;
}

Mesh outer_surface(const Mesh& mesh, const RayScene& scene) {
  const std::vector<Vec3> normals = vertex_normals(mesh);
  std::vector<std::uint8_t> open(mesh.vertices.size()), keep;
  for (std::size_t v = 0; v < open.size(); ++v) {
    // Sheets may face either way, so both sides count.
    const Vec3 step = 3e-4f * normals[v];
    open[v] = scene.is_outside(mesh.vertices[v] + step) || scene.is_outside(mesh.vertices[v] - step) ? 1 : 0;
  }
  keep.reserve(mesh.faces.size());
  for (const Vec3i& face : mesh.faces) keep.push_back(open[face[0]] | open[face[1]] | open[face[2]]);
  return select_faces(mesh, keep);
}

}  // namespace vrecon
