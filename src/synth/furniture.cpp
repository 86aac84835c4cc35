#include "synth/furniture.hpp"

#include "synth/workbench.hpp"

namespace vrecon {
namespace {

constexpr std::array<float, 2> kLeftAndRight = {-1, 1};

Vec3 at_height(float y_m) { return {0, y_m, 0}; }
Eigen::Quaternionf leaning_back(float angle_rad) {
  return Eigen::Quaternionf(Eigen::AngleAxisf(-angle_rad, Vec3::UnitX()));
}

void add_four_legs(Workbench& bench, const Vec3& size_m, Random& random) {
  const float radius_m = random.uniform(0.008f, 0.03f), splay = random.uniform(1, 1.2f);
  for (const float x : kLeftAndRight) {
    for (const float z : kLeftAndRight) {
      const Vec3 top_m(0.45f * x * size_m.x(), size_m.y(), 0.45f * z * size_m.z());
      bench.rod({splay * top_m.x(), 0, splay * top_m.z()}, top_m, radius_m);
    }
  }
}

/// Adds a pole up to `top_m`, on spokes that leave it at `hub_m`.
void add_stand(Workbench& bench, int spokes, float reach_m, float hub_m, float top_m, Random& random) {
  const float radius_m = random.uniform(0.01f, 0.028f);
  for (int spoke = 0; spoke < spokes; ++spoke) {
    const float angle = 2 * kPi * float(spoke) / float(spokes);
    bench.rod(at_height(hub_m), {reach_m * std::cos(angle), 0.02f, reach_m * std::sin(angle)}, radius_m);
  }
  bench.rod(at_height(hub_m), at_height(top_m), radius_m);
}

/// Adds a coat or a dress that hangs from this place, with or without sleeves.
void add_coat(Workbench& bench, const Vec3& hook_m, Random& random) {
  const Vec3 size_m{random.uniform(0.25f, 0.5f), random.uniform(0.55f, 1.2f), random.uniform(0.08f, 0.22f)};
  const Eigen::Quaternionf turn(random_heading(random));
  bench.change_color();
  bench.cushion(hook_m - at_height(size_m.y() / 2), size_m, 0.035f, turn);
  if (random.chance(0.4f)) return;
  for (const float side : kLeftAndRight)
    bench.cushion(hook_m + turn * Vec3(side * size_m.x() / 2, -0.38f, 0.03f), {0.1f, 0.62f, 0.07f}, 0.015f, turn);
}

Mesh make_chair(float height_m, Random& random) {
  Workbench bench(random);
  const float width_m = random.uniform(0.38f, 0.56f), depth_m = random.uniform(0.38f, 0.5f);
  const bool swivels = random.chance(0.45f), is_padded = swivels || random.chance(0.4f);
  if (swivels) {
    add_stand(bench, 5, 0.3f, 0.1f, height_m, random);
  } else {
    add_four_legs(bench, {width_m, height_m, depth_m}, random);
  }
  bench.change_color();
  const float thickness_m = is_padded ? random.uniform(0.05f, 0.12f) : 0.025f;
  const auto add_panel = [&](const Vec3& center_m, const Vec3& size_m, const Eigen::Quaternionf& turn) {
    is_padded ? bench.cushion(center_m, size_m, 0.008f, turn) : bench.box(center_m, size_m, turn);
  };
  add_panel({0, height_m - thickness_m / 2, 0.06f}, {width_m, thickness_m, depth_m}, leaning_back(0));
  if (random.chance(0.12f)) return bench.finish();  // A stool.

  const Eigen::Quaternionf lean = leaning_back(random.uniform(0, 0.3f));
  const Vec3 hinge_m(0, height_m, -0.16f - thickness_m / 2);
  const float back_m = random.uniform(0.3f, swivels ? 0.8f : 0.55f), panel_m = back_m * random.uniform(0.35f, 1);
  add_panel(hinge_m + lean * at_height(back_m - panel_m / 2), {width_m, panel_m, thickness_m}, lean);
  if (swivels && random.chance(0.3f)) add_panel(hinge_m + lean * at_height(back_m + 0.1f), {0.26f, 0.17f, 0.08f}, lean);
  const bool has_arms = random.chance(swivels ? 0.75f : 0.25f);
  for (const float side : kLeftAndRight) {
    const Vec3 post_m = hinge_m + Vec3(side * width_m * (swivels ? 0.05f : 0.45f), 0, 0);
    bench.rod(post_m, post_m + lean * at_height(back_m), 0.015f);
    if (!has_arms) continue;
    const Vec3 arm_m(side * (width_m / 2 + 0.03f), height_m + 0.21f, 0.02f);
    bench.cushion(arm_m, {0.07f, 0.04f, 0.32f});
    bench.rod(arm_m, arm_m - at_height(0.24f), 0.015f);
  }
  if (random.chance(0.12f)) {
    // A jacket hangs over the back.
    bench.change_color();
    bench.cushion(hinge_m + lean * Vec3(0, back_m - 0.28f, -0.04f), {width_m + 0.1f, 0.65f, 0.14f}, 0.03f, lean);
  }
  return bench.finish();
}

Mesh make_sofa(float height_m, Random& random) {
  Workbench bench(random);
  const int places = 1 + random.below(3), own_place = random.below(places);
  const float place_m = random.uniform(0.55f, 0.75f), back_m = random.uniform(0.35f, 0.6f);
  const float arm_m = height_m + random.uniform(0.1f, 0.25f), left_m = -place_m * (float(own_place) + 0.5f);
  for (int place = 0; place < places; ++place) {
    const float x = left_m + place_m * (float(place) + 0.5f);
    bench.box({x, 0.35f * height_m, 0}, {place_m, 0.6f * height_m, 0.75f});
    bench.cushion({x, height_m - 0.09f, 0.1f}, {1.1f * place_m, 0.2f, 0.65f}, 0.012f);
    bench.cushion({x, height_m + 0.35f * back_m, -0.33f}, {1.15f * place_m, 1.3f * back_m, 0.26f}, 0.02f,
                  leaning_back(0.2f));
  }
  for (const float x : {left_m - 0.08f, left_m + place_m * float(places) + 0.08f})
    bench.cushion({x, arm_m / 2, 0}, {0.2f, arm_m, 0.85f});
  for (int place = 0; place < places; ++place) {
    if (place == own_place || random.chance(0.5f)) continue;
    bench.change_color();
    const Vec3 pillow_m(left_m + place_m * (float(place) + random.uniform()), height_m + 0.17f, -0.08f);
    bench.cushion(pillow_m, {0.42f, 0.42f, 0.16f}, 0.02f, random.turn(0.5f));
  }
  return bench.finish();
}

Mesh make_plant(Random& random) {
  Workbench bench(random);
  const float pot_m = random.uniform(0.15f, 0.55f), height_m = pot_m + random.uniform(0.3f, 1.6f);
  const float spread_m = random.uniform(0.1f, 0.35f), leaf_m = random.log_uniform(0.07f, 0.5f);
  bench.rod(Vec3::Zero(), at_height(pot_m), random.uniform(0.08f, 0.17f), random.uniform(0.13f, 0.22f));
  bench.set_color({60, 130, 60});
  for (int stem = 1 + random.below(6); stem > 0; --stem) {
    const Vec3 foot_m = at_height(pot_m), top_m = at_height(height_m) + random.normal3(spread_m / 2);
    bench.rod(foot_m, top_m, 0.012f);
    for (int leaf = int(random.uniform(3, 14) / leaf_m); leaf > 0; --leaf) {
      const Vec3 stalk_m = foot_m + random.uniform(0.25f, 1) * (top_m - foot_m) + random.normal3(spread_m / 3);
      bench.leaf(stalk_m, stalk_m + leaf_m * random.direction(), leaf_m * random.uniform(0.15f, 0.7f));
    }
  }
  return bench.finish();
}

/// Returns a cluster of round and square solids on a stem or a plinth: a clipped shrub, balloons, a lamp or a
/// sculpture.
Mesh make_ornament(Random& random) {
  Workbench bench(random);
  const float base_m = random.uniform(0.05f, 0.7f), height_m = base_m + random.uniform(0.4f, 1.4f);
  const float spread_m = random.uniform(0.02f, 0.2f), size_m = random.log_uniform(0.12f, 0.5f);
  const float round_share = random.chance(0.6f) ? 1 : random.uniform(),
              crease_m = std::max(random.normal(0.015f), 0.0f);
  if (random.chance(0.7f)) bench.rod(Vec3::Zero(), at_height(base_m), random.uniform(0.1f, 0.22f));
  if (random.chance(0.8f)) bench.rod(Vec3::Zero(), at_height(0.8f * height_m), random.uniform(0.01f, 0.05f));
  for (int solid = 1 + random.below(int(4 / size_m)); solid > 0; --solid) {
    const Vec3 center_m{random.normal(spread_m), random.uniform(base_m, height_m), random.normal(spread_m)};
    const Vec3 extent_m = size_m * (Vec3::Ones() + random.normal3(0.22f)).cwiseMax(0.3f);
    if (random.chance(round_share)) {
      bench.ball(center_m, extent_m, crease_m, random.turn(1));
    } else if (random.chance(0.5f)) {
      bench.box(center_m, extent_m, random.turn(0.5f));
    } else {
      bench.rod(center_m, center_m + 1.5f * size_m * random.direction(), size_m * random.uniform(0.1f, 0.4f));
    }
  }
  return bench.finish();
}

/// Returns a tripod with a camera, a lamp, a fan or a screen on it.
Mesh make_tripod(Random& random) {
  Workbench bench(random);
  const float height_m = random.uniform(0.8f, 2.1f);
  add_stand(bench, 3, random.uniform(0.2f, 0.55f), height_m * random.uniform(0.05f, 0.9f), height_m, random);
  const Vec3 top_m = at_height(height_m);
  const float kind = random.uniform();
  if (kind < 0.35f) {
    bench.box(top_m, {random.uniform(0.1f, 0.3f), random.uniform(0.05f, 0.15f), 0.12f});
  } else if (kind < 0.6f) {
    bench.rod(top_m, top_m + 0.3f * (Vec3::UnitY() + random.normal3(0.5f)), random.uniform(0.05f, 0.3f),
              random.uniform(0.05f, 0.35f));
  } else if (kind < 0.8f) {
    bench.cushion(top_m, Vec3(1, 1, random.uniform(0.3f, 1)) * random.uniform(0.18f, 0.5f));
  } else {
    bench.box(top_m, {random.uniform(0.4f, 1.4f), random.uniform(0.3f, 0.9f), 0.05f}, random.turn(0.15f));
  }
  return bench.finish();
}

Mesh make_coat_stand(Random& random) {
  Workbench bench(random);
  const float height_m = random.uniform(1.4f, 1.9f);
  add_stand(bench, 4, 0.25f, random.uniform(0.03f, 0.4f), height_m, random);
  const bool has_rail = random.chance(0.3f);
  if (has_rail) bench.rod({-0.6f, height_m, 0}, {0.6f, height_m, 0}, 0.015f);
  for (int coat = 1 + random.below(has_rail ? 8 : 3); coat > 0; --coat) {
    const Vec3 aside_m = has_rail ? Vec3(random.uniform(-0.55f, 0.55f), 0, 0) : random.normal3(0.08f);
    add_coat(bench, at_height(height_m - 0.08f) + aside_m, random);
  }
  return bench.finish();
}

Mesh make_shelves(Random& random) {
  Workbench bench(random);
  const Vec3 size_m{random.uniform(0.5f, 2), random.uniform(0.7f, 2.3f), random.uniform(0.25f, 0.55f)};
  for (const float side : kLeftAndRight)
    bench.box({side * size_m.x() / 2, size_m.y() / 2, 0}, {0.03f, size_m.y(), size_m.z()});
  const int boards = 2 + int(size_m.y() / random.uniform(0.3f, 0.55f));
  const float spacing_m = size_m.y() / float(boards - 1);
  for (int board = 0; board < boards; ++board) {
    const float y = spacing_m * float(board);
    bench.box(at_height(y), {size_m.x(), 0.025f, size_m.z()});
    for (int thing = random.below(6); thing > 0; --thing)
      bench.place(make_clutter(0.7f * spacing_m, random), {size_m.x() * random.uniform(-0.42f, 0.42f), y, 0});
  }
  return bench.finish();
}

/// Returns a wardrobe, a cabinet or a crate, perhaps with things on top.
Mesh make_cabinet(Random& random) {
  Workbench bench(random);
  const Vec3 size_m{random.log_uniform(0.3f, 2), random.uniform(0.3f, 2.2f), random.uniform(0.25f, 0.7f)};
  bench.box(at_height(size_m.y() / 2), size_m);
  for (int thing = random.below(4); thing > 0; --thing)
    bench.place(make_clutter(0.4f, random), {size_m.x() * random.uniform(-0.4f, 0.4f), size_m.y(), 0});
  return bench.finish();
}

/// Returns a pillar, a bin, a bean bag or a heap.
Mesh make_lump(Random& random) {
  Workbench bench(random);
  const float kind = random.uniform(), radius_m = random.uniform(0.1f, 0.3f);
  if (kind < 0.35f) {
    bench.rod(Vec3::Zero(), at_height(random.log_uniform(0.3f, 4)), radius_m, radius_m * random.uniform(0.8f, 1.25f));
  } else if (kind < 0.6f) {
    const Vec3 size_m{random.uniform(0.3f, 1), random.uniform(0.25f, 1.2f), random.uniform(0.25f, 0.9f)};
    bench.cushion(at_height(0.45f * size_m.y()), size_m, random.uniform(0, 0.08f));
  } else {
    float top_m = 0;
    for (int thing = 2 + random.below(4); thing > 0; --thing) {
      const Mesh clutter = make_clutter(0.7f, random);
      bench.place(clutter, {random.normal(0.1f), top_m, random.normal(0.1f)});
      top_m += 0.85f * bounds(clutter).max().y();
    }
  }
  return bench.finish();
}

/// Returns a frame of bars and boxes, which stands for ladders, trolleys, bicycles and laboratory gear.
Mesh make_apparatus(Random& random) {
  Workbench bench(random);
  const Vec3 size_m{random.uniform(0.3f, 1.4f), random.uniform(0.6f, 1.9f), random.uniform(0.2f, 0.7f)};
  std::vector<Vec3> joints_m = {{-size_m.x() / 2, 0, 0}, {size_m.x() / 2, 0, 0}};
  for (int bar = 5 + random.below(14); bar > 0; --bar) {
    const Vec3 end_m = size_m.cwiseProduct(Vec3{random.uniform(-0.5f, 0.5f), random.uniform(), random.normal(0.3f)});
    bench.rod(random.pick(joints_m), end_m, random.log_uniform(0.008f, 0.06f));
    if (random.chance(0.25f)) bench.place(make_clutter(0.4f, random), end_m - at_height(0.08f));
    joints_m.push_back(end_m);
  }
  return bench.finish();
}

}  // namespace

Mesh make_seat(float height_m, Random& random) {
  return random.chance(0.72f) ? make_chair(height_m, random) : make_sofa(height_m, random);
}

Mesh make_table(const Vec3& size_m, Random& random) {
  Workbench bench(random);
  const float kind = random.uniform(), top_m = size_m.y();
  if (kind < 0.15f) {
    bench.rod(at_height(top_m - 0.03f), at_height(top_m), size_m.z() / 2);
    add_stand(bench, 4, 0.3f, 0.05f, top_m, random);
  } else {
    bench.box(at_height(top_m - 0.015f), {size_m.x(), 0.03f, size_m.z()});
    add_four_legs(bench, size_m, random);
  }
  if (kind > 0.6f) bench.box({0.36f * size_m.x(), top_m / 2, 0}, {0.28f * size_m.x(), top_m, size_m.z()});
  if (kind > 0.85f) bench.box({0, top_m / 2, -size_m.z() / 2}, {size_m.x(), top_m, 0.02f});
  for (int thing = random.below(7); thing > 0; --thing) {
    const Vec3 place{random.uniform(-0.4f, 0.4f), 1, random.uniform(-0.4f, 0.3f)};
    bench.place(make_clutter(0.45f, random), place.cwiseProduct(size_m));
  }
  return bench.finish();
}

Mesh make_bed(float height_m, Random& random) {
  Workbench bench(random);
  const float width_m = random.uniform(0.8f, 1.7f);
  bench.box(at_height(0.45f * height_m), {width_m, 0.9f * height_m, 2.05f});
  bench.box({0, 0.45f, -1.05f}, {width_m, random.uniform(0.5f, 1.3f), 0.05f});
  bench.change_color();
  bench.cushion(at_height(height_m - 0.08f), {1.1f * width_m, 0.18f, 2.05f}, random.uniform(0, 0.05f));
  bench.cushion({0, height_m + 0.03f, -0.8f}, {0.6f, 0.13f, 0.4f}, 0.02f);
  return bench.finish();
}

Mesh make_clutter(float size_m, Random& random) {
  Workbench bench(random);
  const Vec3 extent_m = size_m * Vec3{random.uniform(0.2f, 1), random.uniform(0.15f, 1), random.uniform(0.15f, 0.8f)};
  const Vec3 middle_m = at_height(extent_m.y() / 2);
  const float kind = random.uniform();
  if (kind < 0.4f) {
    bench.box(middle_m, extent_m);
  } else if (kind < 0.62f) {
    bench.cushion(middle_m, extent_m, size_m * random.uniform(0, 0.08f));
  } else if (kind < 0.8f) {
    bench.rod(Vec3::Zero(), 2 * middle_m, extent_m.z() / 3, extent_m.z() * random.uniform(0.1f, 0.4f));
  } else if (kind < 0.87f) {
    bench.cushion(middle_m, Vec3::Constant(extent_m.y()));
  } else {
    bench.rod(Vec3::Zero(), at_height(0.5f * size_m), 0.02f);
    bench.box(at_height(0.6f * size_m), {1.2f * size_m, 0.7f * size_m, 0.04f});
  }
  return bench.finish();
}

Mesh make_wall_piece(Random& random) {
  const float kind = random.uniform();
  if (kind < 0.25f) return make_shelves(random);
  if (kind < 0.47f) return make_cabinet(random);
  if (kind < 0.6f) return make_table({random.uniform(1, 2.5f), random.uniform(0.7f, 0.95f), 0.65f}, random);
  Workbench bench(random);
  if (kind < 0.7f) {
    const float width_m = random.log_uniform(0.35f, 3);
    bench.drape({-width_m / 2, random.uniform(0, 0.8f), 0}, {width_m, 2.2f}, random.uniform(0.02f, 0.1f));
  } else if (kind < 0.78f) {
    for (int coat = 1 + random.below(4); coat > 0; --coat) add_coat(bench, {random.normal(0.3f), 1.7f, 0}, random);
  } else if (kind < 0.84f) {
    // A door stands ajar.
    bench.box({0, 1, 0}, {0.85f, 2, 0.04f}, Eigen::Quaternionf(random_heading(random)));
  } else if (kind < 0.93f) {
    // A window or a dark doorway returns nothing.
    bench.set_color({0, 0, 0});
    bench.box(at_height(random.uniform(1, 1.6f)), {random.uniform(0.7f, 2), random.uniform(1, 2.1f), 0.02f});
  } else {
    const Vec3 size_m{random.uniform(0.3f, 1.6f), random.uniform(0.3f, 0.9f), random.uniform(0.03f, 0.35f)};
    bench.box(at_height(random.uniform(0.5f, 2)), size_m);
  }
  return bench.finish();
}

Mesh make_ceiling_piece(Random& random) {
  Workbench bench(random);
  const Vec3 end_m = at_height(-random.uniform(0.1f, 1.1f));
  bench.rod(Vec3::Zero(), end_m, 0.006f);
  const float kind = random.uniform();
  if (kind < 0.35f) {
    bench.cushion(end_m, Vec3::Constant(random.uniform(0.15f, 0.5f)));
  } else if (kind < 0.7f) {
    bench.rod(end_m, end_m - at_height(0.2f), 0.04f, random.uniform(0.1f, 0.3f));
  } else {
    bench.box(end_m, {random.uniform(0.3f, 3), 0.1f, 0.2f});
  }
  return bench.finish();
}

Mesh make_furniture(Random& random) {
  const float kind = random.uniform();
  if (kind < 0.09f) return make_ornament(random);
  if (kind < 0.32f) return make_seat(random.uniform(0.38f, 0.55f), random);
  if (kind < 0.41f)
    return make_table({random.uniform(0.5f, 2), random.uniform(0.4f, 1), random.uniform(0.5f, 1)}, random);
  if (kind < 0.51f) return make_plant(random);
  if (kind < 0.62f) return make_tripod(random);
  if (kind < 0.68f) return make_coat_stand(random);
  if (kind < 0.72f) return make_shelves(random);
  if (kind < 0.79f) return make_cabinet(random);
  if (kind < 0.87f) return make_lump(random);
  if (kind < 0.93f) return make_apparatus(random);
  return kind < 0.955f ? make_bed(random.uniform(0.3f, 0.6f), random) : make_clutter(0.6f, random);
}

}  // namespace vrecon
