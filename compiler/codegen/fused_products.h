// A multiplication and an addition that are rounded once, which Halide 21 has no word for.
#pragma once

#include <Halide.h>

namespace tilewright {

constexpr const char *fused_product_name = "tw_fused_product";

// a * b + c, of f32; or of f64 in a CUDA kernel.
inline Halide::Expr fused_product(const Halide::Expr &a, const Halide::Expr &b, const Halide::Expr &c) {
  return Halide::Internal::Call::make(a.type(), fused_product_name, {a, b, c},
                                      Halide::Internal::Call::PureExtern);
}

namespace lowering {

// Gives each fused_product the target's own form.
Halide::Internal::Stmt fuse_products(const Halide::Internal::Stmt &statement, const Halide::Target &target);

}  // namespace lowering
}  // namespace tilewright
