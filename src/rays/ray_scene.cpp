#include "rays/ray_scene.hpp"

#include <embree4/rtcore.h>

#include <limits>
#include <vrecon/core/error.hpp>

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

bool RayScene::is_blocked(const Vec3& origin, const Vec3& direction, float near) const {
  RTCRay ray = make_ray(origin, direction, near);
  rtcOccluded1(handles_->scene.get(), &ray);
  return ray.tfar < 0;
}

}  // namespace vrecon
