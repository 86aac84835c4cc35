#pragma once

#include "core/random.hpp"
#include "synth/figure.hpp"

/// Changes that make the smooth, open, stiff-handed figures of games look like scans of people.
namespace vrecon {

/// Joins vertices that share a position, as they do along texture seams.
void weld(Figure& figure);

/// Splits edges longer than `longest_m` along a curve, so that facets become a smooth surface.
void subdivide(Figure& figure, float longest_m);

/// Loosens the cloth and puts folds in it.
void drape(Figure& figure, Random& random);

/// Spans every opening (a hem, a cuff, a collar) with a lid, as in a scan.
void close_openings(Figure& figure);

/// Bends the fingers of each hand, from flat to a fist.
void curl_fingers(Figure& figure, Random& random);

/// Changes height and width, and lets the girth vary along the body.
void reshape(Figure& figure, Random& random);

/// Makes a skirt that fits `wearer`, of random length, flare, pleats and swing.
Figure make_skirt(const Figure& wearer, Random& random);

Rgb random_skin_color(Random& random);
Rgb random_hair_color(Random& random);

/// Paints a mesh in one colour, with the slight mottling of a real surface.
void paint_plain(Mesh& mesh, const Rgb& color, Random& random);

/// Paints a mesh as a random fabric: plain, striped, checked or blotched.
void paint_fabric(Mesh& mesh, Random& random);

/// Paints skin, hair, shoes, a top and trousers on an avatar that has no texture.
void paint_outfit(Figure& figure, Random& random);

}  // namespace vrecon
