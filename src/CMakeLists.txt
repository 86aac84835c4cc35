# Each folder is one job and one static library, called a part. A part may use only parts that come before it here.
foreach(folder IN ITEMS core camera options geometry io/ply metrics nn depth segmentation calibration sensor fusion color
                        implicit reflection samples pipeline/reconstructor)
  add_subdirectory(${folder})
endforeach()

# Users link components, each of which gathers some parts (docs/cpp.md).
vrecon_component(core PARTS color fusion io/ply metrics options sensor)
vrecon_component(implicit COMPONENTS core PARTS pipeline/reconstructor)

if(VRECON_WITH_TORCH)
  add_subdirectory(train)
  vrecon_component(train COMPONENTS implicit PARTS train)
endif()
if(VRECON_GPU_TARGETS_ONLY)
  return()
endif()

foreach(folder IN ITEMS codec io/text io/image io/board io/calibration io/photos io/capture io/take io/mesh io/page
                        io/recordings io/import io/still pipeline/evaluation pipeline/convert take pipeline/take
                        pipeline/rig pipeline/loop pipeline/serve pipeline/run rays synth)
  add_subdirectory(${folder})
endforeach()
vrecon_component(files COMPONENTS core PARTS io/capture io/mesh io/photos pipeline/convert pipeline/evaluation)
vrecon_component(io COMPONENTS files PARTS io/still pipeline/rig pipeline/take)
vrecon_component(vrecon COMPONENTS implicit io PARTS pipeline/run)

if(VRECON_SPECULAR)
  add_subdirectory(specular)
  add_subdirectory(pipeline/specular)
  vrecon_component(specular COMPONENTS files PARTS pipeline/specular)
endif()
