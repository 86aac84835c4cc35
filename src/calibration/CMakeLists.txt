# Finding, checking and correcting the cameras' poses. Calibrating from a person needs to segment that person.
vrecon_part(
  USES segmentation)
