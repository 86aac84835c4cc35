# Drawing the calibration board, and finding it in a frame.
vrecon_part(
  USES segmentation
  LINKS opencv_core opencv_imgproc opencv_objdetect)
