#pragma once

#include <string_view>

/// Two cameras 0.5 m apart along x, each 640 x 480 with fx 500, as other tools would write them.
namespace vrecon::test {

inline constexpr std::string_view kKalibr = R"(cam0:
  camera_model: pinhole
  distortion_coeffs: [0.1, -0.02, 0.001, 0.0]
  distortion_model: radtan
  intrinsics: [500.0, 501.0, 320.0, 240.0]
  resolution: [640, 480]
cam1:
  T_cn_cnm1:
  - [1, 0, 0, -0.5]
  - [0, 1, 0, 0]
  - [0, 0, 1, 0]
  - [0, 0, 0, 1]
  camera_model: pinhole
  distortion_model: none
  intrinsics:
  - 5e2
  - +501.
  - 320
  - 240
  resolution: [640, 480]
)";

inline constexpr std::string_view kOpenCvYaml = R"(%YAML:1.0
image_width: 640
image_height: 480
M1: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 500., 0., 320., 0., 501., 240., 0., 0., 1. ]
D1: { rows: 1, cols: 4, dt: d, data: [ 1.0e-001, -0.02, .001, 0. ] }
M2: [[500, 0, 320], [0, 501, 240], [0, 0, 1]]
R: [1, 0, 0, 0, 1, 0, 0, 0, 1]
T: [-0.5, 0, 0]
)";

inline constexpr std::string_view kOpenCvXml = R"(<?xml version="1.0"?>
<opencv_storage><imageSize>640 480</imageSize><!-- a pair -->
<cameraMatrix1 type_id="opencv-matrix"><rows>3</rows><data>500. 0. 320. 0. 501. 240.
  0. 0. 1.</data></cameraMatrix1><distCoeffs1><data>0.1 -0.02 1e-3 0</data></distCoeffs1>
<cameraMatrix2><data>500 0 320 0 501 240 0 0 1</data></cameraMatrix2>
<R><data>1 0 0 0 1 0 0 0 1</data></R><T><_>-0.5</_><_>0</_><_>0</_></T></opencv_storage>
)";

inline constexpr std::string_view kPanoptic = R"({"cameras": [
 {"name": "cam0", "resolution": [640, 480], "K": [[500, 0, 320], [0, 501, 240], [0, 0, 1]],
  "distCoef": [0.1, -0.02, 0.001, 0, 0], "R": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "t": [[0], [0], [0]]},
 {"t": [[-50], [0], [0]], "name": "cam1", "resolution": [640.0, 4.8e2], "K": [[500, 0, 320], [0, 501, 240], [0, 0, 1]],
  "distCoef": [0, 0, 0, 0, 0], "R": [[1, 0, 0], [0, 1, 0], [0, 0, 1]]}]}
)";

inline constexpr std::string_view kCwipc = R"({"type": "kinect", "camera": [
 {"serial": "1", "trafo": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]},
 {"serial": "2", "trafo": [[1, 0, 0, 0.5], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]}]}
)";

inline constexpr std::string_view kOpen3d =
    R"({"parameters": [{"extrinsic": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1],
 "intrinsic": {"width": 640, "height": 480, "intrinsic_matrix": [500, 0, 0, 0, 501, 0, 320, 240, 1]}}]}
)";

}  // namespace vrecon::test
