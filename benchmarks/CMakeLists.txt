add_executable(fusion_benchmark EXCLUDE_FROM_ALL fusion.cpp)
target_link_libraries(fusion_benchmark PRIVATE vrecon::implicit vrecon::synth)
