#include "synth/random_room.hpp"

#include <algorithm>

#include "synth/furniture.hpp"
#include "synth/workbench.hpp"

namespace vrecon {
namespace {

class RoomMaker {
 public:
  explicit RoomMaker(Random& random) : random_(random) {
    const bool is_corridor = random.chance(0.15f);
    const Vec3 half_m{is_corridor ? random.uniform(0.8f, 1.5f) : random.log_uniform(1.6f, 5), 0,
                      is_corridor ? random.uniform(3, 8) : random.log_uniform(1.8f, 5)};
    room_.space_m = {-half_m, half_m + random.uniform(2.3f, 3.6f) * Vec3::UnitY()};
  }

  RandomRoom make(std::span<const PosedPerson> candidates) {
    const int people = random_.pick(std::array{0, 1, 1, 1, 1, 2, 2, 2, 3, 4});
    for (int i = 0; i < people; ++i) add_person(random_.pick(candidates));
    const float crowding = random_.chance(0.08f) ? 0 : random_.uniform(0.1f, 1);
    const Vec3 size_m = room_.space_m.sizes();
    for (int i = int(crowding * (size_m.x() + size_m.z()) * 1.5f); i > 0; --i) add_wall_piece();
    for (int i = int(crowding * std::min(0.6f * size_m.x() * size_m.z(), 22.0f)); i > 0; --i) add_free_piece();
    for (int i = random_.below(3); i > 0; --i) {
      const Eigen::Translation3f place(random_place() + size_m.y() * Vec3::UnitY());
      append(room_.surroundings, moved(make_ceiling_piece(random_), place * random_heading(random_)));
    }
    add_shell();
    return std::move(room_);
  }

 private:
  static constexpr float kWallClearanceM = 0.25f;

  Vec3 random_place() {
    const Vec3 reach_m = room_.space_m.max().array() - kWallClearanceM;
    return {reach_m.x() * random_.uniform(-1, 1), 0, reach_m.z() * random_.uniform(-1, 1)};
  }

  /// Returns a place within reach of somebody, if there is anybody.
  Vec3 place_near_people(float nearest_m, float farthest_m) {
    if (room_.people_m.empty()) return random_place();
    Vec3 place_m = random_.pick(room_.people_m).center();
    place_m += random_heading(random_) * Vec3(random_.uniform(nearest_m, farthest_m), 0, 0);
    const Vec3 reach_m = room_.space_m.max().array() - kWallClearanceM;
    return {clamp(place_m.x(), -reach_m.x(), reach_m.x()), 0, clamp(place_m.z(), -reach_m.z(), reach_m.z())};
  }

  void add_person(const PosedPerson& person) {
    const bool is_child = random_.chance(0.2f);
    const float scale = is_child ? random_.uniform(0.45f, 0.8f) : random_.uniform(0.9f, 1.08f);
    const float stoutness = random_.uniform(0.95f, is_child ? 1.3f : 1.15f);
    const Vec3 place_m = random_.chance(0.6f) ? place_near_people(0.5f, 1.8f) : random_place();
    const Eigen::Affine3f placement = Eigen::Translation3f(place_m) * random_heading(random_);

    float lift_m = 0;
    if (person.posture == Posture::kSeated) {
      const float seat_m = is_child ? 0.42f : scale * person.seat_m;
      lift_m = seat_m - scale * person.seat_m;
      add_furniture(moved(make_seat(seat_m + 0.02f, random_), placement));
    } else if (person.posture == Posture::kLying && random_.chance(0.35f)) {
      lift_m = random_.uniform(0.15f, 0.6f);
      add_furniture(moved(make_bed(lift_m, random_), placement));
    } else if (person.posture == Posture::kMoving && random_.chance(0.1f)) {
      lift_m = random_.uniform(0, 0.5f);
    }
    const bool can_lean = person.posture == Posture::kStanding;
    if (random_.chance(person.posture == Posture::kSeated ? 0.45f : (can_lean ? 0.2f : 0))) {
      const Vec3 size_m{random_.uniform(0.9f, 2), random_.uniform(0.68f, can_lean ? 1 : 0.8f),
                        random_.uniform(0.55f, 0.9f)};
      const Eigen::Translation3f ahead(random_.normal(0.2f), 0, size_m.z() / 2 + random_.uniform(0.15f, 0.4f));
      add_furniture(moved(make_table(size_m, random_), placement * ahead * Eigen::AngleAxisf(kPi, Vec3::UnitY())));
    }
    const Vec3 scales(scale * stoutness, scale, scale * (person.posture == Posture::kLying ? 1 : stoutness));
    const Mesh mesh = moved(person.mesh, placement * Eigen::Translation3f(0, lift_m, 0) * Eigen::Scaling(scales));
    room_.people_m.push_back(bounds(mesh));
    append(room_.people, mesh);
  }

  void add_furniture(const Mesh& piece) {
    room_.furniture_m.push_back(bounds(piece));
    append(room_.surroundings, piece);
  }

  /// Adds the piece unless it would stand in somebody, or mostly in another piece. It may touch either.
  void add_if_free(const Mesh& piece) {
    const Box box_m = bounds(piece);
    const auto overlaps = [&](float share) {
      return [&box_m, share](const Box& other_m) {
        return box_m.intersects(other_m) &&
               box_m.intersection(other_m).volume() > share * std::min(box_m.volume(), other_m.volume());
      };
    };
    if (std::ranges::none_of(room_.people_m, overlaps(0.2f)) && std::ranges::none_of(room_.furniture_m, overlaps(0.4f)))
      add_furniture(piece);
  }

  void add_free_piece() {
    const Vec3 place_m = random_.chance(0.35f) ? place_near_people(0.5f, 1.5f) : random_place();
    const Eigen::Affine3f placement = Eigen::Translation3f(place_m) * random_heading(random_);
    add_if_free(moved(make_furniture(random_), placement * Eigen::Scaling(random_.uniform(0.85f, 1.15f))));
  }

  void add_wall_piece() {
    const Mesh piece = random_.chance(0.8f) ? make_wall_piece(random_) : make_furniture(random_);
    const int wall = random_.below(4);
    const Vec3 half_m = room_.space_m.max();
    const float along_m = wall % 2 == 0 ? half_m.x() : half_m.z(), back_m = wall % 2 == 0 ? half_m.z() : half_m.x();
    const Eigen::Translation3f to_wall(along_m * random_.uniform(-1, 1), 0, -back_m - bounds(piece).min().z());
    add_if_free(moved(piece, Eigen::AngleAxisf(kPi / 2 * float(wall), Vec3::UnitY()) * to_wall));
  }

  /// Adds the floor, the walls and the ceiling. Any of them may be too dark or too shiny to measure.
  void add_shell() {
    constexpr float kThicknessM = 0.1f;
    Workbench bench(random_);
    const Box& space_m = room_.space_m;
    for (int axis = 0; axis < 3; ++axis) {
      for (const float side : {-0.5f, 0.5f}) {
        bench.change_color();
        if (random_.chance(0.1f)) bench.set_color({0, 0, 0});
        Vec3 size_m = space_m.sizes(), center_m = space_m.center();
        center_m[axis] += side * (size_m[axis] + kThicknessM);
        size_m[axis] = kThicknessM;
        bench.box(center_m, size_m);
      }
    }
    append(room_.surroundings, bench.finish());
  }

  Random& random_;
  RandomRoom room_;
};

}  // namespace

RandomRoom make_random_room(std::span<const PosedPerson> candidates, Random& random) {
  return RoomMaker(random).make(candidates);
}

}  // namespace vrecon
