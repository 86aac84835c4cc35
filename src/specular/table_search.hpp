#pragma once

#include "specular/backdrop.hpp"

/// The search for the table. A point of a matte table has the same colour in every photo, so the table's plane is the
/// one that minimises Disagreement::mismatch on a disc around the object. It must lie below all the cameras, and near
/// the bottom of the visual hull. That has many local minima, so a sweep over all such planes, on very blurred photos,
/// comes first, and a pattern search on ever sharper ones follows. The table ends where the photos stop agreeing.
namespace vrecon::specular {

/// Returns the table that the object stands on, if the photos show one.
std::optional<Table> find_table(const Scene& scene, std::span<const Backdrop> backdrops, const Mesh& hull);

/// Returns `count` points that cover the table evenly, up to `radius` from its foot.
std::vector<Vec3> points_on(const Table& table, float radius, int count);

}  // namespace vrecon::specular
