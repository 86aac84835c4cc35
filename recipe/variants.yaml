# rattler-build reads this beside recipe.yaml. The compiler and Python are those of environment.yml.
c_compiler: [gcc]
c_compiler_version: ["14"]
cxx_compiler: [gxx]
cxx_compiler_version: ["14"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
python: ["3.12"]
