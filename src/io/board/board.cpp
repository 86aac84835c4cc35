#include "io/board/board.hpp"

#include <opencv2/imgproc.hpp>
#include <opencv2/objdetect/charuco_detector.hpp>

#include "segmentation/room_planes.hpp"

namespace vrecon {
namespace {

constexpr int kColumns = 6, kRows = 4, kCorners = (kColumns - 1) * (kRows - 1);

cv::aruco::CharucoBoard make_board() {
  return {{kColumns, kRows}, 1, 0.75f, cv::aruco::getPredefinedDictionary(cv::aruco::DICT_4X4_50)};
}

Vec3 corner_on_board(int id) { return Vec3i(id % (kColumns - 1), id / (kColumns - 1), 0).cast<float>(); }

/// The measured points that the photo shows within the outline, in the colour camera's frame.
std::vector<Vec3> points_within(const View& view, const Camera& camera, const std::vector<cv::Point2f>& outline) {
  const Viewpoint color(camera.color_lens(), Pose::Identity());
  const cv::Rect2f box = cv::boundingRect(outline);
  std::vector<Vec3> points_m;
  for (int y = 0; y < view.depth.height; y += 2) {
    for (int x = 0; x < view.depth.width; x += 2) {
      if (view.depth(x, y) == 0) continue;
      const Vec3 point_m = camera.color_from_depth *
                           (float(view.depth(x, y)) * camera.depth_unit_m * camera.depth.ray(float(x), float(y)));
      const Vec3 seen = color.project(point_m);
      const cv::Point2f place(seen.x(), seen.y());
      if (seen.z() > 0 && box.contains(place) && cv::pointPolygonTest(outline, place, false) > 0)
        points_m.push_back(point_m);
    }
  }
  return points_m;
}

}  // namespace

Image<std::uint8_t> draw_board(int square_px) {
  Image<std::uint8_t> image((kColumns + 1) * square_px, (kRows + 1) * square_px);
  cv::Mat mat(image.height, image.width, CV_8UC1, image.pixels.data());
  make_board().generateImage(mat.size(), mat, square_px / 2);
  return image;
}

std::vector<Vec3> find_board(const View& view, const Camera& camera) {
  constexpr std::size_t kLeastCorners = 8, kLeastPoints = 60;
  if (view.color.empty() || view.depth.empty()) return {};
  cv::Mat grey;
  cv::cvtColor(cv::Mat(view.color.height, view.color.width, CV_8UC3, const_cast<Rgb*>(view.color.pixels.data())), grey,
               cv::COLOR_RGB2GRAY);
  std::vector<cv::Point2f> corners, outline;
  std::vector<int> ids;
  cv::aruco::CharucoParameters parameters;
  parameters.minMarkers = 1;
  cv::aruco::CharucoDetector(make_board(), parameters).detectBoard(grey, corners, ids);
  if (ids.size() < kLeastCorners) return {};

  // The detector's own corners count from the first pixel's corner in some versions of OpenCV, and its centre in
  // others.
  cv::cornerSubPix(grey, corners, {2, 2}, {-1, -1}, {cv::TermCriteria::COUNT | cv::TermCriteria::EPS, 30, 0.01});
  cv::convexHull(corners, outline);
  const std::vector<Vec3> points_m = points_within(view, camera, outline);
  if (points_m.size() < kLeastPoints) return {};
  const Plane plane = fit_plane(points_m, Plane(Vec3::UnitZ(), 0), std::numeric_limits<float>::infinity());
  Eigen::Matrix3Xf on_board(3, ids.size()), seen_m(3, ids.size());
  for (int i = 0; i < std::ssize(ids); ++i) {
    on_board.col(i) = corner_on_board(ids[i]);
    seen_m.col(i) = Eigen::ParametrizedLine<float, 3>(Vec3::Zero(), camera.color_lens().ray(corners[i].x, corners[i].y))
                        .intersectionPoint(plane);
  }
  const Eigen::Affine3f color_from_board(Eigen::umeyama(on_board, seen_m));
  const float square_m = color_from_board.linear().col(0).norm();
  if (!(((color_from_board * on_board) - seen_m).colwise().norm().maxCoeff() < 0.1f * square_m)) return {};
  std::vector<Vec3> corners_m(kCorners);
  for (int id = 0; id < kCorners; ++id)
    corners_m[id] = camera.color_from_depth.inverse() * (color_from_board * corner_on_board(id));
  return corners_m;
}

}  // namespace vrecon
