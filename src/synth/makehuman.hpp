#pragma once

#include "synth/figure.hpp"

namespace vrecon {

/// MakeHuman's parametric body: a base mesh, morph targets that change its shape, and garments that follow it.
class MakeHuman {
 public:
  /// A weight for each word that can occur in a morph target's name ("female", "old", "maxweight", ...). A target is
  /// applied with the product of its words' weights. A word that is missing here has the weight 1.
  using Traits = std::map<std::string, float>;

  /// The position of every vertex of the base mesh, in MakeHuman's unit, the decimetre.
  using Shape = std::vector<Vec3>;

  /// `folder` holds mh_body, mh_targets, mh_clothes, mh_clothes_ccby and mh_hair.
  MakeHuman(const Path& folder, const JointNames& names);

  /// Applies the morph targets to the base mesh.
  Shape shape(const Traits& traits) const;

  /// Returns the naked body of this shape, in metres and without colours.
  Figure body(const Shape& shape) const;

  /// Returns a garment, hair or eyes fitted to this shape. `name` is one of garment_names().
  Figure garment(const std::string& name, const Shape& shape) const;

  std::vector<std::string> garment_names() const;

 private:
  struct MorphTarget {
    std::vector<std::string> words;             ///< The parts of its file's name.
    std::vector<std::pair<int, Vec3>> offsets;  ///< Each is a vertex of the base mesh and how far it moves.
  };

  /// Ties one vertex of a garment to the body: it lies at a weighted sum of three body vertices, plus an offset.
  struct GarmentBinding {
    Vec3i vertices;
    Vec3 weights;
    Vec3 offset;
  };

  /// A garment's offsets along one axis grow with the distance between two body vertices along that axis.
  struct OffsetScale {
    int from = 0, to = 0;
    float length = 0;  ///< The distance at which the offsets are as given; or 0 if they are never scaled.
  };

  struct Garment {
    std::vector<GarmentBinding> bindings;  ///< One for each vertex.
    std::array<OffsetScale, 3> scales;
    std::vector<Vec3i> faces;
  };

  void read_skeleton(const Path& folder, const JointNames& names);
  Garment read_garment(const Path& path) const;
  JointPositions joints(const Shape& shape) const;

  Mesh base_;
  std::vector<Skin> skin_;
  std::array<std::vector<int>, kJointCount> joint_vertices_;  ///< A joint lies at the mean of its vertices.
  std::vector<MorphTarget> targets_;
  std::map<std::string, Garment> garments_;
};

}  // namespace vrecon
