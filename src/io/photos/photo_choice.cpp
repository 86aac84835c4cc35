#include <algorithm>

#include "io/photos/photo_poses.hpp"

namespace vrecon {

std::vector<bool> choose_photos(const std::vector<PosedFile>& files,
                                const std::function<bool(const PosedFile&)>& shows_object) {
  constexpr double kAlreadyVisited = 2;  // Above any cosine.
  const auto forward_of = [&](std::size_t i) -> Eigen::Vector3d {
    return files[i].camera.world_from_camera.linear().col(2);
  };
  const bool all_fit = std::ssize(files) <= kMaxPhotos;
  std::vector<bool> chosen(files.size(), all_fit);
  if (all_fit) return chosen;

  std::vector<double> cosine_to_nearest_chosen(files.size(), -1);
  int of_object = 0, of_room = 0;
  for (std::size_t visited = 0; visited < files.size() && of_object < kMaxPhotos; ++visited) {
    const auto next = std::ranges::min_element(cosine_to_nearest_chosen) - cosine_to_nearest_chosen.begin();
    cosine_to_nearest_chosen[next] = kAlreadyVisited;
    if (!shows_object(files[next])) {
      chosen[next] = ++of_room <= kMaxPhotos;
      continue;
    }
    chosen[next] = true;
    ++of_object;
    const Eigen::Vector3d forward = forward_of(next);
    for (std::size_t i = 0; i < files.size(); ++i)
      cosine_to_nearest_chosen[i] = std::max(cosine_to_nearest_chosen[i], forward_of(i).dot(forward));
  }
  return chosen;
}

}  // namespace vrecon
