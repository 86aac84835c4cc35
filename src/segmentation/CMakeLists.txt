# Finding the room and the people in it, in frames that have no masks.
vrecon_part(
  HEADERS segmentation/subject_finder.hpp
  USES depth nn)
