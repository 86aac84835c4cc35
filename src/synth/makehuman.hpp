#pragma once

#include "synth/figure.hpp"

namespace vrecon {

/// MakeHuman's base body, with its shape targets and whatever is fitted to it.
class MakeHuman {
 public:
  /// Each word in a target's name ("female", "old", "maxweight", ...) has a weight; a missing word weighs 1.
  using Traits = std::map<std::string, float>;
  using Shape = std::vector<Vec3>;  ///< Every vertex of the base mesh, in MakeHuman's unit.

  /// `folder` holds mh_body, mh_targets, mh_clothes, mh_clothes_ccby and mh_hair.
  MakeHuman(const Path& folder, const JointNames& names);

  Shape shape(const Traits& traits) const;
  Figure body(const Shape& shape) const;
  Figure garment(const std::string& name, const Shape& shape) const;
  std::vector<std::string> garment_names() const;

 private:
  struct Target {
    std::vector<std::string> words;
    std::vector<std::pair<int, Vec3>> offsets;
  };
  struct Anchor {
    Vec3i vertices;
    Vec3 weights, offset;
  };
  struct Scale {
    int from = 0, to = 0;
    float length = 0;  ///< 0 if the garment has no scale along this axis.
  };
  struct Garment {
    std::vector<Anchor> anchors;
    std::array<Scale, 3> scales;
    std::vector<Vec3i> faces;
  };

  void read_skeleton(const Path& folder, const JointNames& names);
  Garment read_garment(const Path& path) const;
  JointPositions joints(const Shape& shape) const;

  Mesh base_;
  std::vector<Skin> skin_;
  std::array<std::vector<int>, kJointCount> joint_vertices_;
  std::vector<Target> targets_;
  std::map<std::string, Garment> garments_;
};

}  // namespace vrecon
