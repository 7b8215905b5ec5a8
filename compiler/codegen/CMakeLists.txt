tilewright_halide_layer(intrinsics SOURCES element_types.cpp intrinsics.cpp limit_values.cpp walks.cpp USES tilewright_array)

# The passes that finish every kernel, ours or a user's.
tilewright_halide_layer(codegen
  SOURCES
    adapt_to_cuda.cpp adapt_to_opencl.cpp avoid_divisions.cpp byte_vectors.cpp fold_rows.cpp
    fused_products.cpp gather_windows.cpp hold_doubles_as_bits.cpp hold_halves_as_bits.cpp index_form.cpp
    join_tuple_updates.cpp late_passes.cpp llvm_calls.cpp load_windows.cpp mark_early_kernels.cpp
    match_lanes.cpp opencl_prelude.cpp overlap_loads.cpp pair_lanes.cpp passes.cpp pick_instructions.cpp
    prefetch_rows.cpp prepare_statement.cpp privatize_counters.cpp promote_arithmetic.cpp ptx_stand_ins.cpp
    read_ahead.cpp register_gathers.cpp row_rewrites.cpp row_shortcuts.cpp running_loops.cpp scan_rows.cpp
    separate_barriers.cpp sink_allocations.cpp skip_finished_trips.cpp specialize_threads.cpp
    spell_out_arithmetic.cpp spilled_indices.cpp split_margins.cpp split_pixels.cpp stagger_loops.cpp
    straight_line.cpp sum_taps.cpp take_shortcuts.cpp transpose_tiles.cpp trim_rows.cpp use_dot_products.cpp
    value_graph.cpp vectorize_rows.cpp weigh_across.cpp weigh_bytes.cpp weigh_in_words.cpp widen_accesses.cpp
    words.cpp x86_vectors.cpp
  USES tilewright_intrinsics)
