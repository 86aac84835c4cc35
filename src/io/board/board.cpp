#include "io/board/board.hpp"

#include <opencv2/imgproc.hpp>
#include <opencv2/objdetect/charuco_detector.hpp>

#include "depth/room_planes.hpp"

namespace vrecon {
namespace {

constexpr int kColumns = 6, kRows = 4;  // Squares.
constexpr int kCornersPerRow = kColumns - 1, kCorners = kCornersPerRow * (kRows - 1);

/// A view that shows fewer corners, or has fewer depth samples between them, is not used.
constexpr std::size_t kLeastCorners = 8, kLeastDepthSamples = 60;

/// A view is not used if any corner is further than this from the fitted board, as a share of a square's side.
constexpr float kLargestResidualSquares = 0.1f;

/// Returns the board, with the side of a square as the unit of length.
cv::aruco::CharucoBoard make_board() {
  constexpr float kSquareSide = 1, kMarkerSide = 0.75f;
  return {{kColumns, kRows}, kSquareSide, kMarkerSide, cv::aruco::getPredefinedDictionary(cv::aruco::DICT_4X4_50)};
}

/// Returns an inner corner's position on the board, in squares. OpenCV numbers the corners row by row.
Vec3 corner_on_board(int id) {
  const int column = id % kCornersPerRow, row = id / kCornersPerRow;
  return {float(column), float(row), 0};
}

struct DetectedCorners {
  std::vector<int> ids;
  std::vector<cv::Point2f> pixels;
};

/// Returns no corners if there are fewer than kLeastCorners.
DetectedCorners detect_corners(const Image<Rgb>& photo) {
  cv::Mat grey;
  cv::cvtColor(cv::Mat(photo.height, photo.width, CV_8UC3, const_cast<Rgb*>(photo.pixels.data())), grey,
               cv::COLOR_RGB2GRAY);
  cv::aruco::CharucoParameters parameters;
  parameters.minMarkers = 1;
  DetectedCorners corners;
  cv::aruco::CharucoDetector(make_board(), parameters).detectBoard(grey, corners.pixels, corners.ids);
  if (corners.ids.size() < kLeastCorners) return {};

  // The detector measures from the first pixel's corner in some versions of OpenCV, and from its centre in others.
  // Refining the corners once more makes them the same in all.
  constexpr int kMostSteps = 30;
  constexpr double kLeastStepPx = 0.01;
  const cv::Size half_window(2, 2), no_dead_zone(-1, -1);
  const cv::TermCriteria stop(cv::TermCriteria::COUNT | cv::TermCriteria::EPS, kMostSteps, kLeastStepPx);
  cv::cornerSubPix(grey, corners.pixels, half_window, no_dead_zone, stop);
  return corners;
}

/// Returns the depth samples that the photo shows within the outline, as points in the colour camera's frame.
std::vector<Vec3> points_within(const View& view, const Camera& camera, const std::vector<cv::Point2f>& outline) {
  constexpr int kStridePx = 2;
  const Viewpoint color(camera.color_lens(), Pose::Identity());
  const cv::Rect2f box = cv::boundingRect(outline);
  std::vector<Vec3> points_m;
  for (int y = 0; y < view.depth.height; y += kStridePx) {
    for (int x = 0; x < view.depth.width; x += kStridePx) {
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
  if (view.color.empty() || view.depth.empty()) return {};
  const DetectedCorners corners = detect_corners(view.color);
  if (corners.ids.empty()) return {};

  std::vector<cv::Point2f> outline;
  cv::convexHull(corners.pixels, outline);
  const std::vector<Vec3> points_m = points_within(view, camera, outline);
  if (points_m.size() < kLeastDepthSamples) return {};
  const Plane plane = fit_plane(points_m, Plane(Vec3::UnitZ(), 0), std::numeric_limits<float>::infinity());

  Eigen::Matrix3Xf on_board(3, corners.ids.size()), seen_m(3, corners.ids.size());
  for (int i = 0; i < std::ssize(corners.ids); ++i) {
    const Vec3 ray = camera.color_lens().ray(corners.pixels[i].x, corners.pixels[i].y);
    on_board.col(i) = corner_on_board(corners.ids[i]);
    seen_m.col(i) = Eigen::ParametrizedLine<float, 3>(Vec3::Zero(), ray).intersectionPoint(plane);
  }
  const Eigen::Affine3f color_from_board(Eigen::umeyama(on_board, seen_m));
  const float square_m = color_from_board.linear().col(0).norm();
  const float largest_residual_m = ((color_from_board * on_board) - seen_m).colwise().norm().maxCoeff();
  if (!(largest_residual_m < kLargestResidualSquares * square_m)) return {};

  std::vector<Vec3> corners_m(kCorners);
  for (int id = 0; id < kCorners; ++id)
    corners_m[id] = camera.color_from_depth.inverse() * (color_from_board * corner_on_board(id));
  return corners_m;
}

}  // namespace vrecon
