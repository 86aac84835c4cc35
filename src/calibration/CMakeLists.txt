# Finding, checking and correcting the cameras' poses.
vrecon_part(
  USES segmentation)
