#include <vrecon/core/error.hpp>

#include "io/image/npy.hpp"
#include "io/photos/photo_file.hpp"
#include "io/photos/photo_poses.hpp"

namespace vrecon {
namespace {

/// A row holds a matrix of 3 x 5 by rows, and then the nearest and the farthest depth.
constexpr int kLlffRowLength = 17;
constexpr std::uintmax_t kMaxLlffBytes = std::uintmax_t{2} << 20U;

/// The columns are the camera's down, right and backward axes, its centre, and its height, width and focal length.
using LlffMatrix = Eigen::Matrix<double, 3, 5, Eigen::RowMajor>;

PosedCamera camera_of(const std::string& name, const LlffMatrix& matrix) {
  constexpr double kRotationTolerance = 0.01, kLargestSidePx = 1e6;
  Eigen::Matrix3d axes;
  axes << matrix.col(1), matrix.col(0), -matrix.col(2);
  if (!matrix.allFinite() || !axes.isUnitary(kRotationTolerance) || axes.determinant() < 0)
    throw Error("the pose of {} is not a rotation and a finite translation", name);
  const double height = matrix(0, 4), width = matrix(1, 4), focal_length = matrix(2, 4);
  if (matrix.col(4).minCoeff() < 1 || matrix.col(4).maxCoeff() > kLargestSidePx) {
    throw Error("{} has the height {:g}, the width {:g} and the focal length {:g}; expected numbers of pixels", name,
                height, width, focal_length);
  }
  return {.name = name,
          .lens = {.width = int(std::lround(width)),
                   .height = int(std::lround(height)),
                   .fx = float(focal_length),
                   .fy = float(focal_length),
                   .cx = float(width - 1) / 2,
                   .cy = float(height - 1) / 2},
          .world_from_camera = Eigen::Translation3d(matrix.col(3)) * Eigen::Quaterniond(axes).normalized()};
}

}  // namespace

std::vector<PosedFile> read_llff(const Path& path) {
  const std::string bytes = read_file(path, kMaxLlffBytes);
  const std::vector<Path> photos = list_files(path.parent_path() / "images", photo_extensions());
  try {
    if (!bytes.starts_with(kNpyOpening)) throw Error("it is not a NumPy file; expected what numpy.save writes");
    const cv::Mat_<double> rows = decode_npy(bytes, /*as_doubles=*/true);
    if (rows.cols != kLlffRowLength) throw Error("its rows have {} numbers; expected {}", rows.cols, kLlffRowLength);
    if (rows.rows != std::ssize(photos)) {
      throw Error("it has {} poses, and images/ has {} photos; expected one for each, in the order of their names",
                  rows.rows, photos.size());
    }
    std::vector<PosedFile> files;
    files.reserve(photos.size());
    for (int i = 0; i < rows.rows; ++i) {
      files.push_back({.camera = camera_of(photos[i].filename().string(), LlffMatrix(rows[i])),
                       .photo = photos[i],
                       .may_be_resized = true});
    }
    return files;
  } catch (const Error& error) {
    throw error.within(path.string());
  }
}

}  // namespace vrecon
