# The built-in pipelines, with the ranges of their knobs. Each has a generator program of its own, so that editing
# one schedule rebuilds one family.
add_library(tilewright_builtins INTERFACE)

function(tilewright_add_builtin name family)
  set(schedules "${Tilewright_SOURCE_DIR}/schedules")
  tilewright_add_pipeline(tilewright_${name} NAME ${name} TARGETS cpu cuda opencl SCHEDULE "${schedules}/tuned/${name}.json"
    SOURCES ${family}_generator.cpp "${schedules}/${family}_schedule.cpp" ${ARGN})
  tilewright_configure(tilewright_${name}_generator)
  tilewright_use_halide(tilewright_${name}_generator)
  target_link_libraries(tilewright_${name}_generator PRIVATE tilewright_tiles tilewright_codegen tilewright_algorithms)
  add_library(Tilewright::${name} ALIAS tilewright_${name})
  target_link_libraries(tilewright_builtins INTERFACE tilewright_${name})
endfunction()

tilewright_add_builtin(sobel sobel GENERATOR sobel
  SUMMARY "Edge strength, min(max, floor(sqrt(gx^2 + gy^2))), of a grey picture."
  TYPES image,edges=u8,u16
  CHOICES border=reflect101,replicate,constant,valid
  DESCRIPTIONS "border=what lies outside the picture, or valid to leave out the outermost pixels"
  SHAPES "edges=[image[0] - 2 * (border == 3), image[1] - 2 * (border == 3)]"
  KNOBS cpu:tile_x=256..16384 cpu:tile_y=1..256 gpu:block_x=2..256 gpu:block_y=1..32
  VARIANTS cpu:vector=32,64 gpu:columns=8)

tilewright_add_builtin(histogram histogram GENERATOR histogram
  SUMMARY "How often each of the 256 grey levels occurs."
  SHAPES "counts=[256]"
  KNOBS cpu:tasks=1..256 gpu:block_x=2..128 gpu:block_y=1..32 gpu:blocks=64..4096
  VARIANTS gpu:counters=lanes,shared,global)

set(orbit_options
  CHOICES type=f32,f64
  KNOBS cpu:tile_x=256..8192 cpu:tile_y=1..16 gpu:block_x=2..64 gpu:block_y=1..32
  VARIANTS cpu:vectors=2,3)
set(orbit_descriptions "iterations=the most steps z <- z^2 + c" "type=the type of all arithmetic")

tilewright_add_builtin(mandelbrot mandelbrot GENERATOR mandelbrot ${orbit_options}
  SUMMARY "The step at which each point's orbit first has |z| > 2, or 0 if it never does."
  DESCRIPTIONS ${orbit_descriptions} "width=in pixels" "height=in pixels"
    "xmin=the real part of column 0" "xmax=the real part of the last column"
    "ymin=the imaginary part of row 0" "ymax=the imaginary part of the last row"
  SHAPES "counts=[height, width]")

tilewright_add_builtin(mandelbrot_mask mandelbrot GENERATOR mandelbrot_mask ${orbit_options}
  SUMMARY "1 where a point's orbit has passed |z| = 50, else 0, on a square."
  DESCRIPTIONS ${orbit_descriptions} "center_re=the real part of the centre" "center_im=its imaginary part"
    "size=the width of the square" "pixels=along each side"
  SHAPES "mask=[pixels, pixels]")

set(symbols + - *)
set(operations add subtract multiply)
foreach(operation symbol IN ZIP_LISTS operations symbols)
  tilewright_add_builtin(${operation} elementwise GENERATOR elementwise ELEMENTWISE
    SUMMARY "a ${symbol} b for each element: u8, u16 and i16 saturate, i32 wraps."
    SETTINGS operation=${operation}
    TYPES a,b,result=u8,u16,i16,i32,f32,f64
    KNOBS cpu:chunk=4096..1048576 gpu:block_x=2..1024)
endforeach()
