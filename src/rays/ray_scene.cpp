#include "rays/ray_scene.hpp"

#include <embree4/rtcore.h>

#include <limits>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

RTCDevice device() {
  // It builds a scene on one thread, since callers work on several scenes at once.
  static const std::unique_ptr<RTCDeviceTy, decltype(&rtcReleaseDevice)> shared(rtcNewDevice("threads=1"),
                                                                                rtcReleaseDevice);
  if (!shared) throw Error("Embree cannot start on this processor");
  return shared.get();
}

RTCRay make_ray(const Vec3& origin, const Vec3& direction, float near) {
  return {.org_x = origin.x(),
          .org_y = origin.y(),
          .org_z = origin.z(),
          .tnear = near,
          .dir_x = direction.x(),
          .dir_y = direction.y(),
          .dir_z = direction.z(),
          .tfar = std::numeric_limits<float>::infinity(),
          .mask = ~0U};
}

template <class T>
void set_buffer(RTCGeometry geometry, RTCBufferType type, RTCFormat format, const std::vector<T>& values) {
  void* buffer = rtcSetNewGeometryBuffer(geometry, type, /*slot=*/0, format, sizeof(T), values.size());
  std::ranges::copy(values, static_cast<T*>(buffer));
}

}  // namespace

RayScene::RayScene(const Mesh& mesh, Lifetime lifetime) : scene_(rtcNewScene(device()), rtcReleaseScene) {
  RTCScene scene = scene_.get();
  rtcSetSceneFlags(scene, RTC_SCENE_FLAG_ROBUST);
  const RTCBuildQuality quality = lifetime == Lifetime::kShort ? RTC_BUILD_QUALITY_LOW : RTC_BUILD_QUALITY_MEDIUM;
  rtcSetSceneBuildQuality(scene, quality);
  if (!mesh.faces.empty()) {
    RTCGeometry geometry = rtcNewGeometry(device(), RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetGeometryBuildQuality(geometry, quality);
    set_buffer(geometry, RTC_BUFFER_TYPE_VERTEX, RTC_FORMAT_FLOAT3, mesh.vertices);
    set_buffer(geometry, RTC_BUFFER_TYPE_INDEX, RTC_FORMAT_UINT3, mesh.faces);
    rtcCommitGeometry(geometry);
    rtcAttachGeometry(scene, geometry);
    rtcReleaseGeometry(geometry);
  }
  rtcCommitScene(scene);
  if (const RTCError status = rtcGetDeviceError(device()); status != RTC_ERROR_NONE) {
    throw Error("Embree cannot hold a mesh of {} faces (error {})", mesh.faces.size(), static_cast<int>(status));
  }
}

std::optional<RayScene::Hit> RayScene::cast(const Vec3& origin, const Vec3& direction) const {
  RTCRayHit query{make_ray(origin, direction, 0), {}};
  query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
  rtcIntersect1(scene_.get(), &query);
  if (query.hit.geomID == RTC_INVALID_GEOMETRY_ID) return std::nullopt;
  return Hit{.distance = query.ray.tfar,
             .face = static_cast<int>(query.hit.primID),
             .weights = {1 - query.hit.u - query.hit.v, query.hit.u, query.hit.v}};
}

bool RayScene::is_blocked(const Vec3& origin, const Vec3& direction, float near) const {
  RTCRay ray = make_ray(origin, direction, near);
  rtcOccluded1(scene_.get(), &ray);
  // Embree marks a blocked ray by setting its far end to minus infinity.
  return ray.tfar < 0;
}

}  // namespace vrecon
